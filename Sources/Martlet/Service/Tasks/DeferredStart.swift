/// A request that was made in a cancelled Swift task. An `await` there cancels it, and a handler sends it.
///
/// Started at once, it would race that `await`, and sometimes reach the server.
final class DeferredStart: Sendable {
    private let request: Locked<RunningRequest?>

    init(_ request: RunningRequest) { self.request = Locked(request) }

    /// It may have been meant to run unwatched, or for an `await` that was never reached. Nothing tells which.
    deinit {
        request.withLock { $0.taken() }?.fail(
            ServiceError.invalid("A request that is made in a cancelled task is sent only if it has a handler"))
    }

    func begin() { request.withLock { $0.taken() }?.begin() }

    /// For an `await`, which calls `cancel` first if its own task is cancelled.
    func begin(unlessCancelled cancel: () -> Void) {
        if Task.isCancelled { cancel() }
        begin()
    }
}
