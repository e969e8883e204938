import Foundation

/// Identifies the resource and the caller that a partial download belongs to. It is stored as JSON beside the partial
/// file.
struct ResumeRecord: Codable, Sendable {
    /// Tells one download's caller from others.
    struct Caller: Sendable {
        let keys: KeyRule
        /// Stands in for the identity of a transport that declares none, so that only this task can resume.
        private let task = UUID()

        init(keys: KeyRule) { self.keys = keys }

        /// A digest of the requests' identity and credentials; empty for anonymous requests.
        fileprivate func digest(of requests: [Request], varying: [String]) -> String {
            let identity = keys.transport.declaredIdentity ?? task.uuidString
            let digests = requests.map { keys.key(for: $0, identity: identity).digest(varying: varying) }
            return Set(digests).sorted().joined(separator: " ")
        }
    }

    private static let sizeLimit: Int64 = 1 << 20
    private static let currentVersion = 3

    private var version = currentVersion
    /// Digests of the requested URL, and of the final URL without its query. The URLs are not stored, since they may
    /// hold a key.
    private var requested = ""
    private var answered = ""
    /// Digests of the keys of those two requests, with the headers that the response varies by. Versions 1 and 2 have
    /// none, and so count as those of a request with no credentials.
    private var requestedBy: String?
    private var answeredFor: String?
    private var vary: [String]?
    /// A strong `ETag`, or else a `Last-Modified` date that is safe to use as one.
    private(set) var validator = ""
    /// Set if the validator came in bytes that are not UTF-8.
    private var latin1: Bool?
    private(set) var length: Int64?

    /// The partial file's inode, since another file may later take its name. Versions 1 and 2 have none.
    private var inode: UInt64?

    /// A blank record, which only marks its partial file as ours.
    init() {}

    /// Nil when nothing would tell a changed file from the same one (RFC 9110 §8.8.2.2, §13.1.5).
    init?(_ response: Response, to request: Request, from caller: Caller, length: Int64?) {
        let headers = response.headers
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
        requested = SHA256.hex(of: request.url.absoluteString.utf8)
        answered = Self.urlDigest(of: response)
        // Ignore `Range` and `If-Range`, in which a resumed request always differs from the first.
        let varying = headers.varyNames.filter { $0 != "range" && $0 != "if-range" }
        vary = varying
        requestedBy = caller.digest(of: [request], varying: varying)
        answeredFor = caller.digest(of: response.sentRequests, varying: varying)
        self.length = length
        if headers.isLatin1(validator) { latin1 = true }
    }

    /// Nil for a file that is missing, or is no record.
    init?(contentsOf path: String) {
        guard let status = File.Status(path: path), status.isRegular, status.size < Self.sizeLimit,
            let data = FileManager.default.contents(atPath: path),
            let record: ResumeRecord = try? JSON(data: data).decode()
        else { return nil }
        self = record
    }

    /// Nil unless the record beside a partial file is that very file's.
    init?(beside partial: File) {
        self.init(contentsOf: PartialFile.recordPath(for: partial.path))
        guard inode == nil || inode == (try? partial.status().inode) else { return nil }
    }

    /// Writes the record. It fails if a file already exists at the record's path.
    func write(beside partial: File) throws {
        var record = self
        record.inode = try partial.status().inode
        let data = try JSONCoding.standard.encode(record)
        let path = PartialFile.recordPath(for: partial.path)
        let file = try File(path, flags: O_WRONLY | O_CREAT | O_EXCL)
        do { try data.withUnsafeBytes { try file.write($0, at: 0) } } catch {
            unlink(path)
            throw error
        }
    }

    var validatorBytes: [UInt8] { latin1 == true ? validator.latin1 : Array(validator.utf8) }

    /// Whether the record is valid, and was made for this caller's request for this URL.
    func resumes(_ request: Request, from caller: Caller) -> Bool {
        let isKnownVersion = version == Self.currentVersion || version == (latin1 == true ? 2 : 1)
        guard isKnownVersion, !validator.utf8.contains(where: \.isControl), (length ?? 0) >= 0 else { return false }
        return requested == SHA256.hex(of: request.url.absoluteString.utf8)
            && requestedBy ?? "" == caller.digest(of: [request], varying: vary ?? [])
    }

    /// Whether a response is of the same version of the same file, for the same caller.
    func describes(_ response: Response, from caller: Caller) -> Bool {
        let given = response.headers["ETag"] ?? response.headers["Last-Modified"]
        return given == validator && answered == Self.urlDigest(of: response) && response.headers.contentCodings.isEmpty
            && answeredFor ?? "" == caller.digest(of: response.sentRequests, varying: vary ?? [])
    }

    /// A digest of the response's URL without its query, since a signed URL's query differs each time.
    private static func urlDigest(of response: Response) -> String {
        SHA256.hex(of: response.url.absoluteString.cut(at: "#").head.cut(at: "?").head.utf8)
    }
}
