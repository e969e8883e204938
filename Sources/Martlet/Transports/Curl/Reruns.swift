#if os(Linux)
    /// The HTTP/2 connections that libcurl must run again although no socket event will say so.
    ///
    /// It reads responses for all of a connection's streams at once, and can leave some unhandled when the transfer
    /// that read them ends or pauses. Times are an `AttentiveClock`'s.
    struct Reruns {
        private static let sweepDelay: Duration = .milliseconds(100)

        private var sockets: Set<Int32> = []
        private var active: Set<CurlConnection> = []
        private(set) var nextSweep: Duration?

        var isDueNow: Bool { !sockets.isEmpty }

        /// Asks for a run in the next turn.
        mutating func request(for connection: CurlConnection) { sockets.formUnion(connection.sockets) }

        mutating func nextSocket() -> Int32? { sockets.popFirst() }

        /// A connection that has been active is run once more a little later, which bounds any other stall.
        mutating func noteActivity(on connection: CurlConnection, clock: AttentiveClock) {
            guard connection.kind == .http2, connection.users > 0 else { return }
            scheduleSweep(clock: clock)
            active.insert(connection)
        }

        mutating func scheduleSweep(clock: AttentiveClock) { nextSweep = nextSweep ?? clock.now + Self.sweepDelay }

        mutating func forget(_ connection: CurlConnection) { active.remove(connection) }

        /// Requests a run for each connection that has been active, and returns them; nil if it is not yet time.
        mutating func sweep(now: Duration) -> Set<CurlConnection>? {
            guard let due = nextSweep, due <= now else { return nil }
            let swept: Set<CurlConnection> = active
            for connection in swept { request(for: connection) }
            active = []
            nextSweep = nil
            return swept
        }
    }
#endif
