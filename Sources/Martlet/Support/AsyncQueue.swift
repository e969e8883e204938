/// An asynchronous semaphore for each key. Up to a limit of tasks have a turn at once, and the rest wait in order.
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
        // If the node is no longer queued, the task already has its turn. Cancellation then does nothing, and the
        // caller must still call `leave`.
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
