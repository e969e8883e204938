import Foundation

/// Decides what counts as a secret, for logs, errors, recordings and the cache alike.
package enum Redaction {
    package static let mask: String = "REDACTED"

    private static let stems: [[UInt8]] = [
        "auth", "token", "secret", "passw", "passphrase", "passcode", "pwd", "cookie", "session", "credential",
        "signature", "jwt", "apikey", "accesskey", "privatekey", "assertion", "verifier", "csrf", "xsrf", "bearer",
    ].map { Array($0.utf8) }

    /// Whether a header or field with this name probably holds a credential.
    package static func isSecret(_ name: String) -> Bool {
        let bare: [UInt8] = name.utf8.filter { $0.isLetter || $0.isDigit }.map(\.lowercased)
        func has(_ stem: [UInt8]) -> Bool {
            bare.indices.contains { bare[$0] == stem[0] && bare[$0...].starts(with: stem) }
        }
        guard stems.contains(where: has) || bare.suffix(3).elementsEqual("key".utf8) else { return false }
        // An author, a challenge, a page cursor and a request's identity only look like secrets.
        let text: String = String(utf8: bare)
        if text.contains("author") && !text.contains("authori") && !stems.dropFirst().contains(where: has) {
            return false
        }
        return !["wwwauthenticate", "proxyauthenticate", "idempotencykey", "pagetoken", "nexttoken", "tokentype"]
            .contains { text.hasSuffix($0) }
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

    /// A header's value as it may be shown. Every URL in it goes through `url`.
    package static func header(_ name: String, _ value: String, url: (String) -> String = url) -> String {
        if isSecret(name) { return mask }
        if ["location", "content-location", "referer"].contains(name.lowercased()) { return url(value) }
        guard name.equalsIgnoringCase("link") else { return value }
        return value.pieces(separatedBy: "<").map { piece in
            piece.cut(at: ">").tail.map { url(piece.cut(at: ">").head) + ">" + $0 } ?? piece
        }.joined(separator: "<")
    }

    /// JSON or form text, whole or broken, with the value of each secret field masked.
    package static func text(_ text: String, isSecret: (String) -> Bool = isSecret) -> String {
        var rest: ArraySlice<UInt8> = ArraySlice(text.utf8)
        var output: [UInt8] = []
        func take(while keep: (UInt8) -> Bool) -> ArraySlice<UInt8> {
            let run: ArraySlice<UInt8> = rest.prefix(while: keep)
            rest.removeFirst(run.count)
            return run
        }
        while !rest.isEmpty {
            let name: ArraySlice<UInt8> = take { $0.isUnreserved || $0 == UInt8(ascii: "%") }
            let gap: ArraySlice<UInt8> = take { $0.isWhitespace || $0.isOne(of: "\"':=") }
            output += name + gap
            if name.isEmpty && gap.isEmpty { output.append(rest.removeFirst()) }
            guard gap.contains(where: { $0.isOne(of: ":=") }), isSecret(String(utf8: name)) else { continue }
            let opening: ArraySlice<UInt8> = gap.drop { !$0.isOne(of: ":=") }.filter { $0.isOne(of: "\"'") }[...]
            var isEscaped: Bool = false
            let value: ArraySlice<UInt8> = take { byte in
                defer { isEscaped = !isEscaped && byte == UInt8(ascii: "\\") }
                guard let quote = opening.first else { return !byte.isOne(of: "&,<{}[]\"\r\n") }
                return opening.count == 1 && (isEscaped || byte != quote)
            }
            if !value.isEmpty { output += mask.utf8 }
        }
        return String(utf8: output)
    }
}
