/// One fetch of a new token, which many requests wait for.
///
/// A request that the fetch itself makes must not wait for it. One from the fetch's own task is known by a task-local
/// value. One from a detached task or a queue looks like any other, and must say `.Authenticate(false)`.
final class Refresh: Sendable {
    /// The refreshes that the current task is part of.
    @TaskLocal private static var current: [Refresh] = []

    private let outcome = Promise<Void>()

    /// Whether the current task is part of any refresh.
    static var isRunningHere: Bool { !current.isEmpty }

    var isOwnTask: Bool { Self.current.contains { $0 === self } }

    /// In a task of its own, so that it outlives any one cancelled waiter.
    func start(_ work: @escaping @Sendable () async -> Void) {
        let task = Task<Void, Never> {
            await Self.$current.withValue(Self.current + [self], operation: work)
            outcome.settle(.success(()))
        }
        outcome.observe { _ in task.cancel() }
    }

    /// Lets the waiters go on at once, and cancels the work.
    func abandon() { outcome.settle(.success(())) }

    /// Waits for the end, for no longer than a request's idle timeout.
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
