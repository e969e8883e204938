import Foundation

/// An http or https URL in parts, escaped and normalised.
///
/// Foundation's `URL` is not used here: it double-escapes every `%` in a component that has one illegal character, and
/// its setters trap.
struct Address: Sendable {
    /// The longest name that DNS allows, with its final dot.
    private static let maxHostLength = 254
    /// An international name of this many bytes is refused without being converted.
    private static let internationalHostLimit = 1024

    private(set) var scheme = ""
    private(set) var host = ""
    /// Nil for the scheme's default port.
    private(set) var port: UInt16?
    private(set) var origin = ""
    /// `user:password`, which becomes a header and never stays in the URL.
    var userInfo: String?
    var path = ""
    var query: String?
    var fragment: String?

    init(_ text: String) throws {
        let text = text.trimmed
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
        origin = port.map { "\(scheme)://\(host):\($0)" } ?? scheme + "://" + host
        try setPathQueryAndFragment(String(utf8: rest.utf8[authority.endIndex...]))
    }

    var authorization: String? {
        guard let (user, password) = userInfo?.cut(at: ":") else { return nil }
        return "Basic " + Data((user + ":" + (password ?? "")).percentDecodedBytes).base64EncodedString()
    }

    func text(withUserInfo: Bool = false) -> String {
        var text = String()
        text.reserveCapacity(origin.utf8.count + path.utf8.count + (query?.utf8.count ?? 0) + 1)
        text += origin
        text += path
        if withUserInfo, let userInfo { text = "\(scheme)://\(userInfo)@" + text.dropFirst("\(scheme)://".count) }
        if let query { text += "?" + query }
        if let fragment { text += "#" + fragment }
        return text
    }

    func url() throws -> URL {
        guard let url = URL(string: text()) else { throw ServiceError.invalid("The URL is not valid") }
        return url
    }

    /// The target of a `Location` or a link (RFC 3986 §5.2). Any user and password in the reference are dropped.
    func resolving(_ reference: String) throws -> Address {
        let reference = reference.trimmed
        var target = self
        if Self.scheme(of: reference) != nil {
            target = try Address(reference)
        } else if reference.begins(with: "//") {
            target = try Address(scheme + ":" + reference)
        } else {
            try target.setPathQueryAndFragment(reference)
            if target.path.isEmpty {
                target.path = path
                target.query = target.query ?? query
            } else if !target.path.begins(with: "/") {
                let directory = path.lastIndex(of: "/").map { String(path[...$0]) } ?? "/"
                target.path = directory + target.path
            }
        }
        target.userInfo = nil
        target.removeDotSegments()
        return target
    }

    var hasDotSegment: Bool {
        // In most paths no segment starts with a dot, plain or escaped, and they need not be cut into segments.
        let mayHaveDot = path.withBytes { bytes in
            func startsSegment(_ index: Int) -> Bool { index == 0 || bytes[index - 1] == UInt8(ascii: "/") }
            return bytes.indices.contains { bytes[$0].isOne(of: ".%") && startsSegment($0) }
        }
        return mayHaveDot && path.pieces(separatedBy: "/").contains { Self.dots(in: $0) > 0 }
    }

    /// A `ws` or `wss` URL as the `http` or `https` one that its handshake goes to. Any other text stays as it is.
    static func handshakeURL(_ text: String) -> String {
        let url = text.trimmed
        guard let scheme = scheme(of: url), scheme == "ws" || scheme == "wss" else { return text }
        return "http" + url.dropFirst("ws".count)
    }

    /// Whether data meant for `origin` may go to `target`: the same origin, or an upgrade from http to https on the
    /// same host and default ports.
    static func origin(_ origin: String, covers target: String) -> Bool {
        if origin == target { return true }
        let hasPort =
            origin.utf8.last?.isDigit == true && origin.pieces(separatedBy: ":").last?.wholeNumber != nil
        return origin.begins(with: "http:") && !hasPort && target == "https" + origin.dropFirst("http".count)
    }

