import Foundation

/// Finds a request's responses: all for its URL, and among them those fetched with its credentials and varying headers.
struct CacheKey: Sendable {
    let url: String
    private let request: Request
    private let extraSecrets: [String]
    /// What the transport adds to the caller's identity, such as a client certificate.
    private(set) var partition: String

    init(_ request: Request, extraSecrets: [String], partition: String) {
        url = Self.text(of: request.url)
        self.request = request
        self.extraSecrets = extraSecrets
        self.partition = partition
    }

    /// A normalised URL, without its fragment and with a path.
    static func text(of url: URL) -> String {
        let text: String = url.absoluteString.cut(at: "#").head
        let afterHost: UInt8? = text.utf8.dropFirst("https://".utf8.count).first { $0.isOne(of: "/?") }
        if afterHost == UInt8(ascii: "/") { return text }
        let (head, query) = text.cut(at: "?")
        return head + "/" + (query.map { "?" + $0 } ?? "")
    }

    func `in`(partition: String) -> CacheKey {
        var key: CacheKey = self
        key.partition = partition
        return key
    }

    /// Whether the request that was really sent has this one's URL, credentials and varying headers.
    func describes(_ response: Response) -> Bool {
        guard let request = response.request else { return true }
        let sent = CacheKey(request, extraSecrets: extraSecrets, partition: partition)
        return sent.url == url && sent.selector(for: response.headers) == selector(for: response.headers)
    }

    func selects(_ stored: StoredResponse) -> Bool { stored.selector == selector(for: stored.headers) }

    /// A digest of who asks. Keys that differ in it never select the same response.
    var credentials: String { selector(for: Request.Headers()) }

    /// RFC 9111 §4.1. It is a digest so that it can be written to disk.
    func selector(for replyHeaders: Request.Headers) -> String {
        var headers: Request.Headers = request.headers
        // No header that is sent can have a line break, so none can pass for an account.
        if let account = request.credential?.account, !account.isEmpty {
            headers[Request.Headers.authorization] = "account\n" + account.percentEncoded
        }
        let varying: [String] = StoredResponse.varyNames(replyHeaders).map { name in
            let value: String? = headers[name]?.listItems().joined(separator: ",")
            let ignoresCase: Bool = name == "accept-language" || name == "accept-encoding"
            return value.map { "\(name):\(ignoresCase ? $0.lowercased() : $0)" } ?? name
        }
        let credentials: [Request.Headers.Field] = headers.filter { isSecret($0.name) }
        let lines: [String] = credentials.map { "\($0.name.lowercased())=\($0.value)" }.sorted() + varying
        return lines.isEmpty && partition.isEmpty
            ? "" : SHA256.hex(of: (lines + [partition]).joined(separator: "\n").utf8)
    }

    /// The request's secrets, which a response that goes to disk must not repeat.
    var secrets: [String] { request.secrets(isSecret: isSecret) }

    func isSecret(_ name: String) -> Bool {
        Redaction.isSecret(name) || extraSecrets.contains(where: name.equalsIgnoringCase)
    }
}
