import Foundation

extension CookieJar {
    /// A stored cookie.
    public struct Cookie: Sendable, Hashable, CustomStringConvertible {
        /// The name. Case matters.
        public let name: String
        /// The value, as the server wrote it.
        public let value: String
        /// The host or domain that it goes to, with no leading dot.
        public let domain: String
        /// The path that it goes to, with all beneath it.
        public let path: String
        /// Nil for a session cookie.
        public let expires: Date?
        /// Whether it goes only over https, or to this machine.
        public let isSecure: Bool
        /// Whether it goes to ``domain`` alone, and not to its subdomains.
        public let isHostOnly: Bool

        /// Whether it came in bytes that are not UTF-8.
        let isLatin1: Bool

        /// The cookie's `name=value` pair in a `Cookie` header.
        var bytes: [UInt8] { isLatin1 ? "\(name)=\(value)".latin1 : Array("\(name)=\(value)".utf8) }

        /// The name and scope, without the value.
        public var description: String { "\(name)=\(Redaction.mask) for \(domain)\(path)" }
    }
}

extension CookieJar.Cookie {
    /// The most bytes that a name and value may hold together.
    private static let maxSize = 4096

    /// Parses `Set-Cookie` by RFC 6265 §5.2 and §5.3; nil for a cookie that must be ignored.
    init?(setCookie text: String, isLatin1: Bool, from address: Address, now: Date) {
        let pieces = text.pieces(separatedBy: ";")
        guard let (name, value) = pieces.first?.cut(at: "="), let value else { return nil }
        let attributes = Attributes(pieces.dropFirst(), now: now)
        var domain = attributes.domain
        // A host that is itself a public suffix may set a cookie, but for itself alone.
        if domain == address.host, PublicSuffixes.contains(domain) { domain = "" }
        let isHostOnly = domain.isEmpty
        if !isHostOnly {
            // A cookie's domain may not reach past a public suffix, as from a bucket at `s3.amazonaws.com` to
            // `amazonaws.com`.
            let own: ArraySlice<String> = Self.domains(of: address.host).prefix { !PublicSuffixes.contains($0) }
            guard own.contains(domain) else { return nil }
        }
        self.init(
            name: name.trimmed, value: value.trimmed, domain: isHostOnly ? address.host : domain,
            path: attributes.path ?? Self.defaultPath(for: address), expires: attributes.maxAge ?? attributes.expires,
            isSecure: attributes.isSecure, isHostOnly: isHostOnly, isLatin1: isLatin1)
        guard isWellFormed, satisfiesPrefixRules(attributes, from: address) else { return nil }
    }

    /// The prefixes `__Secure-` and `__Host-` promise the server that the cookie was set in a certain way.
    private func satisfiesPrefixRules(_ attributes: Attributes, from address: Address) -> Bool {
        let isSecurelySet = isSecure && address.isTrustworthy
        let name = name.lowercased()
        if name.begins(with: "__secure-") { return isSecurelySet }
        if name.begins(with: "__host-") { return isSecurelySet && isHostOnly && attributes.path == "/" }
        return true
    }

    var isWellFormed: Bool {
        func isForbidden(_ byte: UInt8) -> Bool {
            let isForbiddenControl = byte.isControl && byte != UInt8(ascii: "\t")
            return isForbiddenControl || byte == UInt8(ascii: ";")
        }
        guard !name.isEmpty, name.utf8.count + value.utf8.count <= Self.maxSize else { return false }
        return !(name + value).utf8.contains(where: isForbidden)
    }

    func isExpired(at now: Date) -> Bool {
        guard let expires else { return false }
        return expires <= now
    }

    /// Whether a request to this address carries the cookie (§5.4), given that its domain is among the host's.
    func goes(to address: Address) -> Bool {
        if isHostOnly, domain != address.host { return false }
        if isSecure, !address.isTrustworthy { return false }
        return matches(path: address.path.isEmpty ? "/" : address.path)
    }

    /// §5.1.4: `/docs` matches itself and `/docs/a`, but not `/docsets`.
    private func matches(path target: String) -> Bool {
        guard target.begins(with: path) else { return false }
        guard let next = target.utf8.dropFirst(path.utf8.count).first else { return true }
        return next == UInt8(ascii: "/") || path.utf8.last == UInt8(ascii: "/")
    }

    /// The directory of the URL that set the cookie.
    private static func defaultPath(for address: Address) -> String {
        let directory = address.path.pieces(separatedBy: "/").dropLast().joined(separator: "/")
        return directory.isEmpty ? "/" : directory
    }

    /// The host and each domain above it (§5.1.3). An IP address has none above it.
    static func domains(of host: String) -> [String] {
        let labels = host.pieces(separatedBy: ".")
        let isIPAddress = host.begins(with: "[") || labels.last?.wholeNumber != nil
        if isIPAddress { return [host] }
        return labels.indices.map { labels[$0...].joined(separator: ".") }
    }
}

extension Address {
    /// Whether the connection is safe from eavesdropping: https, or loopback, as browsers also allow.
    var isTrustworthy: Bool {
        if scheme == "https" || host == "localhost" || host == "[::1]" || host.hasSuffix(".localhost") { return true }
        let labels = host.pieces(separatedBy: ".")
        return labels.count == 4 && labels[0] == "127" && labels.allSatisfy { UInt8($0) != nil }
    }
}

/// What follows the name and value in `Set-Cookie`.
private struct Attributes {
    private static let maxPathLength = 1024

    var expires: Date?
    /// When `Max-Age` runs out.
    var maxAge: Date?
    /// Empty if none is given.
    var domain = ""
    var path: String?
    var isSecure = false

    init(_ pieces: ArraySlice<String>, now: Date) {
        for piece in pieces {
            let (name, written) = piece.cut(at: "=")
            let value = written?.trimmed ?? ""
            switch name.trimmed.lowercased() {
            case "expires": expires = Date(cookieDate: value) ?? expires
            case "max-age": maxAge = Self.expiry(maxAge: value, now: now) ?? maxAge
            case "domain" where !value.isEmpty:
                let withoutDot = value.utf8.dropFirst(value.begins(with: ".") ? 1 : 0)
                domain = String(utf8: withoutDot.map(\.lowercased))
            case "path":
                let isValid = value.begins(with: "/") && value.utf8.count <= Self.maxPathLength
                path = isValid ? value : nil
            case "secure": isSecure = true
            default: break
            }
        }
    }

    private static func expiry(maxAge text: String, now: Date) -> Date? {
        let isNegative = text.begins(with: "-")
        let digits = String(utf8: text.utf8.dropFirst(isNegative ? 1 : 0))
        guard let seconds = digits.wholeNumber else { return nil }
        if isNegative || seconds == 0 { return .distantPast }
        return min(now + TimeInterval(seconds), .distantFuture)
    }
}
