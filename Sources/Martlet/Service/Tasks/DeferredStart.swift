/// Delays the start of a request that was made in a cancelled Swift task. An `await` in that task cancels the request,
/// and adding a handler sends it.
///
/// If the request started at once, it would race that `await`, and sometimes reach the server.
final class DeferredStart: Sendable {
    private let request: Locked<RunningRequest?>

    init(_ request: RunningRequest) { self.request = Locked(request) }

    /// Fails a request that was never started. It is unknown whether the caller meant it to run unobserved, or never
    /// reached its `await`.
    deinit {
        request.withLock { $0.taken() }?.fail(
            ServiceError.invalid("A request that is made in a cancelled task is sent only if it has a handler"))
    }

    func begin() { request.withLock { $0.taken() }?.begin() }

    /// Starts the request for an `await`, but calls `cancel` first if the awaiting task is cancelled.
    func begin(unlessCancelled cancel: () -> Void) {
        if Task.isCancelled { cancel() }
        begin()
    }
}
