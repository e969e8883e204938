/// The last stage. It hands a request to the transport, and checks the response against its stated length and the size
/// limit.
struct TransportCheck: Transport {
    let transport: any Transport

    func send(_ original: Request) async throws -> Response {
        if Task.isCancelled { throw ServiceError.cancelled }
        if original.isPartOfDryRun { try await original.endDryRun() }
        var request = original
        // With a length of zero, the head alone is a complete request, so check first that the stream or file really is
        // empty.
        if request.body?.knownLength == 0 { request = try await Self.withEmptyBody(request) }
        try Self.prepare(&request)
        var response: Response
        while true {
            do {
                response = try await transport.send(request)
                break
            } catch is Request.StaleCredential {
                // Stale requests leave the transport's queue, so a refresh that goes to the same host is not behind them.
                request = try await Self.withRenewedCredential(request)
            } catch {
                request.record?.endExchange(with: error)
                throw error
            }
        }
        try Self.receive(&response, to: &request)
        if response.mustBeCollected(for: request) { response = try await response.collected() }
        try Self.finish(response, to: request)
        return response
    }

    // Inlined, these would enlarge the async frame that every request holds while it waits.

    @inline(never)
    private static func withEmptyBody(_ original: Request) async throws -> Request {
        var request = original
        if let body = request.body { request.body = .init(try await body.pieces.data()) }
        return request
    }

    @inline(never)
    private static func withRenewedCredential(_ original: Request) async throws -> Request {
        var request = original
        try await request.renewCredential()
        return request
    }

    @inline(never)
    private static func prepare(_ request: inout Request) throws {
        do {
            try request.checkCredential()
            if let handshake = request.handshake { request = try handshake.offer(request) }
            try request.signExchange()
        } catch {
            throw error.markedUnsent(in: request.record)
        }
        request.dropTunnelledProxyCredentials()
        request.record?.beginExchange()
    }

    @inline(never)
    private static func receive(_ response: inout Response, to request: inout Request) throws {
        if response.context[RefusedRedirect.self] != nil { request.followsRedirects = false }
        response.request = request
        request.handshake?.moveSocket(to: &response)
        try response.checkBodyIsPresent(for: request)
        try response.holdToStatedLength()
    }

    @inline(never)
    private static func finish(_ response: Response, to request: Request) throws {
        if response.isSuccess, let length = request.body?.knownLength {
            request.context[TransferProgress.Reporter.self]?.report(.up, completed: length, total: length)
        }
        guard response.data.count <= request.maxResponseSize else {
            throw ServiceError.bodyTooLarge(request.maxResponseSize)
        }
    }
}
