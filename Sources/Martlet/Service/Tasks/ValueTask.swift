/// A typed result on its way, to await or to chain.
///
/// Each step runs on the main actor and returns a new task. Cancelling any task of a chain stops whichever step, or
/// request, is running in it.
public final class ValueTask<Value: Sendable>: Sendable {
    /// The task throws its error wrapped in a `Failure`, which the steps pass on.
    private let task: Task<Value, any Error>
    private let chain: Chain
    private let deferredStart: DeferredStart?

    /// Starts asynchronous work of your own as a task that can be chained.
    public convenience init(_ work: @escaping @Sendable () async throws -> Value) {
        self.init(chain: Chain(), work)
    }

    private init(
        chain: Chain, isCancellable: Bool = true, deferredStart: DeferredStart? = nil,
        _ work: @escaping @Sendable () async throws -> Value
    ) {
        self.chain = chain
        self.deferredStart = deferredStart
        task = Task {
            do { return try await work() } catch {
                throw (error is CancellationError ? ServiceError.cancelled : error).asFailure
            }
        }
        if isCancellable { chain.onCancel { [task] in task.cancel() } }
    }

    /// A request's response, decoded off the main queue.
    convenience init(_ request: ServiceTask, decode: @escaping @Sendable (Response) throws -> Value) {
        self.init(chain: Chain(), deferredStart: request.takeDeferredStart()) { try await request.decoded(decode) }
        chain.onCancel(request.cancel)
    }

    /// The result. Cancelling the Swift task that awaits it cancels the chain.
    public var value: Value {
        get async throws {
            deferredStart?.begin(unlessCancelled: cancel)
            do {
                return try await withTaskCancellationHandler(
                    operation: { try await task.value }, onCancel: { cancel() })
            } catch {
                throw error.asFailure.receive()
            }
        }
    }

    /// Stops the chain. No `then` or `recover` starts after this; `catch` gets `cancelled`, and `finally` still runs.
    public func cancel() { chain.cancel() }

    /// Runs after a success, and passes on what it returns or throws.
    @discardableResult
    public func then<Next: Sendable>(_ step: @escaping @MainActor (Value) async throws -> Next) -> ValueTask<Next> {
        next { @MainActor [task, chain] in
            let value = try await task.value
            try chain.checkCancellation()
            return try await step(value)
        }
    }

    /// Runs after a success, and passes on the result of the task that it returns.
    @discardableResult
    public func then<Next: Sendable>(_ step: @escaping @MainActor (Value) async throws -> ValueTask<Next>)
        -> ValueTask<Next>
    {
        then { value -> Next in try await step(value).value }
    }

    /// Runs after a success, and passes on the response of the request that it returns.
    @discardableResult
    public func then(_ step: @escaping @MainActor (Value) async throws -> ServiceTask) -> ValueTask<Response> {
        then { value -> Response in try await step(value).value }
    }

    /// Turns a failure into a value, or throws to keep failing. A cancelled chain is not recovered.
    @discardableResult
    public func recover(_ step: @escaping @MainActor (any Error) async throws -> Value) -> ValueTask {
        next { @MainActor [task, chain] in
            do { return try await task.value } catch {
                try chain.checkCancellation()
                return try await step(error.asFailure.receive())
            }
        }
    }

    /// Runs after a failure. The failure is passed on.
    @discardableResult
    public func `catch`(_ step: @escaping @MainActor (any Error) async -> Void) -> ValueTask {
        observing { if case .failure(let error) = $0 { await step(error.asFailure.receive()) } }
    }

    /// Runs whatever happened. The outcome is passed on.
    @discardableResult
    public func finally(_ step: @escaping @MainActor () async -> Void) -> ValueTask {
        observing { _ in await step() }
    }

    private func next<Next>(isCancellable: Bool = true, _ work: @escaping @Sendable () async throws -> Next)
        -> ValueTask<Next>
    {
        deferredStart?.begin()
        return ValueTask<Next>(chain: chain, isCancellable: isCancellable, work)
    }

    /// Not cancellable, so that clean-up can still await things in a cancelled chain.
    private func observing(_ step: @escaping @MainActor (Result<Value, any Error>) async -> Void) -> ValueTask {
        next(isCancellable: false) { [task] in
            let outcome = await task.result
            await step(outcome)
            return try outcome.get()
        }
    }
}
