import Foundation

extension WebService {
    /// Starts a request, and returns when the head of an accepted reply has arrived.
    ///
    /// Any other status throws, with the body. ``Request/Option/Timeout(_:)`` covers the whole stream.
    public func stream(
        _ method: Request.Method = .GET, _ path: String = "", parameters: [String: Any?]? = nil,
        options: [Request.Option] = []
    ) async throws -> ResponseStream {
        try await stream(resolve(method, path, parameters, options))
    }

    /// Starts a stream, with a model as the parameters.
    @_disfavoredOverload
    public func stream(
        _ method: Request.Method = .GET, _ path: String = "", parameters: some Encodable, options: [Request.Option] = []
    ) async throws -> ResponseStream {
        try await stream(resolve(method, path, parameters, options))
    }

    /// Starts an endpoint's request as a stream.
    public func stream(_ endpoint: some Endpoint, options: [Request.Option] = []) async throws -> ResponseStream {
        try await stream(resolve(endpoint, options))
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
        let payload: Request.Payload? = parameters.map(Request.Payload.init)
        return ServiceSequence {
            let request = Result { try resolve(.GET, path, payload?.value, options) }
            return EventSource(service: self, request: request, clock: clock).next
        }
    }

    /// Server-sent events from an endpoint, whose request is made again to reconnect.
    public func events(
        _ endpoint: some Endpoint, options: [Request.Option] = [], clock: any Clock<Duration> = ContinuousClock()
    ) -> ServiceSequence<ServerSentEvent> {
        ServiceSequence {
            EventSource(service: self, request: Result { try resolve(endpoint, options) }, clock: clock).next
        }
    }

    fileprivate func stream(_ request: Request) async throws -> ResponseStream {
        var request: Request = request
        guard request.isForMemory else {
            throw ServiceError.invalid("A stream cannot also be a .Download")
        }
        request.fields.destination = .stream
        return try await ResponseStream(start { request }.value)
    }
}

/// One pass over a stream of events, across its connections.
private final class EventSource {
    private let service: WebService
    private let request: Result<Request, any Error>
    private let clock: any Clock<Duration>
    private var reader: EventReader?
    /// Nil until the first connection.
    private var lastID: String?
    private var delay: Duration = .seconds(3)
    private var failures: Int = 0

    init(service: WebService, request: Result<Request, any Error>, clock: any Clock<Duration>) {
        self.service = service
        self.request = request
        self.clock = clock
    }

    func next() async throws -> ServerSentEvent? {
        let request: Request = try request.get()
        while true {
            do {
                guard let reader = try await connected(request) else { return nil }
                if let event = try await reader.next() { return event }
            } catch let error as ServiceError where lastID != nil && Self.mayPass(error) {
                if reader == nil { failures += 1 }
            }
            if let ended = reader.taken() {
                (lastID, delay) = (ended.lastID, ended.reconnectionDelay?.clamped ?? delay)
            }
            let backoff: Duration =
                failures == 0 ? .zero : min(.milliseconds(250) * (1 << min(failures, 8)), .seconds(60))
            let wait: Duration = max(delay, backoff * Double.random(in: 0.5...1))
            guard request.deadline.map({ .now + wait < $0 }) != false else {
                throw ServiceError.deadlinePassed.about(request)
            }
            do { try await clock.sleep(for: wait) } catch is CancellationError { throw ServiceError.cancelled }
        }
    }

    /// Behind a gateway, a server that is restarting shows as 502, 503 or 504.
    private static func mayPass(_ error: ServiceError) -> Bool {
        [.connection, .timedOut].contains(error.kind)
            || error.kind == .status && [502, 503, 504].contains(error.response?.statusCode)
    }

    /// Nil when the server says to stop.
    private func connected(_ original: Request) async throws -> EventReader? {
        if let reader { return reader }
        var request: Request = original
        request.headers[Request.Headers.accept] = request.headers[Request.Headers.accept] ?? "text/event-stream"
        request.headers[Request.Headers.cacheControl] = request.headers[Request.Headers.cacheControl] ?? "no-cache"
        if let lastID { request.headers["Last-Event-ID"] = lastID.isEmpty ? nil : lastID.printable }
        let stream: ResponseStream = try await service.stream(request)
        guard stream.response.statusCode != 204 else { return nil }
        guard stream.response.headers.mediaType == "text/event-stream" else {
            throw stream.notEvents.about(request)
        }
        (lastID, failures) = (request.headers["Last-Event-ID"] ?? "", 0)
        reader = EventReader(stream.body.open(), coding: service.coding, lastID: lastID ?? "")
        return reader
    }
}
