/// A request on its way through a pipeline: its deadline, its wait in the backlog, and the Swift task that runs it.
final class Launch: Sendable {
    /// What a service says about running one request.
    struct Plan: Sendable {
        /// Whether `run` may begin on the caller's thread, whatever locks that holds.
        let startsInline: Bool
        let hasMiddleware: Bool
        let backlog: Backlog?
        let run: @Sendable (Request) async throws -> Response
    }

    /// A request that a middleware makes skips the backlog, since the requests ahead of it may be waiting for it.
    @TaskLocal private static var isInsideMiddleware: Bool = false

    private let request: Request
    private let plan: Plan
    private let outcome: Promise<Response>
    private let progress: ProgressRelay

    init(_ original: Request, plan: Plan, outcome: Promise<Response>, progress: ProgressRelay) {
        var request: Request = original
        request.startClock()
        request.context[TransferProgress.Reporter.self] = progress.reporter
        if let deadline = request.deadline { request.context[WaitNote.self] = WaitNote(deadline: deadline) }
        self.request = request
        self.plan = plan
        self.outcome = outcome
        self.progress = progress
    }

    func begin() {
        if let deadline = request.deadline, let note = request.waitNote {
            let alarm = Alarm(at: deadline) { self.fail(note.timeoutError) }
            outcome.observe { _ in alarm.cancel() }
        }
        // Even a request that must wait gets its task now, so that middleware sees the caller's task-local values.
        #if os(Linux)
            // Waking another thread just to queue the request would cost a sixth of all the work.
            let worker: Task<Void, Never> = plan.startsInline ? .immediate { await self.work() } : Task { await work() }
        #else
            let worker = Task { await work() }
        #endif
        // A cancel or a deadline settles first, so it is prompt even if a middleware or transport ignores it.
        outcome.observe { if case .failure = $0 { worker.cancel() } }
    }

    private func work() async {
        guard let backlog = plan.backlog, !Self.isInsideMiddleware else { return await run() }
        if !backlog.tryToEnter(request.origin) {
            guard await withUnsafeContinuation({ enqueue($0, in: backlog) }) else { return }
            backlog.didWake(at: request.origin)
            request.waitNote?.end()
        }
        await run()
        backlog.leave(request.origin)
    }

    private func enqueue(_ waiter: Backlog.Waiter, in backlog: Backlog) {
        request.waitNote?.begin(backlog.cause)
        // A request that is cancelled or times out leaves the backlog, and its body is freed.
        if let withdraw = backlog.enqueue(waiter, for: request.origin) { outcome.observe { _ in withdraw() } }
    }

    /// If this were inlined, every task in the backlog would hold its frame.
    @inline(never)
    private func run() async {
        guard !outcome.isSettled else { return }
        do {
            let response: Response =
                if plan.hasMiddleware {
                    try await Self.$isInsideMiddleware.withValue(true) { try await plan.run(request) }
                } else {
                    try await plan.run(request)
                }
            if !request.wantsStream { progress.reportIfSilent(size: Int64(response.data.count)) }
            outcome.settle(.success(response))
        } catch {
            fail(error)
        }
    }

    private func fail(_ error: any Error) { outcome.settle(.failure(error.naming(request))) }
}

extension Request {
    /// Turns the timeout into a deadline, unless there is one.
    mutating func startClock() {
        if deadline == nil, let timeout { deadline = .now + timeout.clamped }
    }
}
