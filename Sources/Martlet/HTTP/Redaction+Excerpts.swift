import Foundation

extension Redaction {
    /// How far past an excerpt's end the text is read, so that a secret which the cut would split is still found whole.
    private static let lookahead: Int = 8 << 10
    /// An excerpt is only read, so masking too much of it does little harm.
    private static let shortestEcho: Int = 4

    /// The start of a body on one line, with secret fields and the request's own secrets masked. Nil if it is no text.
    static func excerpt(of data: Data, charset: String?, limit: Int, secretsOf request: Request?) -> String? {
        let start: Data = data.prefix(min(limit, data.count) + lookahead)
        guard !start.contains(where: { $0.isControl && !$0.isWhitespace && $0 != UInt8(ascii: "\u{1B}") }) else {
            return nil
        }
        var shown: String = (try? Charset.decode(start, label: charset)) ?? String(utf8: start)
        let secrets: [String] =
            request.map {
                $0.secrets(shortest: shortestEcho, isSecret: isSecret)
                    + $0.bodySecrets(shortest: shortestEcho, isSecret: isSecret)
            } ?? []
        // One secret may be the start of another.
        for secret in secrets.sorted(by: { $0.count > $1.count }) {
            shown = shown.replacingOccurrences(of: secret, with: mask)
        }
        shown = text(shown).printable.split(whereSeparator: \.isWhitespace).joined(separator: " ")
        guard shown.utf8.count > limit || start.count < data.count else { return shown }
        return String(utf8: shown.utf8.prefix(limit)).trimmingCharacters(in: ["\u{FFFD}"]) + "…"
    }
}

extension Request {
    package static let shortestSecret: Int = 8
    private static let largestSearchedBody: Int = 64 << 10

    /// The values of secret headers and query parameters, which a server may repeat under any name.
    ///
    /// Short ones are left out, since they would match other text.
    package func secrets(shortest: Int = shortestSecret, isSecret: (String) -> Bool) -> [String] {
        let query: String = url.absoluteString.cut(at: "#").head.cut(at: "?").tail ?? ""
        let inQuery: [String] = query.formFields.filter { isSecret($0.name) }.flatMap {
            [$0.value, $0.value.percentEncoded]
        }
        let inHeaders: [String] = headers.filter { isSecret($0.name) }.flatMap { name, value in
            name.equalsIgnoringCase("Cookie")
                ? value.pieces(separatedBy: ";").compactMap { $0.cut(at: "=").tail }
                : [value.cut(at: " ").tail ?? value]
        }
        return (inQuery + inHeaders).filter { $0.utf8.count >= shortest }
    }

    /// The same for the fields of the body.
    package func bodySecrets(shortest: Int = shortestSecret, isSecret: (String) -> Bool) -> [String] {
        bodyFields.filter { isSecret($0.name) && $0.value.utf8.count >= shortest }.map(\.value)
    }

    /// The text at the top level of a small form or JSON object.
    private var bodyFields: [(name: String, value: String)] {
        guard let data = body?.inMemory, data.count <= Self.largestSearchedBody else { return [] }
        if headers.mediaType == ContentType.formEncoded.cut(at: ";").head { return String(utf8: data).formFields }
        return ((try? JSON.parse(data)) ?? .null).members.compactMap { key, value in value.string.map { (key, $0) } }
    }
}
