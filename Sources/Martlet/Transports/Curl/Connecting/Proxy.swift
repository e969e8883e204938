#if os(Linux)
    import Foundation

    /// The proxy for one connection. libcurl connects through it, but does not report which proxy it chose, so the
    /// choice is made here.
    struct Proxy: Sendable {
        let url: String
        private let scheme: String

        /// A URL with no scheme is an HTTP proxy's.
        init(url text: String) {
            url = text.contains("://") ? text : "http://" + text
            scheme = Address.scheme(of: url) ?? ""
        }

        /// The proxy that the environment variables name for an origin, by the rules of the `curl` command.
        init?(forOrigin origin: String) {
            guard let address = try? Address(origin) else { return nil }
            // HTTP_PROXY is not read, because a CGI program gets a request's Proxy header under that name.
            let own = address.scheme == "https" ? ["https_proxy", "HTTPS_PROXY"] : ["http_proxy"]
            guard let url = environmentValue(own + ["all_proxy", "ALL_PROXY"]) else { return nil }
            let exceptions = environmentValue(["no_proxy", "NO_PROXY"]) ?? ""
            let patterns: [Substring] = exceptions.lowercased().split { $0 == "," || $0.isWhitespace }
            guard exceptions != "*", !patterns.contains(where: { Self.host(address.host, matches: String($0)) }) else {
                return nil
            }
            self.init(url: url)
        }

        var usesTLS: Bool { scheme == "https" }

        /// Where it listens, with libcurl's default ports; nil if its URL cannot be read.
        var endpoint: (host: String, port: Int)? {
            // Cut at the last "@", so that no part of a badly escaped password is taken for the host.
            let rest =
                url.contains("@")
                ? url.pieces(separatedBy: "@").last : url.cut(at: "/").tail.map { String($0.dropFirst()) }
            guard let parts = URLComponents(string: "proxy://" + (rest ?? "")), let host = parts.host, !host.isEmpty
            else { return nil }
            return (host, parts.port ?? (usesTLS ? 443 : 1080))
        }

        /// For messages, without its credentials.
        var name: String { "the proxy" + (endpoint.map { " \($0.host.printable):\($0.port)" } ?? "") }

        /// What a plain http request needs in order to go through this proxy; nil for SOCKS, which only relays bytes.
        var forwarding: ForwardProxy? {
            scheme == "http" || usesTLS ? ForwardProxy(authorization: (try? Address(url))?.authorization) : nil
        }

        /// A name matches itself and its subdomains. An address matches itself, or a range such as 10.0.0.0/8.
        private static func host(_ host: String, matches pattern: String) -> Bool {
            guard let address = IPAddress.bytes(of: host.trimmingCharacters(in: ["[", "]"]).cut(at: "%").head) else {
                let domain: String = pattern.trimmingCharacters(in: ["."])
                return !domain.isEmpty && ("." + host.trimmingCharacters(in: ["."])).hasSuffix("." + domain)
            }
            let (start, length) = pattern.cut(at: "/")
            guard let network = IPAddress.bytes(of: start), network.count == address.count,
                let bits = length == nil ? Int64(8 * address.count) : length?.wholeNumber, bits <= 8 * address.count
            else { return false }
            return (0..<Int(bits)).allSatisfy { (address[$0 / 8] ^ network[$0 / 8]) & (0x80 >> ($0 % 8)) == 0 }
        }
    }

    /// The first of these variables that is set and not empty.
    func environmentValue(_ names: [String]) -> String? {
        names.lazy.compactMap { getenv($0).map { String(cString: $0) } }.first { !$0.isEmpty }
    }
#endif
