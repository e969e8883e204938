/// A request on its way through a pipeline: its deadline, its wait in the backlog, and the Swift task that runs it.
final class Launch: BacklogWaiter, @unchecked Sendable {  // `parked` is set before the backlog can admit it.
    /// What a service says about running a request.
    struct Plan: Sendable {
        /// Whether `run` may begin on the caller's thread, whatever locks that holds.
        let startsInline: Bool
        let hasMiddleware: Bool
        /// Whether a middleware may read the caller's task-local values, which only a task that is made now has.
        let needsCallersTask: Bool
        let backlog: Backlog?
        let run: @Sendable (Request) async throws -> Response
    }

    /// A request that a middleware makes skips the backlog, since the requests ahead of it may be waiting for it.
    @TaskLocal private static var isInsideMiddleware = false

    private let request: Request
    private let plan: Plan
    private let outcome: Promise<Response>
    private let progress: ProgressRelay
    private let race: DownloadRace?
    /// The task that waits in the backlog, if there is one. It is told whether it may go on.
    private var parked: UnsafeContinuation<Bool, Never>?

    init(
        _ original: consuming Request, plan: Plan, outcome: Promise<Response>, progress: ProgressRelay,
        race: DownloadRace?
    ) {
        var request: Request = consume original
        request.startClock()
        request.context[TransferProgress.Reporter.self] = progress.reporter
        if let race { request.context[DownloadRace.self] = race }
        if let deadline = request.deadline { request.context[WaitNote.self] = WaitNote(deadline: deadline) }
        self.request = request
        self.plan = plan
        self.outcome = outcome
        self.progress = progress
        self.race = race
    }

    func begin() {
        guard !outcome.isSettled else { return }
        if let deadline = request.deadline, let note = request.waitNote {
            let alarm = Alarm(at: deadline) { if self.race?.stop() != false { self.fail(note.timeoutError) } }
            outcome.observe { _ in alarm.cancel() }
        }
        guard let backlog = plan.backlog, !Self.isInsideMiddleware else { return start { await self.run() } }
        if backlog.tryToEnter(request.origin) {
            start { await self.run(leaving: backlog) }
        } else if plan.needsCallersTask {
            start { await self.park(in: backlog) }
        } else {
            // Even a suspended task would nearly double the memory of a long queue.
            enqueue(in: backlog)
        }
    }

    func admit() {
        if let parked { return parked.resume(returning: true) }
        watch(Task.detached { await self.wake() })
    }

    private func start(_ work: @escaping @Sendable () async -> Void) {
        #if os(Linux)
            // Waking another thread just to queue the request would cost a sixth of all the work.
            watch(plan.startsInline ? .immediate(operation: work) : Task(operation: work))
        #else
            watch(Task(operation: work))
        #endif
    }

    /// A cancel or a deadline settles first, so it is prompt even if a middleware or transport ignores it.
    private func watch(_ worker: Task<Void, Never>) { outcome.observe { if case .failure = $0 { worker.cancel() } } }

    private func park(in backlog: Backlog) async {
        let isAdmitted = await withUnsafeContinuation { continuation in
            parked = continuation
            enqueue(in: backlog)
        }
        if isAdmitted { await wake() }
    }

    private func enqueue(in backlog: Backlog) {
        request.waitNote?.begin(backlog.cause)
        guard let place = backlog.enqueue(self, for: request.origin) else { return }
        // A request that is cancelled or times out leaves the backlog, and its body is freed.
        outcome.observe { _ in if backlog.withdraw(place) { self.parked?.resume(returning: false) } }
    }

    private func wake() async {
        plan.backlog?.didWake(at: request.origin)
        request.waitNote?.end()
        await run(leaving: plan.backlog)
    }

    /// If this were inlined, every task in the backlog would hold its frame.
    @inline(never)
    nonisolated(nonsending) private func run(leaving backlog: Backlog? = nil) async {
        defer { backlog?.leave(request.origin) }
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
            // Whoever stopped a download is about to say why.
            if race?.isStopped != true { fail(error) }
        }
    }

    func fail(_ error: any Error) {
        let failure = Failure(error.naming(request))
        // What comes after a cancel or a timeout is only its echo.
        if !outcome.settle(.failure(failure)) { failure.receive() }
    }
}

extension Request {
    /// The same request as a part of a sequence that began at this time.
    func continuing(from start: ContinuousClock.Instant) -> Request {
        var request = self
        request.startedAt = start
        return request
    }

    /// Notes the start, and turns the timeout into a deadline, unless that has been done.
    mutating func startClock() {
        if startedAt == nil { startedAt = .now }
        if deadline == nil, let timeout { deadline = .now + timeout.clamped }
    }
}
