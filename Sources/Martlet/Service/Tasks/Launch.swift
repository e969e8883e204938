/// A request on its way through a pipeline: its deadline, and the Swift task that runs it.
final class Launch: Sendable {
    struct Plan: Sendable {
        let startsInline: Bool
        let run: @Sendable (Request) async throws -> Response
    }

    private let request: Request
    private let plan: Plan
    private let outcome: Promise<Response>
    private let progress: ProgressRelay
    private let race: DownloadRace?

    init(
        _ original: consuming Request, plan: Plan, outcome: Promise<Response>, progress: ProgressRelay,
        race: DownloadRace?
    ) {
        var request: Request = consume original
        request.startClock()
        request.context.insert(
            TransferProgress.Reporter(toTask: progress.report, and: request.context[TransferProgress.Reporter.self]))
        if let race { request.context[DownloadRace.self] = race }
        if request.deadline != nil { request.context.insert(Request.WaitNote()) }
        self.request = request
        self.plan = plan
        self.outcome = outcome
        self.progress = progress
        self.race = race
    }

    func begin() {
        guard !outcome.isSettled else { return }
        if let deadline = request.deadline, let note = request.context[Request.WaitNote.self] {
            let alarm = Alarm(at: deadline) { if self.race?.stop() != false { self.fail(note.timeoutError) } }
            outcome.observe { _ in alarm.cancel() }
        }
        let work: @Sendable () async -> Void = { await self.run() }
        #if os(Linux)
            // Waking another thread just to queue the request would cost a sixth of all the work.
            let worker: Task<Void, Never> = plan.startsInline ? .immediate(operation: work) : Task(operation: work)
        #else
            let worker = Task(operation: work)
        #endif
        // A cancel or a deadline settles first, so it is prompt even if a middleware or transport ignores it.
        outcome.observe { if case .failure = $0 { worker.cancel() } }
    }

    nonisolated(nonsending) private func run() async {
        guard !outcome.isSettled else { return }
        do {
            let response = try await plan.run(request)
            if !request.wantsStream, !progress.hasHeardOfResponse { reportWholeBody(of: response) }
            outcome.settle(.success(response))
        } catch {
            // Whoever stopped a download is about to say why.
            if race?.isStopped != true { fail(error) }
        }
    }

    /// For a body that no transport has reported, such as one from the cache.
    private func reportWholeBody(of response: Response) {
        let size = Int64(response.data.count)
        request.context[TransferProgress.Reporter.self]?.report(.down, completed: size, total: size)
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
