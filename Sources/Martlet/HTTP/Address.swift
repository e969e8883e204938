import Foundation

/// An http or https URL in parts, escaped and normalised.
///
/// Foundation's `URL` escapes every `%` of a part again once one character there is illegal, and its setters trap.
struct Address: Sendable {
    private(set) var scheme: String = ""
    private(set) var host: String = ""
    /// Nil for the scheme's own.
    private(set) var port: UInt16?
    /// `user:password`, which becomes a header and never stays in the URL.
    var userInfo: String?
    var path: String = ""
    var query: String?
    var fragment: String?

    init(_ text: String) throws {
        let text: String = text.trimmed
        guard let scheme = Self.scheme(of: text), let rest = text.cut(at: ":").tail, rest.begins(with: "//") else {
            throw ServiceError.invalid(
                text.isEmpty ? "The URL is empty" : "The URL must start with http:// or https://")
        }
        guard scheme == "http" || scheme == "https" else {
            throw ServiceError.invalid("The URL's scheme is \(scheme.prefix(20)); only http and https can be used")
        }
        self.scheme = scheme
        let authority: Substring.UTF8View = rest.utf8.dropFirst(2).prefix { !$0.isOne(of: "/?#") }
        try setAuthority(String(utf8: authority))
        (path, query, fragment) = Self.split(String(utf8: rest.utf8[authority.endIndex...]))
    }

    var origin: String { port.map { "\(scheme)://\(host):\($0)" } ?? scheme + "://" + host }

    var authorization: String? {
        guard let (user, password) = userInfo?.cut(at: ":") else { return nil }
        return "Basic " + Data((user + ":" + (password ?? "")).percentDecodedBytes).base64EncodedString()
    }

    func text(withUserInfo: Bool = false) -> String {
        var text: String = origin + path
        if withUserInfo, let userInfo { text = "\(scheme)://\(userInfo)@" + text.dropFirst(scheme.count + 3) }
        if let query { text += "?" + query }
        if let fragment { text += "#" + fragment }
        return text
    }

    func url() throws -> URL {
        guard let url = URL(string: text()) else { throw ServiceError.invalid("The URL is not valid") }
        return url
    }

    /// The target of a `Location` or a link (RFC 3986 §5.2). Credentials are never taken from one.
    func resolving(_ reference: String) throws -> Address {
        let reference: String = reference.trimmed
        var target: Address = self
        if Self.scheme(of: reference) != nil {
            target = try Address(reference)
        } else if reference.begins(with: "//") {
            target = try Address(scheme + ":" + reference)
        } else {
            (target.path, target.query, target.fragment) = Self.split(reference)
            if target.path.isEmpty {
                (target.path, target.query) = (path, target.query ?? query)
            } else if !target.path.begins(with: "/") {
                target.path = (path.lastIndex(of: "/").map { String(path[...$0]) } ?? "/") + target.path
            }
        }
        target.userInfo = nil
        target.removeDotSegments()
        return target
    }

    var hasDotSegment: Bool {
        path.utf8.contains { $0 == UInt8(ascii: ".") || $0 == UInt8(ascii: "%") }
            && path.pieces(separatedBy: "/").contains { Self.dots(in: $0) > 0 }
    }

    /// The lower-cased scheme, if the text starts with one.
    static func scheme(of text: String) -> String? {
        guard text.utf8.first?.isLetter == true else { return nil }
        let name: Substring.UTF8View = text.utf8.prefix { $0.isLetter || $0.isDigit || $0.isOne(of: "+-.") }
        return text.utf8[name.endIndex...].first == UInt8(ascii: ":") ? String(utf8: name).lowercased() : nil
    }

    /// Cuts what follows the host into its parts, with illegal bytes escaped and valid escapes left alone.
    static func split(_ text: String) -> (path: String, query: String?, fragment: String?) {
        let (rest, fragment): (String, String?) = text.cut(at: "#")
        let (path, query): (String, String?) = rest.cut(at: "?")
        return (path.escapingIllegalBytes, query?.escapingIllegalBytes, fragment?.escapingIllegalBytes)
    }

    /// 1 for ".", 2 for "..", plain or escaped, and otherwise 0.
    private static func dots(in segment: String) -> Int {
        guard segment.utf8.count <= 6 else { return 0 }
        let bytes: [UInt8] = segment.percentDecodedBytes
        return bytes.count <= 2 && bytes.allSatisfy { $0 == UInt8(ascii: ".") } ? bytes.count : 0
    }

    private mutating func removeDotSegments() {
        guard hasDotSegment else { return }
        let segments: ArraySlice<String> = path.pieces(separatedBy: "/").dropFirst()
        var kept: [String] = []
        for segment in segments {
            if Self.dots(in: segment) == 2 { _ = kept.popLast() }
            if Self.dots(in: segment) == 0 { kept.append(segment) }
        }
        if Self.dots(in: segments.last ?? "") > 0 { kept.append("") }
        path = "/" + kept.joined(separator: "/")
    }

    private mutating func setAuthority(_ authority: String) throws {
        // Browsers end the host at a backslash, so such a URL names two different hosts.
        guard !authority.utf8.contains(UInt8(ascii: "\\")) else {
            throw ServiceError.invalid("The URL has a backslash before its path")
        }
        var rest: Substring.UTF8View = authority.utf8[...]
        if let at = rest.lastIndex(of: UInt8(ascii: "@")) {
            if at > rest.startIndex { userInfo = String(utf8: rest[..<at]) }
            rest = rest[at...].dropFirst()
        }
        if let colon = rest.lastIndex(of: UInt8(ascii: ":")), rest.last != UInt8(ascii: "]") {
            let digits = String(utf8: rest[colon...].dropFirst())
            if !digits.isEmpty {
                guard let number = digits.wholeNumber, (1...65535).contains(number) else {
                    throw ServiceError.invalid("The URL's port is not a number from 1 to 65535")
                }
                if number != (scheme == "https" ? 443 : 80) { port = UInt16(number) }
            }
            rest = rest[..<colon]
        }
        host = try Self.normalHost(String(utf8: rest))
    }

    private static func normalHost(_ written: String) throws -> String {
        guard !written.isEmpty else { throw ServiceError.invalid("The URL has no host") }
        if written.begins(with: "["), written.utf8.last == UInt8(ascii: "]") {
            let (literal, zone): (String, String?) = String(utf8: written.utf8.dropFirst().dropLast()).cut(at: "%")
            var parsed = in6_addr()
            if literal.utf8.allSatisfy({ !$0.isControl }), inet_pton(AF_INET6, literal, &parsed) == 1,
                zone?.utf8.allSatisfy(\.isUnreserved) != false
            {
                return "[" + literal.lowercased() + (zone.map { $0.begins(with: "25") ? "%\($0)" : "%25\($0)" } ?? "")
                    + "]"
            }
        }
        var host = String(utf8: written.percentDecodedBytes)
        if host.utf8.contains(where: { $0 >= 0x80 }), host.utf8.count < 1024,
            host.utf8.allSatisfy({ $0 >= 0x80 || $0.isUnreserved })
        {
            host = URLComponents(string: "http://" + host)?.url?.host ?? ""  // Foundation knows IDNA.
        }
        guard (1...254).contains(host.utf8.count), host.utf8.allSatisfy(\.isUnreserved) else {
            throw ServiceError.invalid("The URL's host is not a valid name or address")
        }
        return host.lowercased()
    }
}
