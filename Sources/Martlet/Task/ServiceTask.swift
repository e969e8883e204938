import Foundation

/// One running request and its handlers.
///
/// The request starts when the task is made, and runs whether or not anybody holds the task. Handlers run once each,
/// one at a time, in the order added. After a failure the success handlers are skipped and the error handlers run.
public final class ServiceTask: Sendable {
    /// What one handler hands on to the next.
    struct Baton: Sendable {
        var outcome: Result<Response, any Error>
        /// The body, once a handler has parsed it.
        var json: JSON?
    }

    private struct State {
        var tail: Task<Baton, Never>?
        var isCancelled: Bool = false
        var thrown: (any Error)?
    }

    private let outcome = Promise<Response>()
    private let progress = ProgressRelay()
    private let state = Locked(State())

    init(_ request: Result<Request, any Error>, plan: (Request) -> Launch.Plan) {
        switch request {
        case .failure(let error): outcome.settle(.failure(error))
        case .success(let request): Launch(request, plan: plan(request), outcome: outcome, progress: progress).begin()
        }
    }

    /// The request's outcome. It does not wait for handlers, so it needs no main queue.
    ///
    /// Cancelling the Swift task that awaits it cancels the request.
    public var value: Response {
        get async throws { try await outcome.value { cancel() } }
    }

    /// Returns when the request has ended and the handlers added so far have run. Do not await it from one of them.
    public func finished() async {
        _ = await outcome.outcome
        await progress.close()
        _ = await state.withLock { $0.tail }?.value
    }

    /// Stops the request. No success handler starts after this returns.
    ///
    /// If that ends the request or skips a handler, later error handlers get an error of kind `cancelled`.
    public func cancel() {
        state.withLock { $0.isCancelled = true }
        outcome.settle(.failure(ServiceError.cancelled))
    }

    /// Fails the chain from inside a handler, as a `throw` does.
    public func throwError(_ error: any Error) {
        _ = state.withLock { state in
            defer { state.thrown = error }
            return state.thrown
        }
    }

    /// Adds a step that runs after all earlier ones, off the main queue.
    func enqueue(_ step: @escaping @Sendable (inout Baton) async throws -> Void) -> Self {
        state.withLock { state in
            state.tail = Task { [previous = state.tail] in
                var baton: Baton =
                    if let previous { await previous.value } else { Baton(outcome: await outcome.outcome) }
                if previous == nil { await progress.close() }
                if let error = takeThrown() { baton.outcome = .failure(error) }
                do { try await step(&baton) } catch { baton.outcome = .failure(error) }
                if let error = takeThrown() { baton.outcome = .failure(error) }
                return baton
            }
        }
        return self
    }

    func onProgress(_ direction: ProgressRelay.Direction, _ handler: Handler<TransferProgress>) -> Self {
        progress.listen(direction, handler, until: outcome)
        return self
    }

    func checkCancellation() throws {
        if state.withLock({ $0.isCancelled }) { throw ServiceError.cancelled }
    }

    private func takeThrown() -> (any Error)? { state.withLock { $0.thrown.taken() } }
}
