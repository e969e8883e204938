/// Has tasks take turns: up to a limit at once for each key, and the rest in the order in which they came.
package struct AsyncQueue: Sendable {
    private let gate = Locked(KeyedLimiter<Promise<Void>>(limit: 1))

    package init() {}

    /// Whether no task has a turn or waits for one.
    package func isIdle(_ key: String) -> Bool { gate.withLock { $0.isIdle(key) } }

    /// Waits for a turn, which must be given back with `leave`. A task that is cancelled while it waits gets `error`.
    package nonisolated(nonsending) func enter(_ key: String = "", limit: Int = 1, orIfCancelled error: any Error)
        async throws
    {
        let queued: (turn: Promise<Void>, place: LinkedQueue<Promise<Void>>.Node)? = gate.withLock { gate in
            gate.limit = limit
            if gate.tryToEnter(key) { return nil }
            let turn = Promise<Void>()
            return gate.enter(turn, for: key).map { (turn, $0) }
        }
        guard let (turn, place) = queued else { return }
        // A task that has left the queue has its turn already, and must give it back.
        try await turn.value { gate.withLock { _ in place.leave() }?.settle(.failure(error)) }
    }

    package func leave(_ key: String = "") {
        var next: Promise<Void>? = gate.withLock { gate in
            gate.release(key)
            return gate.admit(to: key)
        }
        while let turn = next {
            turn.settle(.success(()))
            next = gate.withLock { $0.admit(to: key) }
        }
    }
}
