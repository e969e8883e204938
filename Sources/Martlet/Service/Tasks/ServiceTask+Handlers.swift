import Foundation

extension ServiceTask {
    /// Handles the body and the response on the main actor.
    @discardableResult
    public func response(_ handler: @escaping @MainActor (Data, Response) throws -> Void) -> Self {
        onSuccess(.main { try handler($0.data, $0) }) { response, _ in response }
    }

    /// Handles the body and the response on a queue.
    @discardableResult
    public func response(queue: DispatchQueue, _ handler: @escaping @Sendable (Data, Response) throws -> Void) -> Self {
        onSuccess(.queue(queue) { try handler($0.data, $0) }) { response, _ in response }
    }

    /// Handles the body as JSON on the main actor. It is parsed off the main queue, once for all handlers.
    @discardableResult
    public func responseJSON(_ handler: @escaping @MainActor (JSON) throws -> Void) -> Self {
        onSuccess(.main(handler), read: Self.parseOnce)
    }

    /// Handles the body as JSON on a queue.
    @discardableResult
    public func responseJSON(queue: DispatchQueue, _ handler: @escaping @Sendable (JSON) throws -> Void) -> Self {
        onSuccess(.queue(queue, handler), read: Self.parseOnce)
    }

    /// Handles the body as a model on the main actor. It is decoded off the main queue.
    @discardableResult
    public func responseJSON<Model: Decodable & SendableMetatype>(
        _ type: Model.Type = Model.self, _ handler: @escaping @MainActor (Model) throws -> Void
    ) -> Self {
        onSuccess(.main(handler)) { response, _ in try response.decode(type) }
    }

    /// Handles the body as a model on a queue.
    @discardableResult
    public func responseJSON<Model: Decodable & SendableMetatype>(
        _ type: Model.Type = Model.self, queue: DispatchQueue, _ handler: @escaping @Sendable (Model) throws -> Void
    ) -> Self {
        onSuccess(.queue(queue, handler)) { response, _ in try response.decode(type) }
    }

    /// Handles the JSON inside an envelope on the main actor. A key that is missing is an error.
    @discardableResult
    public func responseJSON(at key: String, _ keys: String..., handler: @escaping @MainActor (JSON) throws -> Void)
        -> Self
    {
        onSuccess(.main(handler)) { response, _ in try response.decode(at: [key] + keys) }
    }

    /// Handles the JSON inside an envelope on a queue.
    @discardableResult
    public func responseJSON(
        at key: String, _ keys: String..., queue: DispatchQueue, _ handler: @escaping @Sendable (JSON) throws -> Void
    )
        -> Self
    {
        onSuccess(.queue(queue, handler)) { response, _ in try response.decode(at: [key] + keys) }
    }

    /// Handles a model inside an envelope on the main actor. A key that is missing is an error.
    @discardableResult
    public func responseJSON<Model: Decodable & SendableMetatype>(
        _ type: Model.Type = Model.self, at key: String, _ keys: String...,
        handler: @escaping @MainActor (Model) throws -> Void
    ) -> Self {
        onSuccess(.main(handler)) { response, _ in try response.decode(type, at: [key] + keys) }
    }

    /// Handles a model inside an envelope on a queue.
    @discardableResult
    public func responseJSON<Model: Decodable & SendableMetatype>(
        _ type: Model.Type = Model.self, at key: String, _ keys: String..., queue: DispatchQueue,
        _ handler: @escaping @Sendable (Model) throws -> Void
    ) -> Self {
        onSuccess(.queue(queue, handler)) { response, _ in try response.decode(type, at: [key] + keys) }
    }

    /// Handles the body as text on the main actor.
    @discardableResult
    public func responseString(_ handler: @escaping @MainActor (String) throws -> Void) -> Self {
        onSuccess(.main(handler)) { response, _ in try response.text() }
    }

    /// Handles the body as text on a queue.
    @discardableResult
    public func responseString(queue: DispatchQueue, _ handler: @escaping @Sendable (String) throws -> Void) -> Self {
        onSuccess(.queue(queue, handler)) { response, _ in try response.text() }
    }

    /// Handles a failure of the request, or of an earlier handler, on the main actor.
    ///
    /// Later error handlers get the same error, or the one that this handler throws. This one also gets the failure of
    /// a later handler that has no error handler after it.
    @discardableResult
    public func responseError(_ handler: @escaping @MainActor (any Error) throws -> Void) -> Self {
        onFailure(.main(handler)) { $0 }
    }

    /// Handles a failure of the request, or of an earlier handler, on a queue.
    @discardableResult
    public func responseError(queue: DispatchQueue, _ handler: @escaping @Sendable (any Error) throws -> Void) -> Self {
        onFailure(.queue(queue, handler)) { $0 }
    }

    /// Handles, on the main actor, a `status` failure whose body decodes as the API's error model, or a failure that
    /// `mapError` has made one.
    ///
    /// Other failures pass it by, so follow it with a plain ``responseError(_:)``, which sees them all.
    @discardableResult
    public func responseError<Model: Decodable & SendableMetatype>(
        _ type: Model.Type, _ handler: @escaping @MainActor (Model) throws -> Void
    ) -> Self {
        onFailure(.main(handler)) { Self.model(type, of: $0) }
    }

    /// Handles, on a queue, a `status` failure whose body decodes as the API's error model.
    @discardableResult
    public func responseError<Model: Decodable & SendableMetatype>(
        _ type: Model.Type, queue: DispatchQueue, _ handler: @escaping @Sendable (Model) throws -> Void
    ) -> Self {
        onFailure(.queue(queue, handler)) { Self.model(type, of: $0) }
    }

    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    func onSuccess<Value>(_ handler: Handler<Value>, read: @escaping @Sendable (Response, inout JSON?) throws -> Value)
        -> Self
    {
        enqueue { [self] state in
            guard case .success(let response) = state.outcome else { return }
            try checkCancellation()
            let value: Value
            do { value = try read(response, &state.json) } catch {
                throw error.annotated(decoding: response).mapped(by: mapError)
            }
            do { try await handler.call(value) { try self.checkCancellation() } } catch let error as ServiceError {
                // A handler may have thrown while decoding a `JSON`, and such an error has no response, and no request
                // whose secrets to mask.
                throw error.kind == .decoding
                    ? error.annotated(decoding: response) : error.hidingSecrets(of: response.request)
            }
        }
    }

    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    private func onFailure<Value>(_ handler: Handler<Value>, read: @escaping @Sendable (any Error) -> Value?) -> Self {
        enqueue(onFailure: { failure in if let value = failure.receive(by: read) { try await handler.call(value) } })
    }

    /// A `decoding` error is left out, since a loose error model would fit a good body and hide the fault.
    private static func model<Model: Decodable>(_ type: Model.Type, of error: any Error) -> Model? {
        (error as? ServiceError)?.kind == .decoding ? nil : error.responseBody(as: type)
    }

    @Sendable
    private static func parseOnce(_ response: Response, parsed: inout JSON?) throws -> JSON {
        if let parsed { return parsed }
        let json = try response.json()
        parsed = json
        return json
    }
}
