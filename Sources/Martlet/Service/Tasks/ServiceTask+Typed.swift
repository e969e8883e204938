import Foundation

extension ServiceTask {
    /// Handles, on the main actor, what your own parser makes of the response. The parser runs off the main actor.
    ///
    /// If the parser throws, this handler and later success handlers are skipped, and error handlers get the error.
    @discardableResult
    public func response<Value>(
        decoding decode: @escaping @Sendable (Response) throws -> Value,
        _ handler: @escaping @MainActor (Value) throws -> Void
    ) -> Self {
        onSuccess(.main(handler)) { response, _ in try decode(response) }
    }

    /// Handles, on a queue, what your own parser makes of the response. The parser does not run on that queue.
    @discardableResult
    public func response<Value>(
        decoding decode: @escaping @Sendable (Response) throws -> Value, queue: DispatchQueue,
        _ handler: @escaping @Sendable (Value) throws -> Void
    ) -> Self {
        onSuccess(.queue(queue, handler)) { response, _ in try decode(response) }
    }

    /// Handles a success or a failure on the main actor. A failure goes on to later error handlers.
    @discardableResult
    public func responseResult(_ handler: @escaping @MainActor (Result<Response, any Error>) throws -> Void) -> Self {
        onOutcome(.main { [self] in try deliver($0, to: handler) })
    }

    /// Handles a success or a failure on a queue. A failure goes on to later error handlers.
    @discardableResult
    public func responseResult(
        queue: DispatchQueue, _ handler: @escaping @Sendable (Result<Response, any Error>) throws -> Void
    ) -> Self {
        onOutcome(.queue(queue) { [self] in try deliver($0, to: handler) })
    }

    /// Awaits the response, and decodes a model from its JSON off the caller's actor.
    ///
    /// As for an ``Endpoint``, `Data` is the body itself, `String` its text, and `URL` a download's file. Cancelling
    /// the Swift task that awaits it cancels the request.
    @concurrent
    public func decoded<Model: Decodable & SendableMetatype>(_ type: Model.Type = Model.self) async throws
        -> sending Model
    {
        try await decoded { try $0.output(type) }
    }

    /// Awaits the response, and decodes a model from inside its envelope: `decoded([Status].self, at: "ocs", "data")`.
    ///
    /// The keys are spelled as in the JSON. One that is missing is an error, even for an optional model.
    @concurrent
    public func decoded<Model: Decodable & SendableMetatype>(
        _ type: Model.Type = Model.self, at key: String, _ keys: String...
    )
        async throws -> sending Model
    {
        try await decoded { try $0.decode(type, at: [key] + keys) }
    }

    /// Awaits the response, and runs your own parser on it off the caller's actor.
    @concurrent
    public func decoded<Value>(_ decode: @Sendable (Response) throws -> Value) async throws -> sending Value {
        let response = try await value
        let outcome = Result { try decode(response) }
        // A caller who cancelled during decoding must not get this stale outcome. A download that has replaced its file
        // can no longer be cancelled.
        guard !Task.isCancelled || response.fileURL != nil else {
            throw ServiceError.cancelled.annotated(with: response.request)
        }
        return try outcome.mapError { $0.annotated(decoding: response).mapped(by: mapError) }.get()
    }

    private func onOutcome(_ handler: Handler<Result<Response, any Error>>) -> Self {
        enqueue { state in try await handler.call(state.outcome.mapError { $0.receive() }) }
    }

    /// No handler sees a success once `cancel` has returned.
    private func deliver(
        _ outcome: Result<Response, any Error>, to handler: (Result<Response, any Error>) throws -> Void
    ) throws {
        guard case .success(let response) = outcome else { return try handler(outcome) }
        let result = Result(catching: checkCancellation).map { response }
        try handler(result)
        _ = try result.get()
    }
}
