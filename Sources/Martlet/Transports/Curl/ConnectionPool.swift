#if os(Linux)
    /// Chooses a connection for each transfer, and decides which to keep. Times are an `AttentiveClock`'s.
    ///
    /// Buffered requests and downloads share HTTP/2 connections. A stream gets one to itself where the limits allow,
    /// because libcurl reads on for a paused stream, up to hundreds of megabytes, while another on its connection runs.
    final class ConnectionPool {
        enum Placement {
            case connection(CurlConnection)
            /// A new connection to the host may soon be able to carry this transfer too.
            case afterHandshake
            case hostIsFull
            case outOfDescriptors
        }

        private final class Host {
            /// Whether a new connection is worth waiting for. Over TLS it is, until one fails or speaks HTTP/1.1.
            var mayMultiplex: Bool = true
            /// Every connection that is not retired.
            var usable: Set<CurlConnection> = []
            /// The busy ones that other requests may join.
            var shared: [CurlConnection] = []
            /// How many of the usable ones were given to open streams.
            var streaming: Int = 0
            /// The most recently used is last.
            var idle: [CurlConnection] = []
        }

        /// libcurl would not reuse a connection that has been idle for longer.
        private static let idleLifetime: Duration = .seconds(118)
        private static let idleLimit: Int = 256
        private static let shortageLifetime: Duration = .seconds(1)

        private let settings: CurlSettings
        private var hosts: [String: Host] = [:]
        /// The idle connections of every host, oldest first.
        private let idle = WaitingLine<CurlConnection>()
        /// Connections in use, apart from those of open streams, which cannot be waited for.
        private var busyCount: Int = 0
        private var streamingCount: Int = 0
        /// Running uploads that hold a file open.
        private var fileCount: Int = 0
        private var descriptorShare: Int = Descriptors.share
        /// For a while after the descriptors ran out, no more connections are busy than were then.
        private var shortage: (busyLimit: Int, until: Duration)?

        init(settings: CurlSettings) { self.settings = settings }

        deinit { for origin in hosts.keys { retireAll(of: origin) } }

        var nextExpiry: Duration? {
            let oldest: Duration? = idle.first?.idle.map { $0.since + Self.idleLifetime }
            return earlier(oldest, shortage?.until)
        }

        /// A connection that is returned must be given to `release` later.
        func place(_ transfer: CurlTransfer, now: Duration) throws -> Placement {
            if transfer.readsFile, !hasDescriptorToSpare { return .outOfDescriptors }
            let host: Host = hosts[transfer.origin] ?? Host()
            if transfer.sharesConnection, host.mayMultiplex, !host.shared.isEmpty {
                if let connection = host.shared.first(where: { $0.accepts(transfer, now: now) }) {
                    return join(connection, transfer)
                }
                if host.shared.contains(where: \.hasRoom), !host.shared.contains(where: { $0.isSlowToAnswer(now: now) })
                {
                    return .afterHandshake
                }
            }
            if let connection = host.idle.last {
                if !transfer.needsNewConnection { return begin(connection, transfer, at: host) }
                if isAtLimit(host) { retire(connection) }
            }

            descriptorShare = Descriptors.share
            // A stream that is about to leave the count must not be made to share on its account.
            let isFull: Bool = isAtLimit(host) && (settings.countsOpenStreams || !transfer.request.isOpenEnded)
            let mayOpen: Bool = !isFull && hasDescriptorToSpare
            let isCrowded: Bool = transfer.request.isOpenEnded && busyCount + streamingCount >= 2 * descriptorShare
            if !mayOpen || isCrowded, !transfer.needsNewConnection {
                let willing: [CurlConnection] = host.usable.filter { $0.accepts(transfer, now: now) }
                if let connection = willing.min(by: { $0.users < $1.users }) { return join(connection, transfer) }
            }
            guard mayOpen else { return isFull ? .hostIsFull : .outOfDescriptors }
            return try open(for: transfer, at: host)
        }

        /// Takes back a connection from a transfer that has left it.
        func release(_ connection: CurlConnection, from transfer: CurlTransfer, now: Duration) {
            if transfer.readsFile { fileCount -= 1 }
            connection.users -= 1
            connection.isExclusive = false
            if !connection.isOpen { retire(connection) }
            guard connection.users == 0 else { return }
            if connection.isStreaming { streamingCount -= 1 } else { busyCount -= 1 }
            guard !connection.isRetired, let host = hosts[connection.origin] else { return }
            if connection.isStreaming { host.streaming -= 1 }
            connection.isStreaming = false
            host.shared.removeAll { $0 === connection }
            host.idle.append(connection)
            connection.idle = (idle.append(connection), now)
            if host.idle.count > settings.connections { retire(host.idle[0]) }
            trimIdle()
        }

        /// Acts on what a connection has learnt of its server.
        func review(_ connection: CurlConnection) {
            guard connection.lastAcceptedStream == nil else { return retire(connection) }
            guard connection.kind != .unknown, let host = hosts[connection.origin] else { return }
            if host.shared.contains(connection) || connection.kind == .http2 {
                host.mayMultiplex = connection.kind == .http2
            }
            if connection.kind == .http1 { host.shared.removeAll { $0 === connection } }
        }

        /// Lets each waiting request try by itself, so that they do not fail one handshake after another.
        func noteFailedHandshake(with origin: String) { hosts[origin]?.mayMultiplex = false }

        func noteOpenStream(on connection: CurlConnection) {
            guard !connection.isStreaming else { return }
            connection.isStreaming = true
            busyCount -= 1
            streamingCount += 1
            if !connection.isRetired { hosts[connection.origin]?.streaming += 1 }
        }

        /// Makes room after the descriptors ran out. Returns false if there is nothing to close or to wait for.
        func noteShortage(now: Duration) -> Bool {
            let canRecover: Bool = !idle.isEmpty || busyCount > 0
            shortage = (max(busyCount + idle.count, 1), now + Self.shortageLifetime)
            while let connection = idle.first { retire(connection) }
            return canRecover
        }

        /// Gives a connection no more transfers. It closes once those that it has are over.
        func retire(_ connection: CurlConnection) {
            guard !connection.isRetired, let host = hosts[connection.origin] else { return }
            connection.isRetired = true
            host.usable.remove(connection)
            if connection.isStreaming { host.streaming -= 1 }
            host.shared.removeAll { $0 === connection }
            if connection.idle.taken()?.place.leave() != nil { host.idle.removeAll { $0 === connection } }
        }

        func retireAll(of origin: String) {
            for connection in hosts[origin]?.usable ?? [] { retire(connection) }
        }

        /// Forgets a host that has no connections.
        func tidy(_ origin: String) {
            if hosts[origin]?.usable.isEmpty == true { hosts[origin] = nil }
        }

        func expire(now: Duration) {
            if let until = shortage?.until, until <= now { shortage = nil }
            while let oldest = idle.first, let since = oldest.idle?.since, since + Self.idleLifetime <= now {
                close(idle: oldest)
            }
        }

        func close(idle connection: CurlConnection) {
            retire(connection)
            tidy(connection.origin)
        }

        private var hasDescriptorToSpare: Bool {
            let limit: Int = shortage?.busyLimit ?? max(2 * descriptorShare, settings.connections)
            return busyCount + fileCount < limit
        }

        private func isAtLimit(_ host: Host) -> Bool {
            host.usable.count - (settings.countsOpenStreams ? 0 : host.streaming) >= settings.connections
        }

        private func open(for transfer: CurlTransfer, at host: Host) throws -> Placement {
            let mayBeHTTP2: Bool = transfer.isSecure && !transfer.needsHTTP1
            let connection = try CurlConnection(origin: transfer.origin, kind: mayBeHTTP2 ? .unknown : .http1)
            hosts[transfer.origin] = host
            host.usable.insert(connection)
            defer { trimIdle() }
            return begin(connection, transfer, at: host)
        }

        /// Gives a transfer a connection that is new, or the host's last idle one.
        private func begin(_ connection: CurlConnection, _ transfer: CurlTransfer, at host: Host) -> Placement {
            if connection.idle.taken()?.place.leave() != nil { host.idle.removeLast() }
            if transfer.sharesConnection, connection.kind != .http1 { host.shared.append(connection) }
            busyCount += 1
            return join(connection, transfer)
        }

        private func join(_ connection: CurlConnection, _ transfer: CurlTransfer) -> Placement {
            if transfer.readsFile { fileCount += 1 }
            connection.users += 1
            connection.isExclusive = transfer.mustBeAlone
            return .connection(connection)
        }

        /// Idle connections take only what the busy ones leave of one share of the descriptors.
        private func trimIdle() {
            let room: Int = min(max(descriptorShare - busyCount, 1), max(Self.idleLimit, settings.connections))
            while idle.count > room, let oldest = idle.first { close(idle: oldest) }
        }
    }
#endif
