protocol BacklogWaiter: AnyObject, Sendable {
    /// Lets the request go on. It must call `didWake` when it runs.
    func admit()
}

/// Holds requests back from the pipeline while thousands ahead of them wait for one transport and host.
///
/// A request in the pipeline takes over ten kilobytes of async frames, and one that waits here needs none.
final class Backlog: Sendable {
    typealias Place = WaitingLine<any BacklogWaiter>.Place
    private typealias Waiter = any BacklogWaiter

    private struct State {
        var gate: HostGate<Waiter>
        /// For each origin, the requests that are in the transport, or admitted and about to run.
        var active: [String: Int] = [:]
        var watchedOrigins: Set<String> = []

        mutating func count(_ change: Int, at origin: String) {
            let count: Int = active[origin, default: 0] + change
            active[origin] = count == 0 ? nil : count
        }

        mutating func admitAll(to origin: String) -> [Waiter] {
            var admitted: [Waiter] = []
            while let waiter = gate.admit(to: origin) { admitted.append(waiter) }
            if !admitted.isEmpty { count(admitted.count, at: origin) }
            return admitted
        }
    }

    private static let leastLimit = 1024
    private static let checkInterval: Duration = .milliseconds(50)

    let cause: WaitNote.Cause
    /// How many requests to one host the transport can run at once.
    private let capacity: Int
    private let state: Locked<State>

    init(connections: Int, cause: WaitNote.Cause) {
        self.cause = cause
        capacity = max(min(connections, ConnectionLimit.greatest), ConnectionLimit.streams)
        state = Locked(State(gate: HostGate(limit: max(2 * capacity, Self.leastLimit))))
    }

    /// Returns true if the request may go on at once. Every request that goes on must `leave`.
    func tryToEnter(_ origin: String) -> Bool { state.withLock { $0.gate.tryToEnter(origin) } }

    /// Queues a request, and returns its place; nil if it has been admitted at once.
    func enqueue(_ waiter: any BacklogWaiter, for origin: String) -> Place? {
        var isFirst = false
        let place: Place? = state.withLock { state in
            guard let place = state.gate.enter(waiter, for: origin) else {
                state.count(1, at: origin)
                return nil
            }
            isFirst = state.watchedOrigins.insert(origin).inserted
            return place
        }
        if place == nil { waiter.admit() }
        if isFirst { watch(origin) }
        return place
    }

    /// Takes a request out of the queue. Returns false if it has been admitted.
    func withdraw(_ place: Place) -> Bool { state.withLock { _ in place.leave() } != nil }

    func didWake(at origin: String) { state.withLock { $0.count(-1, at: origin) } }

    func leave(_ origin: String) {
        let admitted: [Waiter] = state.withLock { state in
            state.gate.release(origin)
            return state.admitAll(to: origin)
        }
        for waiter in admitted { waiter.admit() }
    }

    func exchangeBegan(at origin: String) { state.withLock { $0.count(1, at: origin) } }

    func exchangeEnded(at origin: String) { state.withLock { $0.count(-1, at: origin) } }

    /// The admitted requests may all be waiting in middleware, even for one that is queued here. So while the transport
    /// has room, more are let in.
    private func watch(_ origin: String) {
        Alarm(at: .now + Self.checkInterval) { [self] in
            var admitted: [Waiter] = []
            let isWatched = state.withLock { state in
                if state.active[origin, default: 0] < capacity {
                    admitted = state.gate.admitBeyondLimit(state.gate.limit, to: origin)
                    state.count(admitted.count, at: origin)
                }
                if !state.gate.hasQueue(at: origin) { state.watchedOrigins.remove(origin) }
                return state.watchedOrigins.contains(origin)
            }
            for waiter in admitted { waiter.admit() }
            if isWatched { watch(origin) }
        }
    }
}
