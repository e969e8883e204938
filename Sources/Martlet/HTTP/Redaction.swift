import Foundation

/// Decides what counts as a secret, for logs, errors, recordings and the cache alike.
package enum Redaction {
    package static let mask: String = "REDACTED"

    private static let stems: [[UInt8]] = [
        "auth", "token", "secret", "passw", "passphrase", "passcode", "pwd", "cookie", "session", "credential",
        "signature", "jwt", "apikey", "accesskey", "privatekey", "assertion", "verifier", "csrf", "xsrf", "bearer",
    ].map { Array($0.utf8) }

    private static let harmlessEndings: [String] = [
        "wwwauthenticate", "proxyauthenticate", "idempotencykey", "pagetoken", "nexttoken", "continuationtoken",
        "tokentype",
        "allowcredentials", "cachekey", "surrogatekey", "scopes", "limittokens", "remainingtokens", "resettokens",
        "maxtokens", "tokenexpiration",
    ]

    /// Whether a header or field with this name probably holds a credential.
    package static func isSecret(_ name: String) -> Bool {
        let bare: [UInt8] = name.utf8.filter { $0.isLetter || $0.isDigit }.map(\.lowercased)
        func has(_ stem: [UInt8]) -> Bool {
            bare.indices.contains { bare[$0] == stem[0] && bare[$0...].starts(with: stem) }
        }
        guard stems.contains(where: has) || bare.suffix(3).elementsEqual("key".utf8) else { return false }
        // An author, a challenge, a page cursor, a count of tokens and the like only look like secrets.
        let text = String(utf8: bare)
        if text.contains("author") && !text.contains("authori") && !stems.dropFirst().contains(where: has) {
            return false
        }
        return !harmlessEndings.contains { text.hasSuffix($0) }
    }

    /// The URL without its user, password, query values and fragment.
    package static func url(_ text: String) -> String {
        let (head, query): (String, String?) = text.cut(at: "#").head.cut(at: "?")
        var result: String = head
        if let slashes = head.range(of: "//"),
            let at = head[slashes.upperBound...].prefix(while: { $0 != "/" }).lastIndex(of: "@")
        {
            result.removeSubrange(slashes.upperBound...at)
        }
        guard let query else { return result }
        let fields: [String] = query.pieces(separatedBy: "&").map { field in
            field.cut(at: "=").tail == nil ? mask : "\(field.cut(at: "=").head)=\(mask)"
        }
        return result + "?" + fields.joined(separator: "&")
    }

    /// A header's value as it may be shown.
    static func header(_ name: String, _ value: String) -> String {
        isSecret(name) ? mask : links(name, value, url: url)
    }

    /// A header's value, with every URL in it put through `url`.
    package static func links(_ name: String, _ value: String, url: (String) -> String) -> String {
        if ["location", "content-location", "referer"].contains(name.lowercased()) { return url(value) }
        guard name.equalsIgnoringCase("link") else { return value }
        return value.pieces(separatedBy: "<").map { piece in
            piece.cut(at: ">").tail.map { url(piece.cut(at: ">").head) + ">" + $0 } ?? piece
        }.joined(separator: "<")
    }

    /// JSON or form text, whole or broken, with the value of each secret field masked.
    package static func text(_ text: String, isSecret: (String) -> Bool = isSecret) -> String {
        var rest = ArraySlice<UInt8>(text.utf8)
        var output: [UInt8] = []
        func keep(limit: Int = .max, while test: (UInt8) -> Bool) -> ArraySlice<UInt8> {
            let run: ArraySlice<UInt8> = rest.prefix(limit).prefix(while: test)
            rest.removeFirst(run.count)
            output += run
            return run
        }
        while !rest.isEmpty {
            let name = String(utf8: keep { $0.isUnreserved || $0 == UInt8(ascii: "%") })
            _ = name.isEmpty ? keep(limit: 1) { _ in true } : keep { $0.isWhitespace || $0.isOne(of: "\"'") }
            guard !name.isEmpty, let separator = keep(limit: 1, while: { $0.isOne(of: ":=") }).first, isSecret(name)
            else { continue }
            _ = keep { $0 == UInt8(ascii: " ") || separator == UInt8(ascii: ":") && $0.isWhitespace }
            let quote: UInt8? = keep(limit: 1) { $0.isOne(of: "\"'") }.first
            let length: Int = lengthOfValue(rest, quote: quote)
            rest.removeFirst(length)
            if length > 0 { output += mask.utf8 }
        }
        return String(utf8: output)
    }

    /// How far a value runs: to its closing quote, to its matching bracket, or to the next field.
    private static func lengthOfValue(_ bytes: ArraySlice<UInt8>, quote: UInt8?) -> Int {
        var (quoting, depth, isEscaped): (Quoting, Int, Bool) = (Quoting(), 0, false)
        return bytes.prefix { byte in
            if let quote {
                defer { isEscaped = !isEscaped && byte == UInt8(ascii: "\\") }
                return isEscaped || byte != quote
            }
            if depth > 0, quoting.covers(byte) { return true }
            if byte.isOne(of: "[{") { depth += 1 } else if byte.isOne(of: "]}") { depth -= 1 }
            return depth > 0 || depth == 0 && !byte.isOne(of: "&,<\r\n")
        }.count
    }
}
