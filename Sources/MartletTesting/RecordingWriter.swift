import Martlet

/// Appends exchanges to a recording's file. Each write replaces the closing brackets and adds them again, so the file
/// is valid JSON after every exchange.
struct RecordingWriter {
    private static let closing = Data("\n  ]\n}\n".utf8)

    private let file: URL
    private let rules: Scrubber
    /// Where the closing starts; nil until the first exchange.
    private var end: Int?

    init(file: URL, rules: Scrubber) {
        self.file = file
        self.rules = rules
    }

    mutating func append(_ exchange: Recording.Exchange) throws {
        let entry = try "    " + Self.text(of: exchange, indent: "    ")
        do {
            if let end {
                let addition = Data((",\n" + entry).utf8)
                try write(addition + Self.closing, at: end)
                self.end = end + addition.count
            } else {
                try begin(with: entry)
            }
        } catch {
            throw ServiceError(
                .file, "The recording \(file.lastPathComponent) cannot be written", underlyingError: error)
        }
    }

    private mutating func begin(with entry: String) throws {
        let rules = try Self.text(of: rules, indent: "  ")
        let start = Data(
            "{\n  \"version\": \(Recording.version),\n  \"rules\": \(rules),\n  \"exchanges\": [\n\(entry)".utf8)
        try FileManager.default.createDirectory(at: file.deletingLastPathComponent(), withIntermediateDirectories: true)
        try (start + Self.closing).write(to: file, options: .atomic)
        end = start.count
    }

    private func write(_ data: Data, at offset: Int) throws {
        let handle = try FileHandle(forWritingTo: file)
        try handle.seek(toOffset: UInt64(offset))
        try handle.write(contentsOf: data)
        try handle.close()
    }

    private static func text(of value: some Encodable, indent: String) throws -> String {
        let data = try JSON(data: JSONCoding.standard.encode(value)).data(pretty: true)
        return String(utf8: data).pieces(separatedBy: "\n").joined(separator: "\n" + indent)
    }
}
