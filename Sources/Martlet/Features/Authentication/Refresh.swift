/// One fetch of a new token, which many requests wait for.
///
/// A request that the fetch itself makes must not wait for the fetch. A task-local value identifies requests from the
/// fetch's own task. A request from a detached task or a queue cannot be identified, and needs `.Authenticate(false)`.
final class Refresh: Sendable {
    /// The refreshes that the current task is part of.
    @TaskLocal private static var current: [Refresh] = []

    private let outcome = Promise<Void>()

    /// Whether the current task is part of any refresh.
    static var isRunningHere: Bool { !current.isEmpty }

    var isOwnTask: Bool { Self.current.contains { $0 === self } }

    /// Runs the work in a task of its own, so that cancelling one waiter does not cancel the refresh.
    func start(_ work: @escaping @Sendable () async -> Void) {
        let task = Task<Void, Never> {
            await Self.$current.withValue(Self.current + [self], operation: work)
            outcome.settle(.success(()))
        }
        outcome.observe { _ in task.cancel() }
    }

    /// Lets the waiters go on at once, and cancels the work.
    func abandon() { outcome.settle(.success(())) }

    /// Waits for the refresh to end. `limit` is the waiting request's idle timeout.
    func wait(atMost limit: Duration) async throws {
        let ended = Promise<Void>()
        outcome.observe { ended.settle($0) }
        let alarm = Alarm(at: .now + limit.clamped) {
            let message =
                "The token's refresh did not end within the .IdleTimeout of \(limit.text). "
                + "A request that the refresh makes from another task or a queue needs .Authenticate(false)"
            ended.settle(.failure(ServiceError(.timedOut, message)))
        }
        defer { alarm.cancel() }
        try await ended.value { ended.settle(.failure(ServiceError.cancelled)) }
    }
}
