import Martlet

/// A blocking TCP socket on the loopback interface. Foundation has no server sockets.
final class Socket: Sendable {
    private static let backlog: Int32 = 1024
    private static let readSize = 64 * 1024
    /// Keeps a wait within the 32 bits that `poll` takes.
    private static let maxPollMilliseconds = 2e9

    private let descriptor: Int32

    private init(_ descriptor: Int32) {
        self.descriptor = descriptor
        _ = fcntl(descriptor, F_SETFD, FD_CLOEXEC)
        set(Int32(IPPROTO_TCP), TCP_NODELAY, Int32(1))
        #if canImport(Darwin)
            set(SOL_SOCKET, SO_NOSIGPIPE, Int32(1))
        #endif
    }

    deinit { close(descriptor) }

    /// Listens on a free port.
    static func listening(ipv6: Bool) throws -> (socket: Socket, port: Int) {
        var hints = addrinfo()
        hints.ai_flags = AI_NUMERICHOST
        hints.ai_protocol = Int32(IPPROTO_TCP)
        var found: UnsafeMutablePointer<addrinfo>?
        let loopback = ipv6 ? "::1" : "127.0.0.1"
        guard getaddrinfo(loopback, "0", &hints, &found) == 0, var address = found?.pointee else {
            throw ServiceError(.connection, "The test server found no loopback address")
        }
        defer { freeaddrinfo(found) }
        let descriptor = socket(address.ai_family, address.ai_socktype, address.ai_protocol)
        guard descriptor >= 0, bind(descriptor, address.ai_addr, address.ai_addrlen) == 0,
            listen(descriptor, backlog) == 0,
            getsockname(descriptor, address.ai_addr, &address.ai_addrlen) == 0
        else {
            let cause = String(cString: strerror(errno))
            close(descriptor)
            throw ServiceError(.connection, "The test server cannot listen: \(cause)")
        }
        // Both families keep the port, big-endian, in the first two bytes of the address's data.
        let high = UInt8(truncatingIfNeeded: address.ai_addr.pointee.sa_data.0)
        let low = UInt8(truncatingIfNeeded: address.ai_addr.pointee.sa_data.1)
        return (Socket(descriptor), Int(high) << 8 | Int(low))
    }

    /// The next connection, if one comes within the time.
    func nextConnection(within time: Duration) -> Socket? {
        guard isReadable(within: time) else { return nil }
        let accepted = accept(descriptor, nil, nil)
        return accepted >= 0 ? Socket(accepted) : nil
    }

    /// Some bytes; none once the peer has closed.
    func read() -> [UInt8] {
        [UInt8](unsafeUninitializedCapacity: Self.readSize) { buffer, count in
            repeat { count = recv(descriptor, buffer.baseAddress, buffer.count, 0) } while count < 0 && errno == EINTR
            count = max(count, 0)
        }
    }

    /// Returns false once the peer has gone.
    func write(_ data: Data) -> Bool {
        #if canImport(Darwin)
            let flags: Int32 = 0
        #else
            let flags = Int32(MSG_NOSIGNAL)
        #endif
        var rest = data
        while !rest.isEmpty {
            let sent = rest.withUnsafeBytes { send(descriptor, $0.baseAddress, $0.count, flags) }
            guard sent > 0 || errno == EINTR else { return false }
            rest = rest.dropFirst(max(sent, 0))
        }
        return true
    }

    /// Waits, and returns false early if the peer closes: a client sends nothing else while it awaits a response.
    func pause(for time: Duration) -> Bool { time <= .zero || !isReadable(within: time) }

    /// Makes closing the socket send a TCP reset.
    func resetOnClose() { set(SOL_SOCKET, SO_LINGER, linger(l_onoff: 1, l_linger: 0)) }

    /// Ends the connection, and wakes the thread that is blocked on it.
    func shutDown() { shutdown(descriptor, Int32(SHUT_RDWR)) }

    private func isReadable(within time: Duration) -> Bool {
        var entry = pollfd(fd: descriptor, events: Int16(POLLIN), revents: 0)
        let milliseconds = Int32(min((time.clamped.timeInterval * 1000).rounded(.up), Self.maxPollMilliseconds))
        while true {
            let ready = poll(&entry, 1, milliseconds)
            if ready >= 0 || errno != EINTR { return ready > 0 }
        }
    }

    private func set<Value>(_ level: Int32, _ name: Int32, _ value: Value) {
        _ = withUnsafeBytes(of: value) { setsockopt(descriptor, level, name, $0.baseAddress, socklen_t($0.count)) }
    }
}
