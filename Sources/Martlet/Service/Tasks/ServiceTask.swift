import Foundation

/// One running request and its handlers.
///
/// The request starts when the task is made, and runs whether or not anybody holds the task. Handlers run once each,
/// one at a time, in the order added. After a failure the success handlers are skipped and the error handlers run.
/// A failure that no handler or `await` receives is written to standard error. In a Swift task that has been cancelled,
/// the request starts only when it gets a handler for its outcome.
public final class ServiceTask: Sendable {
    /// What one handler hands on to the next.
    struct HandlerState: Sendable {
        var outcome: Result<Response, Failure>
        /// The body, once a handler has parsed it.
        var json: JSON?
        /// The error handlers that were skipped after a success. They are kept for a later failure that has no error
        /// handler after it.
        var skipped: [ErrorHandler] = []
    }

    typealias ErrorHandler = @Sendable (Failure) async throws -> Void
    typealias Step = @Sendable (inout HandlerState) async throws -> Void

    private struct State {
        var tail: Task<HandlerState, Never>?
        var stepCount = 0
        var finishedStepCount = 0
        /// Whether an error handler has been added since the chain last ended.
        var hasErrorHandlers = false
        var isCancelled = false
        var thrown: Failure?
        var deferredStart: DeferredStart?
    }

    /// There is no way to know which handler is the last, so a chain ends when no handler has been added for this long.
    private static let chainEndDelay = Duration.milliseconds(100)

    let mapError: ErrorMap?

    /// How the request ended.
    private let ending = Promise<Response>()
    /// The same, once `mapError` has seen a failure.
    private let outcome: Promise<Response>
    private let progress = ProgressRelay()
    private let download: Download?
    private let state = Locked(State())

    init(_ makeRequest: () throws -> Request, pipeline: (Request) -> Pipeline, mapError: ErrorMap?) {
        self.mapError = mapError
        outcome = mapError.map(ending.mappingFailure) ?? ending
        let request: Request
        do { request = try makeRequest() } catch {
            download = nil
            ending.settle(.failure(Failure(error.markedUnsent())))
            return
        }
        let pipeline = pipeline(request)
        download = pipeline.download
        let running = RunningRequest(consume request, pipeline: pipeline, outcome: ending, progress: progress)
        if Task.isCancelled { state.withLock { $0.deferredStart = DeferredStart(running) } } else { running.begin() }
    }

    /// The request's outcome. It does not wait for handlers, so it needs no main queue.
    ///
    /// Cancelling the Swift task that awaits it cancels the request.
    public var value: Response {
        get async throws {
            takeDeferredStart()?.begin(unlessCancelled: cancel)
            do { return try await outcome.value { cancel() } } catch { throw error.asFailure.receive() }
        }
    }

    /// Returns when the request has ended and the handlers added so far have run. Do not await it from one of them.
    public func finished() async {
        takeDeferredStart()?.begin()
        _ = await outcome.outcome
        await progress.close()
        endChain()
        _ = await state.withLock { $0.tail }?.value
    }

    /// Stops the request. No success handler starts after this returns.
    ///
    /// If that ends the request or skips a handler, later error handlers get an error of kind `cancelled`. A download
    /// that has replaced its file is past cancelling.
    public func cancel() {
        guard download?.stop() != false else { return }
        state.withLock { $0.isCancelled = true }
        ending.settle(.failure(ServiceError.cancelled))
    }

    /// Fails the chain from inside a handler, as a `throw` does.
    public func throwError(_ error: any Error) {
        _ = state.withLock { state in
            defer { state.thrown = Failure(error) }
            return state.thrown
        }
    }

    /// Adds a step that runs after all earlier ones, off the main queue.
    func enqueue(isErrorHandler: Bool = false, _ step: @escaping Step) -> Self {
        takeDeferredStart()?.begin()
        state.withLock { state in
            if isErrorHandler { state.hasErrorHandlers = true }
            append(step, to: &state)
        }
        return self
    }

    /// Adds an error handler. If nothing has failed when its turn comes, it is kept for a later failure that no other
    /// handler receives.
    func enqueue(onFailure handler: @escaping ErrorHandler) -> Self {
        enqueue(isErrorHandler: true) { state in
            guard case .failure(let failure) = state.outcome else { return state.skipped.append(handler) }
            try await handler(failure)
        }
    }

    func onProgress(_ direction: ProgressRelay.Direction, _ handler: Handler<TransferProgress>) -> Self {
        progress.listen(direction, handler, until: ending)
        return self
    }

    func checkCancellation() throws {
        if state.withLock({ $0.isCancelled }) { throw ServiceError.cancelled }
    }

    /// Not nil for a request that was made in a cancelled Swift task, and has yet to be used.
    func takeDeferredStart() -> DeferredStart? { state.withLock { $0.deferredStart.taken() } }

    /// Each step has a Swift task of its own, and so the task-local values and the priority of the code that added it.
    private func append(_ step: @escaping Step, to state: inout State) {
        // The lock is held, so a step that is unfinished now stays so until the new task has begun to wait for it.
        let mustWait = state.tail == nil || state.finishedStepCount < state.stepCount
        let firstTurn: Promise<Response>? = state.tail == nil ? Promise() : nil
        state.stepCount += 1
        state.tail = .start(inline: mustWait) { [self, previous = state.tail, number = state.stepCount] in
            var state: HandlerState =
                if let previous { await previous.value } else {
                    HandlerState(outcome: await (firstTurn ?? outcome).outcome.mapError(\.asFailure))
                }
            if previous == nil { await progress.close() }
            await run(step, on: &state)
            let isLast: Bool = self.state.withLock {
                $0.finishedStepCount = number
                return $0.stepCount == number
            }
            if isLast, !state.skipped.isEmpty {
                endChainSoon(after: number, hasFailed: (try? state.outcome.get()) == nil)
            }
            return state
        }
        // Only now, or a request that has ended would have its body decoded on the caller's thread.
        if let firstTurn { outcome.observe { firstTurn.settle($0) } }
    }

    private func run(_ step: Step, on state: inout HandlerState) async {
        if let failure = takeThrown() { state.outcome = .failure(failure) }
        do { try await step(&state) } catch { state.outcome = .failure(Failure(error)) }
        if let failure = takeThrown() { state.outcome = .failure(failure) }
    }

    /// Ends the chain after `chainEndDelay`, unless another step is added. The alarm retains the task only after a
    /// failure, so a successful task can be freed at once.
    private func endChainSoon(after number: Int, hasFailed: Bool) {
        Alarm(at: .now + Self.chainEndDelay) { [weak self, kept = hasFailed ? self : nil] in
            (kept ?? self)?.endChain(after: number)
        }
    }

    /// Gives a failure that nobody has received to the nearest error handler before it, and frees the others.
    private func endChain(after number: Int? = nil) {
        state.withLock { state in
            guard state.hasErrorHandlers, number ?? state.stepCount == state.stepCount else { return }
            state.hasErrorHandlers = false
            append(
                { [self] state in
                    while let handler = state.skipped.popLast() {
                        guard case .failure(let failure) = state.outcome, failure.isPending else { continue }
                        await run({ _ in try await handler(failure) }, on: &state)
                    }
                }, to: &state)
        }
    }

    private func takeThrown() -> Failure? { state.withLock { $0.thrown.taken() } }
}
