#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// An IP address and a port that libcurl connects to.
    struct IPAddress: Hashable {
        let text: String
        let port: Int

        /// Nil for a Unix socket.
        init?(_ kind: UnsafePointer<martlet_socket_kind>?) {
            var buffer = [UInt8](repeating: 0, count: Int(NI_MAXHOST))
            port = Int(martlet_socket_address(kind, &buffer, Int(NI_MAXHOST)))
            guard port >= 0 else { return nil }
            text = String(utf8: buffer.prefix { $0 != 0 })
        }

        var withPort: String { "\(text) port \(port)" }

        /// Nil unless the text is an IPv4 or an IPv6 address.
        static func bytes(of text: String) -> [UInt8]? {
            guard !text.utf8.contains(0) else { return nil }
            var bytes = [UInt8](repeating: 0, count: 16)
            if inet_pton(AF_INET, text, &bytes) == 1 { return Array(bytes[..<4]) }
            return inet_pton(AF_INET6, text, &bytes) == 1 ? bytes : nil
        }
    }
#endif
