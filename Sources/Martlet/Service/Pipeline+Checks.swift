import Foundation

// The joints between the stages, which hold users' middleware and transports to the rules.
extension Pipeline {
    /// A middleware and all that lies beneath it.
    struct Layer: Transport {
        let middleware: any Middleware
        let next: any Transport
        let keeper: LiveBodyKeeper?

        func send(_ request: Request) async throws -> Response {
            guard let keeper else { return try await middleware.send(request, next: next) }
            return try keeper.restoring(try await middleware.send(request, next: next), to: request)
        }
    }

    /// Lies beneath users' middleware, which may have changed anything, and may want to decode the response.
    struct Entrance: Middleware {
        let coding: JSONCoding

        func send(_ request: Request, next: any Transport) async throws -> Response {
            do {
                var response: Response = try await next.send(request.validated())
                response.label(request: request, coding: coding)
                return response
            } catch let error as ServiceError {
                throw error.hidingSecrets(of: request)
            }
        }
    }

    /// Lies beneath the network middleware, which so sees a live body whichever transport has answered.
    struct LiveBodies: Middleware {
        func send(_ request: Request, next: any Transport) async throws -> Response {
            var response: Response = try await next.send(request)
            guard request.wantsStream, response.isSuccess, response.stream == nil else { return response }
            response.stream = try response.pieces()
            response.data = Data()
            return response
        }
    }

    /// Runs the network middleware. The stages above learn what it sent, and get no live body that was not asked for.
    struct NetworkStages: Middleware {
        let stages: [any Middleware]
        let keeper: LiveBodyKeeper?
        let coding: JSONCoding

        func send(_ request: Request, next: any Transport) async throws -> Response {
            let sent = Locked<[Request]>([])
            let witness = ClosureMiddleware { request, next in
                sent.withLock { $0.append(request) }
                return try await next.send(request)
            }
            let all: [any Middleware] = stages + [Entrance(coding: coding), witness]
            let top: any Transport = all.reversed().reduce(next) { Layer(middleware: $1, next: $0, keeper: keeper) }
            var response: Response = try await top.send(request)
            response.context[Response.Sent.self] = Response.Sent(requests: sent.current)
            response.label(request: request, coding: coding)
            return response.mustBeCollected(for: request) ? try await response.collected() : response
        }
    }

    /// Lies just above the transport.
    struct Exit: Transport {
        let transport: any Transport
        let keeper: LiveBodyKeeper?
        let coding: JSONCoding

        func send(_ original: Request) async throws -> Response {
            if Task.isCancelled { throw ServiceError.cancelled }
            var request = original
            // The head alone would be a whole request, so a stream or a file must first prove to be empty.
            if request.body?.knownLength == 0 { request = try await Self.withEmptyBody(request) }
            try prepare(&request)
            var response: Response = try await transport.send(request)
            try receive(&response, to: &request)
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
        private func prepare(_ request: inout Request) throws {
            try request.checkCredential()
            if let handshake = request.handshake { request = handshake.offer(request) }
            request.dropTunnelledProxyCredentials()
            keeper?.willSend()
        }

        @inline(never)
        private func receive(_ response: inout Response, to request: inout Request) throws {
            if response.context[RefusedRedirect.self] != nil { request.followsRedirects = false }
            response.request = request
            let keeper: LiveBodyKeeper? = request.wantsStream ? keeper : nil
            if let keeper { response = keeper.receiving(response) }
            try response.holdToStatedLength()
            keeper?.keep(response, to: request)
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
}

extension Response {
    /// Gives a response that may be a user's own what every response has.
    mutating func label(request: Request, coding: JSONCoding) {
        if self.request == nil { self.request = request }
        self.coding = coding
    }

    /// Only a successful body is live, and only if that was asked for.
    func mustBeCollected(for request: Request) -> Bool { stream != nil && !(request.wantsStream && isSuccess) }
}
