import Foundation

/// Decides what counts as a secret, for logs, errors and recordings alike.
///
/// A request header is secret unless it is known to be harmless. A response header or a body's field is secret if its
/// name suggests so. A JWT is secret under any name.
package enum Redaction {
    package static let mask = "REDACTED"

    /// A name that contains one of these is secret. "auth" is kept apart, because "author" is exempt.
    private static let secretSubstrings: [[UInt8]] = [
        "token", "secret", "passw", "passphrase", "passcode", "pwd", "cookie", "session", "credential",
        "signature", "jwt", "apikey", "accesskey", "privatekey", "assertion", "verifier", "csrf", "xsrf", "bearer",
    ].map { Array($0.utf8) }
    private static let authSubstring = Array("auth".utf8)

    /// A challenge, a page cursor, a count of tokens and the like only look like secrets.
    private static let harmlessEndings: [String] = [
        "wwwauthenticate", "proxyauthenticate", "idempotencykey", "pagetoken", "nexttoken", "continuationtoken",
        "tokentype", "allowcredentials", "cachekey", "surrogatekey", "scopes", "limittokens", "remainingtokens",
        "resettokens", "maxtokens", "tokenexpiration",
    ]

    /// OAuth's names that `looksSecret` gets wrong. A recording stores these lists, so they may grow without changing
    /// how an older one is matched.
    package static let secretNames = ["device_code"]
    package static let openNames = [
        "authorization_endpoint", "device_authorization_endpoint", "token_endpoint",
        "token_endpoint_auth_methods_supported",
    ]

    /// Whether a header or field with this name probably holds a credential.
    package static func isSecret(_ name: String) -> Bool {
        looksSecret(name) ? !openNames.contains(name) : secretNames.contains(name)
    }

    package static func looksSecret(_ name: String) -> Bool {
        let normalised: [UInt8] = name.utf8.filter { $0.isLetter || $0.isDigit }.map(\.lowercased)
        func has(_ substring: [UInt8]) -> Bool {
            normalised.indices.contains { normalised[$0] == substring[0] && normalised[$0...].starts(with: substring) }
        }
        let hasSecretSubstring = secretSubstrings.contains(where: has)
        let endsInKey = normalised.suffix(3).elementsEqual("key".utf8)
        guard hasSecretSubstring || endsInKey || has(authSubstring) else { return false }
        let text = String(utf8: normalised)
        // "author" is no secret, though "authorization" and "author_token" are.
        let namesAnAuthor = text.contains("author") && !text.contains("authori")
        if namesAnAuthor, !hasSecretSubstring { return false }
        return !harmlessEndings.contains { text.hasSuffix($0) }
    }

    /// The URL without its user, password, query values and fragment.
    package static func url(_ text: String) -> String { url(text, keeping: []) }

    /// Like `url(_:)`, but the values of the query fields in `names` stay readable.
    static func url(_ text: String, keeping names: [String]) -> String {
        let (head, query) = text.cut(at: "#").head.cut(at: "?")
        let result: String = maskingJWTs(in: withoutUser(head))
        guard let query else { return result }
        let fields: [String] = query.pieces(separatedBy: "&").map { field in
            let (name, value) = field.cut(at: "=")
            if let name = field.formFields.first?.name, names.contains(name) { return field }
            return value == nil ? mask : "\(name)=\(mask)"
        }
        return result + "?" + fields.joined(separator: "&")
    }

    /// A URL that has no query, without its user and password.
    package static func withoutUser(_ url: String) -> String {
        guard let slashes = url.range(of: "//"),
            let at = url[slashes.upperBound...].prefix(while: { $0 != "/" }).lastIndex(of: "@")
        else { return url }
        return String(url[..<slashes.upperBound] + url[at...].dropFirst())
    }

    /// Whether the value of a header must be masked whole.
    package static func isSecretHeader(_ name: String, ofResponse: Bool) -> Bool {
        guard ofResponse else { return !HarmlessHeaders.shown.contains(name.lowercased()) }
        // Browsers can set no other header on a WebSocket, so several APIs take their key as a protocol.
        return isSecret(name) || name.equalsIgnoringCase("Sec-WebSocket-Protocol")
    }

    /// A header's value, with its links and any signed URL put through `url`.
    package static func links(_ name: String, _ value: String, url: @escaping (String) -> String) -> String {
        if ["location", "content-location", "referer"].contains(name.lowercased()) { return url(value) }
        guard name.equalsIgnoringCase("link") else { return Nested(url: url).maskingURLs(in: value) }
        let pieces: [String] = value.pieces(separatedBy: "<").map { piece in
            let (target, rest) = piece.cut(at: ">")
            guard let rest else { return piece }
            return url(target) + ">" + rest
        }
        return pieces.joined(separator: "<")
    }
}
