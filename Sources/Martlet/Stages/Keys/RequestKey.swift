import Foundation

/// Identifies a request's resource and caller: the URL, every header that may be a credential, and the transport's
/// identity.
struct RequestKey: Sendable {
    let url: String
    let request: Request
    let identity: String
    /// The request's headers, with names in lower case. If the credential names an account, the account replaces the
    /// token. The system's language stands in for a missing `Accept-Language`.
    private let fields: [Request.Headers.Field]
    private let ignored: Set<String>

    init(_ request: Request, identity: String, ignoring ignored: Set<String>, language: String?) {
        url = Self.text(of: request.url)
        self.request = request
        self.identity = identity
        self.ignored = ignored
        var headers = request.headers
        // A real header cannot contain a line break, so it cannot be mistaken for an account.
        if let account = request.credential?.account, !account.isEmpty {
            headers[Request.Headers.authorization] = "account\n" + account.percentEncoded
        }
        if let language, headers["Accept-Language"] == nil { headers["Accept-Language"] = language }
        fields = headers.map { ($0.name.lowercased(), $0.value) }
    }

    /// A normalised URL, without its fragment and with a path.
    static func text(of url: URL) -> String {
        let text = url.absoluteString.cut(at: "#").head
        let afterHost: UInt8? = text.withBytes { $0.dropFirst("https://".utf8.count).first { $0.isOne(of: "/?") } }
        if afterHost == UInt8(ascii: "/") { return text }
        let (head, query) = text.cut(at: "?")
        return head + "/" + (query.map { "?" + $0 } ?? "")
    }

    func equals(_ other: RequestKey, varying: [String]) -> Bool {
        url == other.url && lines(varying: varying) == other.lines(varying: varying)
    }

    /// A hash of everything but the URL, which is safe to write to disk. It is empty if nothing identifies the caller.
    ///
    /// - Parameters:
    ///   - varying: The names in a response's `Vary`, which count even if they are harmless (RFC 9111 §4.1).
    ///   - repeated: Those of them to list among the credentials as well.
    func digest(varying: [String] = [], repeating repeated: [String] = []) -> String {
        let lines: [String] = lines(varying: varying, repeating: repeated)
        return lines == [""] ? "" : SHA256.hex(of: lines.joined(separator: "\n").utf8)
    }

    private func lines(varying: [String], repeating repeated: [String] = []) -> [String] {
        let credentials: [Request.Headers.Field] = fields.filter { name, _ in
            let mayBeCredential = !HarmlessHeaders.omittedFromKey.contains(name) && !ignored.contains(name)
            guard mayBeCredential else { return false }
            return !varying.contains(name) || repeated.contains(name)
        }
        let variants: [String] = varying.map { name in
            let values: [String] = fields.filter { $0.name == name }.map(\.value)
            guard !values.isEmpty else { return name }
            let value = values.joined(separator: ", ").listItems().joined(separator: ",")
            let ignoresCase = name == "accept-language" || name == "accept-encoding"
            return "\(name):\(ignoresCase ? value.lowercased() : value)"
        }
        // The sort is stable, so the values of one name keep their order.
        return credentials.ordered { $0.name + "=" < $1.name + "=" }.map { "\($0.name)=\($0.value)" } + variants + [
            identity
        ]
    }
}
