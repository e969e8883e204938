/// Holds requests back from the pipeline while thousands ahead of them wait for one transport and host.
///
/// A request in the pipeline takes over ten kilobytes of async frames, and one that waits here about one.
final class Backlog: Sendable {
    /// Is resumed with true when its request may go on.
    typealias Waiter = UnsafeContinuation<Bool, Never>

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

    private static let leastLimit: Int = 1024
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

    /// Queues a request, which must call `didWake` if it is admitted. Returns a function that takes it out again.
    func enqueue(_ waiter: Waiter, for origin: String) -> (@Sendable () -> Void)? {
        var isFirst: Bool = false
        let place: HostGate<Waiter>.Place? = state.withLock { state in
            let place: HostGate<Waiter>.Place? = state.gate.enter(waiter, for: origin)
            if place == nil {
                state.count(1, at: origin)
            } else {
                isFirst = state.watchedOrigins.insert(origin).inserted
            }
            return place
        }
        guard let place else {
            waiter.resume(returning: true)
            return nil
        }
        if isFirst { watch(origin) }
        return { [state] in state.withLock { _ in place.leave() }?.resume(returning: false) }
    }

    func didWake(at origin: String) { state.withLock { $0.count(-1, at: origin) } }

    func leave(_ origin: String) {
        let admitted: [Waiter] = state.withLock { state in
            state.gate.release(origin)
            return state.admitAll(to: origin)
        }
        for waiter in admitted { waiter.resume(returning: true) }
    }

    func exchangeBegan(at origin: String) { state.withLock { $0.count(1, at: origin) } }

    func exchangeEnded(at origin: String) { state.withLock { $0.count(-1, at: origin) } }

    /// The admitted requests may all be waiting in middleware, even for one that is queued here. So while the transport
    /// has room, more are let in.
    private func watch(_ origin: String) {
        Alarm(at: .now + Self.checkInterval) { [self] in
            var admitted: [Waiter] = []
            let isWatched: Bool = state.withLock { state in
                if state.active[origin, default: 0] < capacity {
                    admitted = state.gate.admitBeyondLimit(state.gate.limit, to: origin)
                    state.count(admitted.count, at: origin)
                }
                if !state.gate.hasQueue(at: origin) { state.watchedOrigins.remove(origin) }
                return state.watchedOrigins.contains(origin)
            }
            for waiter in admitted { waiter.resume(returning: true) }
            if isWatched { watch(origin) }
        }
    }
}
