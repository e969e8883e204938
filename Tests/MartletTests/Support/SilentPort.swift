#if os(Linux)
    import Foundation

    /// A listener that never answers. If its queue is full, the kernel does not even accept a connection.
    final class SilentPort {
        private let sockets: [Int32]

        init?(_ host: String, _ port: Int, isFull: Bool = true) {
            var hints = addrinfo()
            hints.ai_protocol = Int32(IPPROTO_TCP)
            var found: UnsafeMutablePointer<addrinfo>?
            guard getaddrinfo(host, "\(port)", &hints, &found) == 0, let address = found?.pointee else { return nil }
            defer { freeaddrinfo(found) }
            // Another test's child process would otherwise keep the port.
            let type = address.ai_socktype | Int32(SOCK_CLOEXEC.rawValue)
            let listener = socket(address.ai_family, type, address.ai_protocol)
            let filler = socket(address.ai_family, type, address.ai_protocol)
            sockets = [listener, filler]
            guard bind(listener, address.ai_addr, address.ai_addrlen) == 0, listen(listener, isFull ? 0 : 64) == 0,
                connect(filler, address.ai_addr, address.ai_addrlen) == 0
            else { return nil }
        }

        func makeRoom() { listen(sockets[0], 64) }

        deinit { for socket in sockets { close(socket) } }
    }
#endif
