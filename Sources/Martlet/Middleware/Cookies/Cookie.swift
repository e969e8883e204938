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
        /// Whether it goes over https only.
        public let isSecure: Bool
        /// Whether it goes to ``domain`` alone, and not to its subdomains.
        public let isHostOnly: Bool

        /// The name and scope, without the value.
        public var description: String { "\(name)=\(Redaction.mask) for \(domain)\(path)" }
    }
}

extension CookieJar.Cookie {
    /// Second-level names that many countries sell domains under. It stands in for the Public Suffix List.
    private static let sharedLabels: Set<String> = [
        "ac", "co", "com", "edu", "go", "gob", "gov", "ltd", "me", "mil", "ne", "net", "or", "org", "plc",
    ]

    /// Parses `Set-Cookie` by RFC 6265 §5.2 and §5.3; nil for one that must be ignored.
    init?(setCookie text: String, from address: Address, now: Date) {
        let pieces: [(head: String, tail: String?)] = text.pieces(separatedBy: ";").map { $0.cut(at: "=") }
        guard let name = pieces.first?.head.trimmed, let value = pieces.first?.tail?.trimmed else { return nil }
        var (expires, maxAge): (Date?, Date?) = (nil, nil)
        var (domain, path): (String, String?) = ("", nil)
        var isSecure: Bool = false
        for (attribute, written) in pieces.dropFirst() {
            let argument: String = written?.trimmed ?? ""
            switch attribute.trimmed.lowercased() {
            case "expires": expires = Date(cookieDate: argument) ?? expires
            case "max-age":
                let isNegative: Bool = argument.begins(with: "-")
                guard let seconds = String(utf8: argument.utf8.dropFirst(isNegative ? 1 : 0)).wholeNumber else {
                    continue
                }
                maxAge = isNegative || seconds == 0 ? .distantPast : min(now + TimeInterval(seconds), .distantFuture)
            case "domain" where !argument.isEmpty:
                domain = String(utf8: argument.utf8.dropFirst(argument.begins(with: ".") ? 1 : 0).map(\.lowercased))
            case "path": path = argument.begins(with: "/") && argument.utf8.count <= 1024 ? argument : nil
            case "secure": isSecure = true
            default: break
            }
        }
        if Self.isPublicSuffix(domain), domain == address.host { domain = "" }
        guard domain.isEmpty || !Self.isPublicSuffix(domain) && Self.domains(of: address.host).contains(domain) else {
            return nil
        }
        let directory: String = address.path.pieces(separatedBy: "/").dropLast().joined(separator: "/")
        self.init(
            name: name, value: value, domain: domain.isEmpty ? address.host : domain,
            path: path ?? (directory.isEmpty ? "/" : directory),
            expires: maxAge ?? expires, isSecure: isSecure, isHostOnly: domain.isEmpty)
        // A prefix is the server's promise about how the cookie was set.
        let isSecurelySet: Bool = isSecure && address.scheme == "https"
        guard isWellFormed, !name.lowercased().begins(with: "__secure-") || isSecurelySet,
            !name.lowercased().begins(with: "__host-") || isSecurelySet && isHostOnly && path == "/"
        else { return nil }
    }

    var isWellFormed: Bool {
        !name.isEmpty && name.utf8.count + value.utf8.count <= 4096
            && !(name + value).utf8.contains { $0.isControl && $0 != 0x09 || $0 == UInt8(ascii: ";") }
    }

    func isExpired(at now: Date) -> Bool { expires.map { $0 <= now } == true }

    /// §5.4, for a cookie whose domain is among the host's.
    func goes(to address: Address) -> Bool {
        let target: String = address.path.isEmpty ? "/" : address.path
        let next: UInt8? = target.utf8.dropFirst(path.utf8.count).first
        return (!isHostOnly || domain == address.host) && (!isSecure || address.scheme == "https")
            && target.begins(with: path)
            && (next == nil || next == UInt8(ascii: "/") || path.utf8.last == UInt8(ascii: "/"))
    }

    /// The host and each domain above it (§5.1.3). An IP address has none above it.
    static func domains(of host: String) -> [String] {
        let labels: [String] = host.pieces(separatedBy: ".")
        guard !host.begins(with: "["), labels.last?.wholeNumber == nil else { return [host] }
        return labels.indices.map { labels[$0...].joined(separator: ".") }
    }

    private static func isPublicSuffix(_ domain: String) -> Bool {
        let labels: [String] = domain.pieces(separatedBy: ".").filter { !$0.isEmpty }
        return labels.count <= 1 || labels.count == 2 && labels[1].utf8.count == 2 && sharedLabels.contains(labels[0])
    }
}
