#if os(Linux)
    import Foundation

    /// Asks the kernel what this machine can reach, which sends nothing.
    enum Routing {
        /// Whether any interface but the loopback has an address and a link. True if that cannot be learnt.
        static var hasNetwork: Bool {
            var list: UnsafeMutablePointer<ifaddrs>?
            guard getifaddrs(&list) == 0 else { return true }
            defer { freeifaddrs(list) }
            guard let first = list?.pointee else { return false }
            return sequence(first: first) { $0.ifa_next?.pointee }.contains { interface in
                let family = Int32(interface.ifa_addr?.pointee.sa_family ?? 0)
                let flags = Int(interface.ifa_flags) & (IFF_RUNNING | IFF_LOOPBACK)
                return flags == IFF_RUNNING && (family == AF_INET || family == AF_INET6)
            }
        }

        /// False if that cannot be learnt.
        static func lacksRoute(to address: IPAddress) -> Bool {
            var hints = addrinfo()
            hints.ai_flags = AI_NUMERICHOST
            var found: UnsafeMutablePointer<addrinfo>?
            guard getaddrinfo(address.text, String(address.port), &hints, &found) == 0, let peer = found?.pointee else {
                return false
            }
            defer { freeaddrinfo(found) }
            // To connect a datagram socket is only to look its route up.
            let probe = socket(peer.ai_family, Int32(SOCK_DGRAM.rawValue | SOCK_CLOEXEC.rawValue), 0)
            guard probe >= 0 else { return errno == EAFNOSUPPORT }
            defer { close(probe) }
            return connect(probe, peer.ai_addr, peer.ai_addrlen) != 0
                && [ENETUNREACH, EHOSTUNREACH, EADDRNOTAVAIL].contains(errno)
        }
    }
#endif
