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
        let whole: String = (try? Charset.decode(start, label: charset)) ?? String(utf8: start)
        return shortened(line(whole, masking: request?.echoes ?? []), to: limit, isCut: start.count < data.count)
    }

    /// A server's words on one line, with secret fields and these secrets masked.
    static func line(_ words: String, masking secrets: [String]) -> String {
        // Fields come first, since masking a secret may spoil a name.
        var shown: String = text(words, as: .prose)
        let spellings: [String] = secrets.filter { $0.utf8.count >= shortestEcho }.flatMap { secret in
            let escaped = String(JSON(secret).description.dropFirst().dropLast())
            return [secret, secret.percentEncoded, escaped, escaped.replacingOccurrences(of: "/", with: "\\/")]
        }
        // One secret may be the start of another.
        for secret in Set(spellings).sorted(by: { $0.count > $1.count }) {
            shown = shown.replacingOccurrences(of: secret, with: mask)
        }
        return shown.printable.split(whereSeparator: \.isWhitespace).joined(separator: " ")
    }

    static func shortened(_ text: String, to limit: Int, isCut: Bool = false) -> String {
        guard text.utf8.count > limit || isCut else { return text }
        return String(utf8: text.utf8.prefix(limit)).trimmingCharacters(in: ["\u{FFFD}"]) + "…"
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

    /// All that an excerpt must not repeat: the secrets, a Basic password, and the query's longer fields as they were
    /// written.
    var echoes: [String] {
        var all: [String] =
            secrets(shortest: 1, isSecret: Redaction.isSecret) + bodySecrets(shortest: 1, isSecret: Redaction.isSecret)
        if let (scheme, encoded) = headers[Headers.authorization]?.cut(at: " "), scheme.equalsIgnoringCase("Basic"),
            let password = Data(base64Encoded: encoded ?? "").flatMap({ String(utf8: $0).cut(at: ":").tail })
        {
            all += [password, String(utf8: password.percentDecodedBytes)]
        }
        let query: String = url.absoluteString.cut(at: "#").head.cut(at: "?").tail ?? ""
        return all + query.pieces(separatedBy: "&").filter { $0.utf8.count >= Self.shortestSecret && $0.contains("=") }
    }

    /// The text in a small form or JSON body, by name.
    private var bodyFields: [(name: String, value: String)] {
        guard let data = body?.inMemory, data.count <= Self.largestSearchedBody else { return [] }
        if headers.mediaType == ContentType.formEncoded.cut(at: ";").head { return String(utf8: data).formFields }
        var unread: [(key: String, value: JSON)] = [("", (try? JSON.parse(data)) ?? .null)]
        var fields: [(name: String, value: String)] = []
        while let (key, value) = unread.popLast() {
            if let text = value.string { fields.append((key, text)) }
            unread += value.array?.map { (key, $0) } ?? value.members
        }
        return fields
    }
}
