import Martlet

/// The exchanges in a recording file, and the file's format.
struct Recording: Codable, Sendable {
    /// A request or a response. At most one of the two body fields is set.
    struct Message: Codable, Sendable {
        var method: String?
        var url: String?
        var status: Int?
        /// Lines of `Name: value`.
        var headers: [String] = []
        var text: String?
        var base64: String?

        var body: Data {
            if let text { return Data(text.utf8) }
            return base64.flatMap { Data(base64Encoded: $0) } ?? Data()
        }
    }

    struct Exchange: Codable, Sendable {
        let request: Message
        let response: Message
    }

    private static let currentVersion: Int = 1

    private(set) var version: Int = currentVersion
    /// Kept in the file, since a replayed request must be scrubbed as its recording was.
    let rules: Scrubber
    var exchanges: [Exchange] = []

    init(rules: Scrubber) { self.rules = rules }

    init(contentsOf file: URL) throws {
        let name: String = file.lastPathComponent
        guard file.isFileURL, let data = try? Data(contentsOf: file) else {
            throw ServiceError(.file, "The recording \(name) cannot be read")
        }
        let json = try JSON(data: data)
        guard json["version"].int == Self.currentVersion else {
            let message: String =
                "The recording \(name) has version \(json["version"]); this Martlet reads \(Self.currentVersion)"
            throw ServiceError(.decoding, message)
        }
        self = try json.decode()
        let encodedBodies: [String] = exchanges.compactMap(\.response.base64)
        guard encodedBodies.allSatisfy({ Data(base64Encoded: $0) != nil }) else {
            throw ServiceError(.decoding, "The recording \(name) has a body that is not Base64")
        }
    }

    func write(to file: URL) throws {
        let data: Data = try JSON(data: JSONCoding.standard.encode(self)).data(pretty: true)
        do {
            try FileManager.default.createDirectory(
                at: file.deletingLastPathComponent(), withIntermediateDirectories: true)
            try (data + [UInt8(ascii: "\n")]).write(to: file, options: .atomic)
        } catch {
            throw ServiceError(
                .file, "The recording \(file.lastPathComponent) cannot be written", underlyingError: error)
        }
    }
}
