import Foundation

/// Decides what counts as a secret, for logs, errors, recordings and the cache alike.
package enum Redaction {
    package static let mask: String = "REDACTED"

    /// A name that contains one of these is a secret's. So is one with "auth", but that has an exception.
    private static let stems: [[UInt8]] = [
        "token", "secret", "passw", "passphrase", "passcode", "pwd", "cookie", "session", "credential",
        "signature", "jwt", "apikey", "accesskey", "privatekey", "assertion", "verifier", "csrf", "xsrf", "bearer",
    ].map { Array($0.utf8) }
    private static let authStem = Array("auth".utf8)

    /// A challenge, a page cursor, a count of tokens and the like only look like secrets.
    private static let harmlessEndings: [String] = [
        "wwwauthenticate", "proxyauthenticate", "idempotencykey", "pagetoken", "nexttoken", "continuationtoken",
        "tokentype", "allowcredentials", "cachekey", "surrogatekey", "scopes", "limittokens", "remainingtokens",
        "resettokens", "maxtokens", "tokenexpiration",
    ]

    /// Whether a header or field with this name probably holds a credential.
    package static func isSecret(_ name: String) -> Bool {
        let bare: [UInt8] = name.utf8.filter { $0.isLetter || $0.isDigit }.map(\.lowercased)
        func has(_ stem: [UInt8]) -> Bool {
            bare.indices.contains { bare[$0] == stem[0] && bare[$0...].starts(with: stem) }
        }
        let hasStem: Bool = stems.contains(where: has)
        let endsInKey: Bool = bare.suffix(3).elementsEqual("key".utf8)
        guard hasStem || endsInKey || has(authStem) else { return false }
        let text = String(utf8: bare)
        // "author" is no secret, though "authorization" and "author_token" are.
        let namesAnAuthor: Bool = text.contains("author") && !text.contains("authori")
        if namesAnAuthor, !hasStem { return false }
        return !harmlessEndings.contains { text.hasSuffix($0) }
    }

    /// The URL without its user, password, query values and fragment.
    package static func url(_ text: String) -> String { url(text, keeping: []) }

    /// The same, but with the values of some query names left readable.
    static func url(_ text: String, keeping names: Set<String>) -> String {
        let (head, query) = text.cut(at: "#").head.cut(at: "?")
        var result: String = head
        if let slashes = head.range(of: "//") {
            let authority: Substring = head[slashes.upperBound...].prefix { $0 != "/" }
            if let at = authority.lastIndex(of: "@") { result.removeSubrange(slashes.upperBound...at) }
        }
        guard let query else { return result }
        let fields: [String] = query.pieces(separatedBy: "&").map { field in
            let (name, value) = field.cut(at: "=")
            if let name = field.formFields.first?.name, names.contains(name) { return field }
            return value == nil ? mask : "\(name)=\(mask)"
        }
        return result + "?" + fields.joined(separator: "&")
    }

    /// A header's value as it may be shown.
    static func header(_ name: String, _ value: String) -> String {
        // Browsers can set no other header on a WebSocket, so several APIs take their key as a protocol.
        let isHidden: Bool = isSecret(name) || name.equalsIgnoringCase("Sec-WebSocket-Protocol")
        return isHidden ? mask : links(name, value, url: url)
    }

    /// A header's value, with every URL in it put through `url`.
    package static func links(_ name: String, _ value: String, url: (String) -> String) -> String {
        if ["location", "content-location", "referer"].contains(name.lowercased()) { return url(value) }
        guard name.equalsIgnoringCase("link") else { return value }
        let pieces: [String] = value.pieces(separatedBy: "<").map { piece in
            let (target, rest) = piece.cut(at: ">")
            guard let rest else { return piece }
            return url(target) + ">" + rest
        }
        return pieces.joined(separator: "<")
    }

    /// JSON or form text, whole or broken, with the value of each secret field masked.
    package static func text(_ text: String, isSecret: (String) -> Bool = isSecret) -> String {
        var rest = ArraySlice<UInt8>(text.utf8)
        var output: [UInt8] = []
        /// Moves a run of bytes to the output unchanged, and returns it.
        @discardableResult
        func keep(limit: Int = .max, while test: (UInt8) -> Bool) -> ArraySlice<UInt8> {
            let run: ArraySlice<UInt8> = rest.prefix(limit).prefix(while: test)
            rest.removeFirst(run.count)
            output += run
            return run
        }
        while !rest.isEmpty {
            let name = String(utf8: keep { $0.isUnreserved || $0 == UInt8(ascii: "%") })
            guard !name.isEmpty else {
                output.append(rest.removeFirst())
                continue
            }
            keep { $0.isWhitespace || $0.isOne(of: "\"'") }
            let separator: UInt8? = keep(limit: 1) { $0.isOne(of: ":=") }.first
            guard separator != nil, isSecret(name) else { continue }
            // JSON may put the value on the next line. In a form, a line's end is the value's end.
            let isJSON: Bool = separator == UInt8(ascii: ":")
            keep { isJSON ? $0.isWhitespace : $0 == UInt8(ascii: " ") }
            let quote: UInt8? = keep(limit: 1) { $0.isOne(of: "\"'") }.first
            let length: Int = if let quote { lengthOfString(rest, closedBy: quote) } else { lengthOfBareValue(rest) }
            rest.removeFirst(length)
            if length > 0 { output += mask.utf8 }
        }
        return String(utf8: output)
    }

    /// How many bytes come before the closing quote.
    private static func lengthOfString(_ bytes: ArraySlice<UInt8>, closedBy quote: UInt8) -> Int {
        var isEscaped: Bool = false
        for (offset, byte) in bytes.enumerated() {
            if byte == quote, !isEscaped { return offset }
            isEscaped = !isEscaped && byte == UInt8(ascii: "\\")
        }
        return bytes.count
    }

    /// How far a value without quotes runs: to the next field, passing over whatever stands in brackets.
    private static func lengthOfBareValue(_ bytes: ArraySlice<UInt8>) -> Int {
        var quoting = Quoting()
        var depth: Int = 0
        for (offset, byte) in bytes.enumerated() {
            if depth > 0, quoting.covers(byte) { continue }
            if depth == 0, byte.isOne(of: "]}&,<\r\n") { return offset }
            if byte.isOne(of: "[{") { depth += 1 }
            if byte.isOne(of: "]}") { depth -= 1 }
        }
        return bytes.count
    }
}