    /// The lower-cased scheme, if the text starts with one.
    static func scheme(of text: String) -> String? {
        guard text.utf8.first?.isLetter == true else { return nil }
        let name: Substring.UTF8View = text.utf8.prefix { $0.isLetter || $0.isDigit || $0.isOne(of: "+-.") }
        return text.utf8[name.endIndex...].first == UInt8(ascii: ":") ? String(utf8: name).lowercased() : nil
    }

    /// 1 for ".", 2 for "..", plain or escaped, and otherwise 0.
    private static func dots(in segment: String) -> Int {
        guard segment.utf8.count <= "%2E%2E".utf8.count else { return 0 }
        let bytes = segment.percentDecodedBytes
        guard bytes.count <= 2, bytes.allSatisfy({ $0 == UInt8(ascii: ".") }) else { return 0 }
        return bytes.count
    }

    mutating func removeDotSegments() {
        guard hasDotSegment else { return }
        let segments: ArraySlice<String> = path.pieces(separatedBy: "/").dropFirst()
        var kept: [String] = []
        for segment in segments {
            let dots: Int = Self.dots(in: segment)
            if dots == 0 { kept.append(segment) }
            if dots == 2 { _ = kept.popLast() }
        }
        // A path that ends in a dot segment names a directory, so it gets a final slash.
        if Self.dots(in: segments.last ?? "") > 0 { kept.append("") }
        path = "/" + kept.joined(separator: "/")
    }

    private mutating func setPathQueryAndFragment(_ text: String) throws {
        let parts = text.cut(at: "#")
        (path, query) = try Self.split(parts.head)
        fragment = parts.tail?.escapingIllegalBytes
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
        // The colons of an IPv6 address stand inside brackets.
        if let colon = rest.lastIndex(of: UInt8(ascii: ":")), rest.last != UInt8(ascii: "]") {
            try setPort(String(utf8: rest[colon...].dropFirst()))
            rest = rest[..<colon]
        }
        host = try Self.normalHost(String(utf8: rest))
    }

    private mutating func setPort(_ digits: String) throws {
        guard !digits.isEmpty else { return }
        guard let number = digits.wholeNumber, (1...65535).contains(number) else {
            throw ServiceError.invalid("The URL's port is not a number from 1 to 65535")
        }
        let defaultPort: Int64 = scheme == "https" ? 443 : 80
        if number != defaultPort { port = UInt16(number) }
    }

    private static func normalHost(_ written: String) throws -> String {
        guard !written.isEmpty else { throw ServiceError.invalid("The URL has no host") }
        if let address = normalIPv6Host(written) { return address }
        var host = String(utf8: written.percentDecodedBytes)
        if isInternationalName(host) {
            host = URLComponents(string: "http://" + host)?.url?.host ?? ""  // Foundation knows IDNA.
        }
        guard (1...maxHostLength).contains(host.utf8.count), host.utf8.allSatisfy(\.isUnreserved) else {
            throw ServiceError.invalid("The URL's host is not a valid name or address")
        }
        return host.lowercased()
    }

    private static func isInternationalName(_ host: String) -> Bool {
        guard host.utf8.count < internationalHostLimit, !host.utf8.allSatisfy(\.isASCII) else { return false }
        return host.utf8.allSatisfy { !$0.isASCII || $0.isUnreserved }
    }

    /// Nil unless the host is a valid IPv6 address in brackets.
    private static func normalIPv6Host(_ written: String) -> String? {
        guard written.begins(with: "["), written.utf8.last == UInt8(ascii: "]") else { return nil }
        let (literal, zone) = String(utf8: written.utf8.dropFirst().dropLast()).cut(at: "%")
        var parsed = in6_addr()
        guard !literal.utf8.contains(where: \.isControl), inet_pton(AF_INET6, literal, &parsed) == 1 else { return nil }
        guard let zone else { return "[\(literal.lowercased())]" }
        guard zone.utf8.allSatisfy(\.isUnreserved) else { return nil }
        // In a URL, the "%" before a zone is itself escaped, as "%25".
        let separator = zone.begins(with: "25") ? "%" : "%25"
        return "[\(literal.lowercased())\(separator)\(zone)]"
    }
}
