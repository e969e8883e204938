/// A request on its way into the pipeline.
///
/// A suspended Swift task costs several kilobytes. So once thousands of requests wait for one host, and would only join
/// the default transport's queue, further ones wait here as plain values.
final class Launch: Sendable {
    private static let backlog = Locked(HostGate<Launch>(limit: 2048))

    private let request: Request
    private let pipeline: Pipeline
    private let outcome: Promise<Response>

    init(_ request: Request, pipeline: Pipeline, outcome: Promise<Response>) {
        var request: Request = request
        if let deadline = request.deadline { request.fields.waitNote = WaitNote(deadline: deadline) }
        self.request = request
        self.pipeline = pipeline
        self.outcome = outcome
    }

    func begin() {
        if let deadline = request.deadline, let note = request.fields.waitNote {
            let alarm = Alarm(at: deadline) { self.fail(note.timeoutError) }
            outcome.observe { _ in alarm.cancel() }
        }
        guard let cause = pipeline.backlogCause else { return run(inline: pipeline.canStartInline, origin: nil) }
        let origin: String = request.origin
        request.fields.waitNote?.begin(cause)
        guard let place = Self.backlog.withLock({ $0.enter(self, for: origin) }) else {
            return run(inline: true, origin: origin)
        }
        // A request that is cancelled or times out leaves the backlog, and its body is freed.
        outcome.observe { _ in _ = Self.backlog.withLock { _ in place.leave() } }
    }

    /// `origin` is where this launch holds a place in the backlog.
    private func run(inline: Bool, origin: String?) {
        request.fields.waitNote?.end()
        let work: @Sendable () async -> Void = { [self] in
            do {
                if !outcome.isSettled { outcome.settle(.success(try await pipeline.run(request))) }
            } catch {
                fail(error)
            }
            if let origin { Self.passOn(origin) }
        }
        #if os(Linux)
            // Waking another thread just to queue the request would cost a sixth of all the work.
            let worker: Task<Void, Never> = inline ? .immediate(operation: work) : Task(operation: work)
        #else
            let worker = Task<Void, Never>(operation: work)
        #endif
        // A cancel or a deadline settles first, so it is prompt even if a middleware or transport ignores it.
        outcome.observe { if case .failure = $0 { worker.cancel() } }
    }

    private func fail(_ error: any Error) {
        outcome.settle(.failure((error as? ServiceError)?.about(request) ?? error))
    }

    private static func passOn(_ origin: String) {
        let next: Launch? = backlog.withLock { gate in
            gate.release(origin)
            return gate.admit(to: origin)
        }
        next?.run(inline: false, origin: origin)
    }
}
