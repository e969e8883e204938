/// A request on its way through a pipeline: its deadline, and the Swift task that runs it.
final class RunningRequest: Sendable {
    private let request: Request
    private let pipeline: Pipeline
    private let outcome: Promise<Response>
    private let progress: ProgressRelay

    init(
        _ original: consuming Request, pipeline: Pipeline, outcome: Promise<Response>, progress: ProgressRelay
    ) {
        var request = consume original
        request.startClock()
        request.beginTask()
        request.context.insert(
            TransferProgress.Reporter(toTask: progress.report, and: request.context[TransferProgress.Reporter.self]))
        if request.deadline != nil { request.context.insert(Request.WaitReason()) }
        self.request = request
        self.pipeline = pipeline
        self.outcome = outcome
        self.progress = progress
    }

    func begin() {
        guard !outcome.isSettled else { return }
        if let deadline = request.deadline, let waitReason = request.context[Request.WaitReason.self] {
            let alarm = Alarm(at: deadline) {
                if self.pipeline.download?.stop() != false { self.fail(waitReason.timeoutError) }
            }
            outcome.observe { _ in alarm.cancel() }
        }
        let worker: Task<Void, Never> = .start(inline: pipeline.startsInline) { await self.run() }
        // A cancel or a timeout settles the outcome before it cancels the worker, so it is prompt even if a middleware
        // or transport ignores cancellation.
        outcome.observe { if case .failure = $0 { worker.cancel() } }
    }

    nonisolated(nonsending) private func run() async {
        guard !outcome.isSettled else { return }
        do {
            let response = try await pipeline.top.send(request)
            if !request.wantsStream, !progress.hasResponseProgress { reportWholeBody(of: response) }
            outcome.settle(.success(response))
        } catch {
            // The cancel or the timeout that stopped a download settles the outcome with its own error.
            if pipeline.download?.isStopped != true { fail(error) }
        }
    }

    /// For a body that no transport has reported, such as one from the cache.
    private func reportWholeBody(of response: Response) {
        let size = Int64(response.data.count)
        request.context[TransferProgress.Reporter.self]?.report(.down, completed: size, total: size)
    }

    func fail(_ error: any Error) {
        let failure = Failure(error.annotated(with: request).updated(from: request.record))
        // An error after a cancel or a timeout is caused by it, and need not be reported.
        if !outcome.settle(.failure(failure)) { failure.receive() }
    }
}

extension Request {
    /// Notes the start, and turns the timeout into a deadline, unless that has been done.
    mutating func startClock() {
        if startedAt == nil { startedAt = .now }
        if deadline == nil, let timeout { deadline = .now + timeout.clamped }
    }
}
