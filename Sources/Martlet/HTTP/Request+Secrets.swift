import Foundation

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

    /// The values of the headers that nobody has vouched for, and their parts. What the URL shows anyway is left out.
    package func unknownHeaderValues(shortest: Int = shortestSecret, keeping names: [String]) -> [String] {
        let shown: String = Redaction.url(url.absoluteString)
        return headers.filter { name, _ in
            Redaction.hidesHeader(name, ofResponse: false) && !Redaction.isSecret(name)
                && !names.contains(where: name.equalsIgnoringCase)
        }
        .flatMap { [$0.value] + $0.value.split { $0 == " " || $0 == "," }.map(String.init) }
        .filter { $0.utf8.count >= shortest && !shown.contains($0) }
    }

    /// All that a log or an error must not repeat: the secrets, a Basic password, and the query's longer fields as they
    /// were written.
    func echoes(keeping names: [String] = []) -> [String] {
        func isSecret(_ name: String) -> Bool {
            Redaction.isSecret(name) && !names.contains(where: name.equalsIgnoringCase)
        }
        var all: [String] = secrets(shortest: 1, isSecret: isSecret) + bodySecrets(shortest: 1, isSecret: isSecret)
        all += unknownHeaderValues(shortest: 1, keeping: names)
        all += context[Redirected.self]?.first.echoes(keeping: names) ?? []
        if let (scheme, encoded) = headers[Headers.authorization]?.cut(at: " "), scheme.equalsIgnoringCase("Basic"),
            let password = Data(base64Encoded: encoded ?? "").flatMap({ String(utf8: $0).cut(at: ":").tail })
        {
            all += [password, String(utf8: password.percentDecodedBytes)]
        }
        let query: String = url.absoluteString.cut(at: "#").head.cut(at: "?").tail ?? ""
        return all + query.pieces(separatedBy: "&").filter { $0.utf8.count >= Self.shortestSecret && $0.contains("=") }
    }

    /// No more than ``echoes(keeping:)`` reads, so that an error which keeps it holds on to no stream or large body.
    var keptForEchoes: Request {
        let data: Data? = body?.inMemory.flatMap { $0.count <= Self.largestSearchedBody ? $0 : nil }
        var kept = Request(method, url: url, headers: headers, body: data.map { Body($0) })
        kept.context[Redirected.self] = context[Redirected.self]
        return kept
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
