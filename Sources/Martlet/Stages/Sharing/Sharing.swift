/// Lets identical GETs in flight share one transfer, which stops only when its last caller has gone.
struct Sharing: Middleware {
    /// The transfers in flight, which copies of a service have in common.
    struct Flights: Sendable {
        /// Incremented when a write to a URL ends while a GET of that URL is in flight, so that later GETs do not join
        /// the older transfer.
        fileprivate let epoch = Locked(0)
        fileprivate let byKey = Locked<[[String]: (flight: Flight, callers: Int)]>([:])
    }

    fileprivate final class Flight: Sendable {
        let outcome = Promise<Response>()
    }

    let flights: Flights
    let keys: KeyRule
    let hasNetworkMiddleware: Bool

    func send(_ request: Request, next: any Transport) async throws -> Response {
        guard request.sharesTransfer, request.method == .GET, request.acceptsReusedResponse,
            let owner = keys.key(for: request)
        else {
            defer { if !request.method.isSafe { noteWrite(to: request.url.absoluteString) } }
            return try await next.send(request)
        }
        return try await share(request, as: owner, next: next)
    }

    private func share(_ request: Request, as owner: RequestKey, next: any Transport) async throws -> Response {
        let key = flightKey(of: request, identity: owner.identity)
        let (flight, callers) = flights.byKey.withLock { flights in
            flights[key, default: (Flight(), 0)].callers += 1
            return flights[key] ?? (Flight(), 1)
        }
        if callers == 1 { start(flight, key: key, request, next: next) } else { request.record?.beginExchange() }
        defer { leave(flight, key: key) }
        let outcome: Result<Response, any Error> = await .of {
            try await flight.outcome.sharedValue(orIfCancelled: ServiceError.cancelled)
        }
        guard callers > 1, !Task.isCancelled else { return try outcome.get() }
        if case .failure(let error) = outcome { request.record?.endExchange(with: error) }
        switch outcome {
        case .success(var response) where keys.wasFetched(response, with: owner):
            response.request = request
            return response
        // With network middleware, the first caller's request may have been changed in unknown ways, so its error is
        // not shared.
        case .failure(let error) where !hasNetworkMiddleware: throw error
        default: return try await next.send(request)
        }
    }

    /// The key on which requests share a transfer. No `Vary` is known yet, so negotiation and condition headers must be
    /// equal too.
    private func flightKey(of request: Request, identity: String) -> [String] {
        let settings: [Any] = [
            request.cachePolicy.rawValue, request.maxResponseSize, request.idleTimeout,
            request.avoidedNetworks.rawValue, request.cacheLifetime ?? .zero, request.decompression ?? true,
            flights.epoch.current,
        ]
        var headers = request.headers
        headers.removeAll { HarmlessHeaders.tracing.contains($0) || keys.ignoredHeaders.contains($0) }
        return [request.url.absoluteString, "\(settings)", identity]
            + headers.map { "\($0.name.lowercased()):\($0.value)" }.sorted()
    }

    private func noteWrite(to url: String) {
        if flights.byKey.withLock({ $0.keys.contains { $0.first == url } }) { flights.epoch.withLock { $0 += 1 } }
    }

    private func start(_ flight: Flight, key: [String], _ request: Request, next: any Transport) {
        let transfer = Task<Void, Never> {
            let outcome: Result<Response, any Error> = await .of { try await next.send(request) }
            // Removed first, so that a request made after the response never gets it.
            flights.byKey.withLock { if $0[key]?.flight === flight { $0[key] = nil } }
            flight.outcome.settle(outcome)
        }
        flight.outcome.observe { _ in transfer.cancel() }
    }

    private func leave(_ flight: Flight, key: [String]) {
        let wasLast = flights.byKey.withLock { flights in
            guard let entry = flights[key], entry.flight === flight else { return false }
            flights[key] = entry.callers > 1 ? (flight, entry.callers - 1) : nil
            return entry.callers == 1
        }
        if wasLast { flight.outcome.settle(.failure(ServiceError.cancelled)) }
    }
}

extension Request {
    /// Whether a response that was fetched for another request could answer it. A stream or a socket has one reader.
    var acceptsReusedResponse: Bool { body == nil && !wantsStream && handshake == nil && !isDryRun }
}
