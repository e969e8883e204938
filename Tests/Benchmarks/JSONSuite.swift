import Martlet

/// Scores the parser on a checkout of Nicolas Seriot's JSONTestSuite, which is not part of this package.
func scoreJSONSuite(at path: String) throws {
    let folder = URL(fileURLWithPath: path).appendingPathComponent("test_parsing")
    let names = try FileManager.default.contentsOfDirectory(atPath: folder.path)
    let failed = try names.filter { name in
        // A name starts with y if the text is JSON, with n if it is not, and with i if either answer is right.
        guard let json = try? JSON(data: Data(contentsOf: folder.appendingPathComponent(name))) else {
            return name.hasPrefix("y_")
        }
        return try name.hasPrefix("n_") || JSON(data: json.data()) != json
    }
    for name in failed { print("Failed:", name) }
    print("\(names.count - failed.count) of \(names.count) cases pass")
    if !failed.isEmpty { exit(1) }
}
