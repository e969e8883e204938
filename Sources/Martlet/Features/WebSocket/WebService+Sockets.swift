import Foundation

extension WebService {
    /// Opens a WebSocket. The handshake is an ordinary GET, with the service's headers, cookies and middleware.
    ///
    /// The path may be a `ws://` or `wss://` URL, and so may the service's base. `.Timeout` covers the handshake only.
    ///
    /// - Throws: A ``ServiceError`` of kind `status`, with the response, if the server refuses.
    public nonisolated(nonsending) func webSocket(
        _ path: String = "", parameters: [String: Any?]? = nil, protocols: [String] = [], options: [Request.Option] = []
    ) async throws -> ServiceSocket {
        try await connect(resolveHandshake(path, parameters, options), protocols: protocols)
    }

    /// Opens a WebSocket, with a model as the parameters.
    @_disfavoredOverload
    public nonisolated(nonsending) func webSocket(
        _ path: String = "", parameters: some Encodable, protocols: [String] = [], options: [Request.Option] = []
    ) async throws -> ServiceSocket {
        try await connect(resolveHandshake(path, parameters, options), protocols: protocols)
    }

    /// Opens a WebSocket at an endpoint.
    public nonisolated(nonsending) func webSocket(
        _ endpoint: some Endpoint, protocols: [String] = [], options: [Request.Option] = []
    )
        async throws -> ServiceSocket
    {
        try await connect(resolveHandshake(endpoint, options), protocols: protocols)
    }

    /// One WebSocket after another: when a socket ends, a new one is opened after a jittered backoff.
    ///
    /// A lost connection ends a socket's ``ServiceSocket/messages`` without an error, but its `send` throws; catch
    /// that to get the next socket. The sequence itself ends when you close a socket, or the server closes one
    /// normally. It throws when it is cancelled, and on a refusal or a failure that will not pass.
    public func webSockets(
        _ path: String = "", parameters: [String: Any?]? = nil, protocols: [String] = [],
        options: [Request.Option] = [],
        clock: any Clock<Duration> = ContinuousClock()
    ) -> ServiceSequence<ServiceSocket> {
        let request = Result { try resolveHandshake(path, parameters, options) }
        return reconnecting(protocols: protocols, clock: clock) { try request.get() }
    }

    /// One WebSocket after another at an endpoint, whose request is made anew for each.
    public func webSockets(
        _ endpoint: some Endpoint, protocols: [String] = [], options: [Request.Option] = [],
        clock: any Clock<Duration> = ContinuousClock()
    ) -> ServiceSequence<ServiceSocket> {
        reconnecting(protocols: protocols, clock: clock) { try resolveHandshake(endpoint, options) }
    }

    private func reconnecting(
        protocols: [String], clock: any Clock<Duration>, request: @escaping @Sendable () throws -> Request
    ) -> ServiceSequence<ServiceSocket> {
        ServiceSequence {
            let start: ContinuousClock.Instant = .now
            return SocketSource(clock: clock) {
                try await connect(request().continuing(from: start), protocols: protocols, isReplaced: true)
            }.next
        }
    }

    private func resolveHandshake(_ path: String, _ parameters: Any?, _ options: [Request.Option]) throws -> Request {
        try forSockets.resolve(.GET, Address.handshakeURL(path), parameters, options)
    }

    private func resolveHandshake(_ endpoint: some Endpoint, _ options: [Request.Option]) throws -> Request {
        try forSockets.resolve(endpoint, options, rewritingURLs: Address.handshakeURL)
    }

    private func connect(_ original: Request, protocols: [String], isReplaced: Bool = false) async throws
        -> ServiceSocket
    {
        var request = original
        do {
            guard request.method == .GET, request.body == nil, request.downloadDestination == nil else {
                throw ServiceError.invalid("A WebSocket's handshake is a GET, with no body and no .Download")
            }
            let handshake = try ServiceSocket.Handshake(protocols: protocols)
            request.context[ServiceSocket.Handshake.self] = handshake
            // As for a stream, neither the cache nor another caller's transfer may answer.
            request.wantsStream = true
            request.acceptsStatus = { _ in true }
            let task: ServiceTask = start { request }
            let (channel, response) = try await handshake.finish(.of { try await task.value.collected() })
            return ServiceSocket(channel: channel, response: response, isReplaced: isReplaced)
        } catch {
            throw error.naming(request)
        }
    }
}
