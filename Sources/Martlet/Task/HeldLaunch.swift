/// A request that was made in a cancelled Swift task. An `await` there cancels it, and any other use sends it.
///
/// Started at once, it would race that `await`, and sometimes reach the server.
final class HeldLaunch: Sendable {
    private let launch: Locked<Launch?>

    init(_ launch: Launch) { self.launch = Locked(launch) }

    /// Nobody can await it any more.
    deinit { begin() }

    func begin() { launch.withLock { $0.taken() }?.begin() }

    /// For an `await`, which calls `cancel` first if its own task is cancelled.
    func begin(unlessCancelled cancel: () -> Void) {
        if Task.isCancelled { cancel() }
        begin()
    }
}
