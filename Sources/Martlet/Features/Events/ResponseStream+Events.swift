import Foundation

extension ResponseStream {
    /// What the events so far say about reconnecting.
    private struct Position: Equatable, Sendable {
        let retry: Duration?
        let lastID: String
    }

    /// The body's server-sent events. This does not reconnect; `WebService.events` does.
    public var events: ServiceSequence<ServerSentEvent> {
        ServiceSequence.buffered {
            let reader = EventReader(self)
            // A stream with another content type is still read, and is an error only if it ends with no event.
            var isKnownGood = [nil, "text/event-stream"].contains(response.headers.mediaType)
            // The reader has parsed further, so the position comes from the event.
            func deliver(_ event: ServerSentEvent) -> ServerSentEvent {
                remember(Position(retry: event.retry, lastID: event.id ?? ""))
                isKnownGood = true
                return event
            }
            func next() async throws -> ServerSentEvent? {
                let outcome = await Result.of(reader.next)
                if case .success(let event?) = outcome { return deliver(event) }
                // A server may send `retry` or `id` after its last event.
                remember(Position(retry: reader.reconnectionDelay, lastID: reader.lastID))
                _ = try outcome.get()
                guard isKnownGood else { throw notEvents(body: reader.start) }
                return nil
            }
            return (ready: { reader.ready().map(deliver) }, next: next)
        }.mappingErrors(by: bytes.mapError)
    }

    /// How long the server asks you to wait before you reconnect: the last `retry` that ``events`` has read.
    public var retry: Duration? { context[Position.self]?.retry }

    /// What to send as `Last-Event-ID` when you reconnect: the last `id` that ``events`` has read.
    public var lastEventID: String? { context[Position.self].flatMap { $0.lastID.isEmpty ? nil : $0.lastID } }

    /// The error has the body, which is often the server's reason in JSON.
    func notEvents(body: Data) -> ServiceError {
        var response = response
        response.data = body
        let type = response.headers.mediaType?.printable.prefix(80) ?? "no content type"
        let error = ServiceError(.decoding, "Expected text/event-stream, got \(type)", response: response)
        return error.about(response.request)
    }

    private func remember(_ position: Position) {
        guard position != context[Position.self] else { return }
        context[Position.self] = position
    }
}
