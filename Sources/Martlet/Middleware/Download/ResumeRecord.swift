import Foundation

/// What the bytes of a partial download belong to. It is stored as JSON beside them.
struct ResumeRecord: Codable, Sendable {
    private static let sizeLimit: Int64 = 1 << 20

    /// It is 2 only where `latin1` is needed.
    private var version: Int = 1
    /// Digests, since a URL may hold a key: of the URL asked for, and of the one that answered less its query.
    private let requested: String
    private let answered: String
    /// A strong `ETag`, or else a `Last-Modified` date that is safe to use as one.
    let validator: String
    /// Set if the validator came in bytes that are not UTF-8.
    private var latin1: Bool?
    let length: Int64?

    /// Nil when nothing would tell a changed file from the same one (RFC 9110 §8.8.2.2, §13.1.5).
    init?(_ response: Response, requested url: URL, length: Int64?) {
        let headers: Request.Headers = response.headers
        guard headers.contentCodings.isEmpty else { return nil }
        if let tag = headers["ETag"] {
            guard !tag.begins(with: "W/"), !tag.isEmpty else { return nil }
            validator = tag
        } else {
            guard let text = headers["Last-Modified"], let modified = headers.date(for: "Last-Modified"),
                let date = headers.date(for: "Date"), date > modified
            else { return nil }
            validator = text
        }
        requested = SHA256.hex(of: url.absoluteString.utf8)
        answered = Self.place(of: response)
        self.length = length
        if headers.isLatin1(validator) {
            latin1 = true
            version = 2
        }
    }

    var validatorBytes: [UInt8] { latin1 == true ? validator.latin1 : Array(validator.utf8) }

    /// Nil for a record that is missing, damaged, of an unknown version or for another URL.
    init?(contentsOf path: String, requested url: URL) {
        guard let status = File.Status(path: path), status.isRegular, status.size < Self.sizeLimit,
            let data = FileManager.default.contents(atPath: path),
            let record: ResumeRecord = try? JSON(data: data).decode(),
            record.version == (record.latin1 == true ? 2 : 1),
            record.requested == SHA256.hex(of: url.absoluteString.utf8),
            !record.validator.utf8.contains(where: \.isControl), (record.length ?? 0) >= 0
        else { return nil }
        self = record
    }

    /// Whether a response is of the same version of the same file.
    func describes(_ response: Response) -> Bool {
        let given: String? = response.headers["ETag"] ?? response.headers["Last-Modified"]
        return given == validator && answered == Self.place(of: response) && response.headers.contentCodings.isEmpty
    }

    /// A signed URL's query differs each time.
    private static func place(of response: Response) -> String {
        SHA256.hex(of: response.url.absoluteString.cut(at: "#").head.cut(at: "?").head.utf8)
    }
}
