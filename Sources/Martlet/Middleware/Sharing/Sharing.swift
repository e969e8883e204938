/// Lets identical GETs in flight share one transfer, which stops only when its last caller has gone.
struct Sharing: Middleware {
    private final class Flight: Sendable {
        let outcome = Promise<Response>()
    }

    /// Rises when a write overtakes a flight, so that later GETs do not join what began before it.
    private let epoch = Locked(0)
    private let flights = Locked<[[String]: (flight: Flight, callers: Int)]>([:])

    func send(_ request: Request, next: any Transport) async throws -> Response {
        guard request.sharesTransfer, request.method == .GET, request.body == nil, !request.wantsStream else {
            defer { if !request.method.isSafe { noteWrite(to: request.url.absoluteString) } }
            return try await next.send(request)
        }
        return try await share(request, next: next)
    }

    private func share(_ request: Request, next: any Transport) async throws -> Response {
        let settings: [Any] = [
            request.cachePolicy.rawValue, request.maxResponseSize, request.idleTimeout,
            request.cacheLifetime ?? .zero, request.decompression ?? true,
        ]
        let key: [String] =
            [request.url.absoluteString, "\(settings) \(epoch.current)"]
            + request.headers.map { "\($0.name.lowercased()):\($0.value)" }.sorted()
        let (flight, callers) = flights.withLock { flights in
            flights[key, default: (Flight(), 0)].callers += 1
            return flights[key] ?? (Flight(), 1)
        }
        if callers == 1 { start(flight, key: key, request, next: next) }
        defer { leave(flight, key: key) }
        var response: Response = try await flight.outcome.sharedValue(orIfCancelled: ServiceError.cancelled)
        guard callers > 1 else { return response }
        // Network middleware may have signed the shared request as its first caller.
        if let sent = response.request, !Self.hasSameCredentials(sent, request) { return try await next.send(request) }
        response.request = request
        return response
    }

    private static func hasSameCredentials(_ sent: Request, _ request: Request) -> Bool {
        let added: [Request.Headers.Field] = sent.headers.filter { sent.headers[$0.name] != request.headers[$0.name] }
        return sent.url == request.url && !added.contains { Redaction.isSecret($0.name) }
    }

    private func noteWrite(to url: String) {
        if flights.withLock({ $0.keys.contains { $0.first == url } }) { epoch.withLock { $0 += 1 } }
    }

    private func start(_ flight: Flight, key: [String], _ request: Request, next: any Transport) {
        let transfer = Task<Void, Never> {
            let outcome: Result<Response, any Error> = await .of { try await next.send(request) }
            // Removed first, so that a request made after the response never gets it.
            flights.withLock { if $0[key]?.flight === flight { $0[key] = nil } }
            flight.outcome.settle(outcome)
        }
        flight.outcome.observe { _ in transfer.cancel() }
    }

    private func leave(_ flight: Flight, key: [String]) {
        let wasLast: Bool = flights.withLock { flights in
            guard let entry = flights[key], entry.flight === flight else { return false }
            flights[key] = entry.callers > 1 ? (flight, entry.callers - 1) : nil
            return entry.callers == 1
        }
        if wasLast { flight.outcome.settle(.failure(ServiceError.cancelled)) }
    }
}
