import Foundation

// Requests are resolved on the caller's actor. A model of a main-actor target is `Encodable` only there.

extension WebService {
    /// Starts a request, and returns when the head of an accepted response has arrived.
    ///
    /// Any other status throws, with the body. ``Request/Option/Timeout(_:)`` covers the whole stream.
    public nonisolated(nonsending) func stream(
        _ method: Request.Method = .GET, _ path: String = "", parameters: [String: Any?]? = nil,
        options: [Request.Option] = []
    ) async throws -> ResponseStream {
        try await open(resolve(method, path, parameters, options))
    }

    /// Starts a stream, with a model as the parameters.
    @_disfavoredOverload
    public nonisolated(nonsending) func stream(
        _ method: Request.Method = .GET, _ path: String = "", parameters: some Encodable, options: [Request.Option] = []
    ) async throws -> ResponseStream {
        try await open(resolve(method, path, parameters, options))
    }

    /// Starts an endpoint's request as a stream.
    public nonisolated(nonsending) func stream(_ endpoint: some Endpoint, options: [Request.Option] = []) async throws
        -> ResponseStream
    {
        try await open(resolve(endpoint, options))
    }

    /// Server-sent events from a GET that reconnects by itself, with `Last-Event-ID`.
    ///
    /// It waits as long as the server's `retry:` says, or 3 seconds, and longer while reconnecting fails. Status 204
    /// ends it. It throws if the first connection fails, on a failed status but a gateway's, on another content type,
    /// and when it is cancelled.
    public func events(
        _ path: String = "", parameters: [String: Any?]? = nil, options: [Request.Option] = [],
        clock: any Clock<Duration> = ContinuousClock()
    ) -> ServiceSequence<ServerSentEvent> {
        let request = Result { try resolve(.GET, path, parameters, options) }
        return ServiceSequence { EventSource(service: self, request: request, clock: clock).next }
    }

    /// Server-sent events from an endpoint, whose request is made again to reconnect.
    ///
    /// Only a request that `.retry` would resend reconnects. The events of any other, such as a POST, end with its
    /// response.
    public func events(
        _ endpoint: some Endpoint, options: [Request.Option] = [], clock: any Clock<Duration> = ContinuousClock()
    ) -> ServiceSequence<ServerSentEvent> {
        ServiceSequence {
            EventSource(service: self, request: Result { try resolve(endpoint, options) }, clock: clock).next
        }
    }

    func open(_ original: Request) async throws -> ResponseStream {
        var request = original
        guard request.downloadDestination == nil else {
            throw ServiceError.invalid("A stream cannot also be a .Download")
        }
        request.wantsStream = true
        request.startClock()
        return try await ResponseStream(start { request }.value, deadline: request.deadline)
    }
}
