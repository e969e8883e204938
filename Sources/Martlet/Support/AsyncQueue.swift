/// Has tasks take turns: up to a limit at once for each key, and the rest in the order in which they came.
package struct AsyncQueue: Sendable {
    private let limiter = Locked(KeyedLimiter<Promise<Void>>(limit: 1))

    package init() {}

    /// Whether no task has a turn or waits for one.
    package func isIdle(_ key: String) -> Bool { limiter.withLock { $0.isIdle(key) } }

    /// Waits for a turn, which must be given back with `leave`. A task that is cancelled while it waits gets `error`.
    package nonisolated(nonsending) func enter(_ key: String = "", limit: Int = 1, orIfCancelled error: any Error)
        async throws
    {
        let queued: (turn: Promise<Void>, node: LinkedQueue<Promise<Void>>.Node)? = limiter.withLock { limiter in
            limiter.limit = limit
            if limiter.tryToEnter(key) { return nil }
            let turn = Promise<Void>()
            return limiter.enter(turn, for: key).map { (turn, $0) }
        }
        guard let (turn, node) = queued else { return }
        // A task that has left the queue has its turn already, and must give it back.
        try await turn.value { limiter.withLock { _ in node.remove() }?.settle(.failure(error)) }
    }

    package func leave(_ key: String = "") {
        var next: Promise<Void>? = limiter.withLock { limiter in
            limiter.release(key)
            return limiter.admit(to: key)
        }
        while let turn = next {
            turn.settle(.success(()))
            next = limiter.withLock { $0.admit(to: key) }
        }
    }
}
