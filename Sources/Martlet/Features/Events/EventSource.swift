import Foundation

/// One pass over a stream of events, across its connections.
final class EventSource {
    private let service: WebService
    private let request: Result<Request, any Error>
    private let clock: any Clock<Duration>
    private let start = ContinuousClock.now
    private var reader: EventReader?
    /// Nil until the first stream has opened.
    private var lastID: String?
    private var hasBeenAnswered = false
    /// The server's `retry` field.
    private var delay = Duration.seconds(3)
    private var backoff = Backoff()

    init(service: WebService, request: Result<Request, any Error>, clock: any Clock<Duration>) {
        self.service = service
        self.request = request
        self.clock = clock
    }

    var pass: ServiceSequence<ServerSentEvent>.Pass { (ready: { self.reader?.ready() }, next: next) }

    private func next() async throws -> ServerSentEvent? {
        let request = try request.get()
        while true {
            var wait = Duration.zero
            var refusal: Response?
            do {
                guard let reader = try await connected(request) else { return nil }
                if let event = try await reader.next() { return event }
                guard request.isSafeToRepeat else { return nil }
            } catch let error as ServiceError {
                if error.response != nil { hasBeenAnswered = true }
                // If no server has ever answered, the URL is likely to be wrong, and waiting would hide that.
                guard hasBeenAnswered, error.isTransient, request.isSafeToRepeat else { throw error.about(request) }
                refusal = error.response
                if reader == nil { wait = try backoff.nextWaitToReconnect(after: refusal) }
            }
            if let ended = reader.taken() {
                lastID = ended.lastID
                delay = ended.reconnectionDelay ?? delay
            }
            try await sleep(for: max(wait, delay), request, after: refusal)
        }
    }

    /// One `.Timeout` covers all the connections.
    private func timeLeft(for request: Request) -> Duration? { request.timeout.map { $0.clamped - (.now - start) } }

    private func sleep(for wait: Duration, _ request: Request, after refusal: Response?) async throws {
        if let left = timeLeft(for: request), left <= wait {
            let cause = refusal.map { " after status \($0.statusCode)" } ?? ""
            throw ServiceError(.timedOut, "The wait to reconnect\(cause) would pass the .Timeout", response: refusal)
                .about(request)
        }
        do { try await clock.sleep(for: wait) } catch is CancellationError {
            throw ServiceError.cancelled.about(request)
        }
    }

    /// Nil when the server says to stop.
    private func connected(_ original: Request) async throws -> EventReader? {
        if let reader { return reader }
        var request = original
        request.timeout = timeLeft(for: original)
        request.headers[Request.Headers.accept] = request.headers[Request.Headers.accept] ?? "text/event-stream"
        request.headers[Request.Headers.cacheControl] = request.headers[Request.Headers.cacheControl] ?? "no-cache"
        if let lastID { request.headers["Last-Event-ID"] = lastID.isEmpty ? nil : lastID.printable }
        let stream = try await service.stream(request, continuingFrom: start)
        guard stream.response.statusCode != 204 else { return nil }
        guard stream.response.headers.mediaType == "text/event-stream" else {
            // A body of unknown length may never end.
            let length: Int? = stream.response.headers[Request.Headers.contentLength].flatMap { Int($0) }
            let isShort = (length ?? .max) <= EventReader.maxStartLength
            throw stream.notEvents(body: isShort ? (try? await stream.data()) ?? Data() : Data())
        }
        hasBeenAnswered = true
        backoff.reset()
        reader = EventReader(stream, lastID: request.headers["Last-Event-ID"] ?? "")
        return reader
    }
}
