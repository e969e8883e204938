import Foundation

extension WebService {
    /// Server-sent events from a GET that reconnects by itself, with `Last-Event-ID`.
    ///
    /// It waits as long as the server's `retry:` says, or 3 seconds, and as `.retry` would if that is longer. Status
    /// 204 ends it. It throws if the server cannot be reached at first, on a failure that `.retry` would not try again,
    /// on another content type, and when it is cancelled.
    public func events(
        _ path: String = "", parameters: [String: Any?]? = nil, options: [Request.Option] = [],
        clock: any Clock<Duration> = ContinuousClock()
    ) -> ServiceSequence<ServerSentEvent> {
        // Resolve the request now, since a model from a main-actor module is `Encodable` only on the caller's actor.
        let request = Result { try makeRequest(.GET, path, parameters: parameters, options: options) }
        return events(clock: clock) { try request.get() }
    }

    /// Server-sent events from a GET of a URL, which reconnects by itself.
    @_disfavoredOverload
    public func events(_ url: URL, options: [Request.Option] = [], clock: any Clock<Duration> = ContinuousClock())
        -> ServiceSequence<ServerSentEvent>
    {
        let request = Result { try makeRequest(.GET, url, options: options) }
        return events(clock: clock) { try request.get() }
    }

    /// Server-sent events from an endpoint, whose request is sent again to reconnect.
    ///
    /// Only a request that `.retry` would resend reconnects. The events of any other, such as a POST, end with its
    /// response.
    public func events(
        _ endpoint: some Endpoint, options: [Request.Option] = [], clock: any Clock<Duration> = ContinuousClock()
    ) -> ServiceSequence<ServerSentEvent> {
        events(clock: clock) { try makeRequest(endpoint, options: options) }
    }

    private func events(clock: any Clock<Duration>, request: @escaping @Sendable () throws -> Request)
        -> ServiceSequence<ServerSentEvent>
    {
        sequence { service in
            .buffered { EventSource(service: service, request: Result(catching: request), clock: clock).pass }
        }
    }
}
