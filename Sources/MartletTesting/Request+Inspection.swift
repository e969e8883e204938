import Martlet

extension Request {
    /// The URL's path as it was sent, escapes included.
    public var path: String {
        let path = url.path(percentEncoded: true)
        return path.isEmpty ? "/" : path
    }

    /// The decoded query. Of several values for one name, the last counts.
    public var query: [String: String] { Self.fields(in: url.query(percentEncoded: true) ?? "") }

    /// The body as UTF-8 text; empty if there is none.
    public var bodyText: String { String(utf8: (try? body?.data()) ?? Data()) }

    /// The body as JSON; `null` if there is none, or it is not JSON.
    public var bodyJSON: JSON { (try? JSON(data: body?.data() ?? Data())) ?? .null }

    /// The body as a decoded form. Of several values for one name, the last counts.
    public var bodyForm: [String: String] { Self.fields(in: bodyText) }

    func matches(_ pattern: String) -> Bool {
        let (wantedPath, wantedQuery) = pattern.cut(at: "?")
        guard Self.fields(in: wantedQuery ?? "").allSatisfy({ query[$0.key] == $0.value }) else { return false }
        var wanted = (wantedPath.hasPrefix("/") ? wantedPath : "/" + wantedPath).pieces(separatedBy: "/")
        var given = path.pieces(separatedBy: "/")
        if wanted.last == "**" {
            wanted.removeLast()
            given = Array(given.prefix(wanted.count))
        }
        return wanted.elementsEqual(given) { $0 == "*" || $0.percentDecodedBytes == $1.percentDecodedBytes }
    }

    private static func fields(in text: String) -> [String: String] {
        Dictionary(text.formFields.map { ($0.name, $0.value) }) { $1 }
    }
}
