import Foundation

/// One pass over a stream of events, across its connections.
final class EventSource {
    private let service: WebService
    private let request: Result<Request, any Error>
    private let clock: any Clock<Duration>
    private var reader: EventReader?
    /// Nil until the first connection.
    private var lastID: String?
    private var delay: Duration = .seconds(3)
    private var failures = 0

    init(service: WebService, request: Result<Request, any Error>, clock: any Clock<Duration>) {
        self.service = service
        // One deadline covers all the connections.
        self.request = request.map { original in
            var request = original
            request.startClock()
            return request
        }
        self.clock = clock
    }

    func next() async throws -> ServerSentEvent? {
        let request: Request = try request.get()
        while true {
            do {
                guard let reader = try await connected(request) else { return nil }
                if let event = try await reader.next() { return event }
            } catch let error as ServiceError where lastID != nil && request.isSafeToRepeat && Self.isTransient(error) {
                if reader == nil { failures += 1 }
            } catch {
                throw error.naming(request)
            }
            guard request.isSafeToRepeat else { return nil }
            if let ended = reader.taken() {
                lastID = ended.lastID
                delay = ended.reconnectionDelay ?? delay
            }
            let wait: Duration = max(delay, Reconnection.backoff(afterFailures: failures))
            if let deadline = request.deadline, deadline <= .now + wait {
                throw ServiceError.deadlinePassed.about(request)
            }
            do { try await clock.sleep(for: wait) } catch is CancellationError {
                throw ServiceError.cancelled.about(request)
            }
        }
    }

    /// Behind a gateway, a server that is restarting shows as 502, 503 or 504.
    private static func isTransient(_ error: ServiceError) -> Bool {
        if error.kind == .status { return [502, 503, 504].contains(error.response?.statusCode) }
        return error.kind == .connection || error.kind == .timedOut
    }

    /// Nil when the server says to stop.
    private func connected(_ original: Request) async throws -> EventReader? {
        if let reader { return reader }
        var request = original
        request.headers[Request.Headers.accept] = request.headers[Request.Headers.accept] ?? "text/event-stream"
        request.headers[Request.Headers.cacheControl] = request.headers[Request.Headers.cacheControl] ?? "no-cache"
        if let lastID { request.headers["Last-Event-ID"] = lastID.isEmpty ? nil : lastID.printable }
        let stream: ResponseStream = try await service.open(request)
        guard stream.response.statusCode != 204 else { return nil }
        guard stream.response.headers.mediaType == "text/event-stream" else {
            throw stream.notEvents
        }
        lastID = request.headers["Last-Event-ID"] ?? ""
        failures = 0
        reader = EventReader(stream.open(), response: stream.response, lastID: lastID ?? "")
        return reader
    }
}
