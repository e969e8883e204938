/// A typed result on its way, to await or to chain.
///
/// Each step runs on the main actor and returns a new task. Cancelling any task of a chain stops whichever step, or
/// request, is running in it.
public final class ValueTask<Value: Sendable>: Sendable {
    /// A value, and the response that it was made from.
    private typealias Output = (value: Value, response: Response?)

    /// The request that began the chain, if one did.
    let request: ServiceTask?

    /// The task throws its error wrapped in a `Failure`, which the steps pass on.
    private let task: Task<Output, any Error>
    private let chain: Chain
    private let deferredStart: DeferredStart?

    /// Starts asynchronous work of your own as a task that can be chained.
    public convenience init(_ work: @escaping @Sendable () async throws -> Value) {
        self.init(chain: Chain(), request: nil) { (try await work(), nil) }
    }

    private init(
        chain: Chain, request: ServiceTask?, isCancellable: Bool = true, deferredStart: DeferredStart? = nil,
        _ work: @escaping @Sendable () async throws -> Output
    ) {
        self.chain = chain
        self.request = request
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
        self.init(chain: Chain(), request: request, deferredStart: request.takeDeferredStart()) {
            try await request.decoded { (try decode($0), $0) }
        }
        chain.onCancel(request.cancel)
    }

    /// The result. Cancelling the Swift task that awaits it cancels the chain.
    public var value: Value {
        get async throws { try await output.value }
    }

    /// The response behind ``value``, which it waits for and fails with.
    ///
    /// After a `then` that returns a task, it is that task's. A value from `recover` or from your own work has none,
    /// and this throws.
    public var response: Response {
        get async throws {
            guard let response = try await output.response else {
                throw ServiceError.invalid("The task's value is your own, and has no response")
            }
            return response
        }
    }

    private var output: Output {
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
        afterSuccess { (try await step($0.value), $0.response) }
    }

    /// Runs after a success, and passes on the result of the task that it returns.
    @discardableResult
    public func then<Next: Sendable>(_ step: @escaping @MainActor (Value) async throws -> ValueTask<Next>)
        -> ValueTask<Next>
    {
        afterSuccess { try await step($0.value).output }
    }

    /// Runs after a success, and passes on the response of the request that it returns.
    @discardableResult
    public func then(_ step: @escaping @MainActor (Value) async throws -> ServiceTask) -> ValueTask<Response> {
        afterSuccess { output in
            let response = try await step(output.value).value
            return (response, response)
        }
    }

    /// Turns a failure into a value, or throws to keep failing. A cancelled chain is not recovered.
    @discardableResult
    public func recover(_ step: @escaping @MainActor (any Error) async throws -> Value) -> ValueTask {
        next { @MainActor [task, chain] in
            do { return try await task.value } catch {
                try chain.checkCancellation()
                return (try await step(error.asFailure.receive()), nil)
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

    private func afterSuccess<Next>(_ step: @escaping @MainActor (Output) async throws -> ValueTask<Next>.Output)
        -> ValueTask<Next>
    {
        next { @MainActor [task, chain] in
            let output = try await task.value
            try chain.checkCancellation()
            return try await step(output)
        }
    }

    private func next<Next>(
        isCancellable: Bool = true, _ work: @escaping @Sendable () async throws -> ValueTask<Next>.Output
    )
        -> ValueTask<Next>
    {
        deferredStart?.begin()
        return ValueTask<Next>(chain: chain, request: request, isCancellable: isCancellable, work)
    }

    /// Not cancellable, so that clean-up can still await things in a cancelled chain.
    private func observing(_ step: @escaping @MainActor (Result<Output, any Error>) async -> Void) -> ValueTask {
        next(isCancellable: false) { [task] in
            let outcome = await task.result
            await step(outcome)
            return try outcome.get()
        }
    }
}
