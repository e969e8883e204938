/// One fetch of a new token, which many requests wait for.
///
/// A request that the fetch itself makes must not wait for it. One from the fetch's own task is known by a task-local
/// value. One from a detached task or a queue looks like any other, so all that begin during the fetch wait only while
/// it shows signs of life.
final class Refresh: Sendable {
    /// The refreshes that the current task is part of.
    @TaskLocal static var current: [Refresh] = []

    /// A call for a token is nearly always a POST, so other requests can afford to wait for longer.
    private static let patienceOfPost: Duration = .seconds(3)
    private static let patience: Duration = .seconds(8)

    private struct State {
        var requests: Int = 0
        var lastRequest: ContinuousClock.Instant = .now
    }

    private let outcome = Promise<Void>()
    private let state = Locked(State())

    var isOwnTask: Bool { Self.current.contains { $0 === self } }

    /// In a task of its own, so that it outlives any one cancelled waiter.
    func start(_ work: @escaping @Sendable () async throws -> Void) {
        // It is alive until it has had a chance to run.
        countRequest(+1)
        let task = Task<Void, Never> {
            countRequest(-1)
            outcome.settle(await Self.$current.withValue(Self.current + [self]) { await .of(work) })
        }
        outcome.observe { _ in task.cancel() }
    }

    /// Lets the waiters go on at once, and cancels the work.
    func abandon() { outcome.settle(.success(())) }

    /// A request of the fetch's own task, through any service, shows that it is not waiting for another request.
    func countRequest(_ change: Int) {
        state.withLock { state in
            state.requests += change
            state.lastRequest = .now
        }
    }

    /// Waits for the end, and throws the fetch's error.
    func wait() async throws { try await outcome.sharedValue(orIfCancelled: ServiceError.cancelled) }

    /// Waits for a request that began during the fetch, and so may be part of it. Returns false if it gives up.
    func wait(asPossiblePart method: Request.Method) async throws -> Bool {
        let hasEnded = Promise<Bool>()
        outcome.observe { hasEnded.settle($0.map { true }) }
        giveUp(hasEnded, after: method == .POST ? Self.patienceOfPost : Self.patience)
        if try await hasEnded.value(onCancel: { hasEnded.settle(.failure(ServiceError.cancelled)) }) { return true }
        guard outcome.isSettled else { return false }
        try await wait()
        return true
    }

    private func giveUp(_ hasEnded: Promise<Bool>, after patience: Duration) {
        let alarm = Alarm(at: .now + patience) {
            // As a task, this waits for its turn behind the fetch's own work, which a busy process may be holding up.
            Task {
                let isAlive: Bool = self.state.withLock { $0.requests > 0 || .now - $0.lastRequest < patience }
                if isAlive { self.giveUp(hasEnded, after: patience) } else { hasEnded.settle(.success(false)) }
            }
        }
        hasEnded.observe { _ in alarm.cancel() }
    }
}
