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
        try await socket(of: request(.GET, path, parameters: parameters, options: options + [.handshake(protocols)]))
    }

    /// Opens a WebSocket, with a model as the parameters.
    @_disfavoredOverload
    public nonisolated(nonsending) func webSocket(
        _ path: String = "", parameters: some Encodable, protocols: [String] = [], options: [Request.Option] = []
    ) async throws -> ServiceSocket {
        try await socket(of: request(.GET, path, parameters: parameters, options: options + [.handshake(protocols)]))
    }

    /// Opens a WebSocket at a URL.
    @_disfavoredOverload
    public nonisolated(nonsending) func webSocket(_ url: URL, protocols: [String] = [], options: [Request.Option] = [])
        async throws -> ServiceSocket
    {
        try await socket(of: request(.GET, url, options: options + [.handshake(protocols)]))
    }

    /// Opens a WebSocket at an endpoint.
    public nonisolated(nonsending) func webSocket(
        _ endpoint: some Endpoint, protocols: [String] = [], options: [Request.Option] = []
    )
        async throws -> ServiceSocket
    {
        try await socket(of: request(endpoint, options: options + [.handshake(protocols)]))
    }

    /// One WebSocket after another: when a socket ends, a new one is opened after a jittered backoff.
    ///
    /// A lost connection ends a socket's ``ServiceSocket/messages`` without an error, but its `send` throws; catch
    /// that to get the next socket. The sequence itself ends when you close a socket, or the server closes one
    /// normally. It throws when it is cancelled, on a refusal or a failure that `.retry` would not try again, and after
    /// a close code that objects to the client, such as 1008.
    public func webSockets(
        _ path: String = "", parameters: [String: Any?]? = nil, protocols: [String] = [],
        options: [Request.Option] = [],
        clock: any Clock<Duration> = ContinuousClock()
    ) -> ServiceSequence<ServiceSocket> {
        let request = Result {
            try makeRequest(.GET, path, parameters: parameters, options: options + [.handshake(protocols)])
        }
        return reconnecting(clock: clock) { try request.get() }
    }

    /// One WebSocket after another at a URL.
    @_disfavoredOverload
    public func webSockets(
        _ url: URL, protocols: [String] = [], options: [Request.Option] = [],
        clock: any Clock<Duration> = ContinuousClock()
    ) -> ServiceSequence<ServiceSocket> {
        let request = Result { try makeRequest(.GET, url, options: options + [.handshake(protocols)]) }
        return reconnecting(clock: clock) { try request.get() }
    }

    /// One WebSocket after another at an endpoint, whose request is made anew for each.
    public func webSockets(
        _ endpoint: some Endpoint, protocols: [String] = [], options: [Request.Option] = [],
        clock: any Clock<Duration> = ContinuousClock()
    ) -> ServiceSequence<ServiceSocket> {
        reconnecting(clock: clock) { try makeRequest(endpoint, options: options + [.handshake(protocols)]) }
    }

    private func reconnecting(clock: any Clock<Duration>, handshake: @escaping @Sendable () throws -> Request)
        -> ServiceSequence<ServiceSocket>
    {
        sequence { unmapped in
            ServiceSequence {
                let start = ContinuousClock.now
                return SocketSource(clock: clock) {
                    try await socket(of: unmapped.request(handshake(), continuingFrom: start))
                }.next
            }
        }
    }

    private func socket(of task: ServiceTask) async throws -> ServiceSocket {
        guard let socket = try await task.value.socket else {
            throw ServiceError(.invalidRequest, "The request is no WebSocket's handshake")
        }
        return socket.mappingErrors(by: mapError)
    }
}

extension Request.Option {
    fileprivate static func handshake(_ protocols: [String]) -> Self {
        .Context(ServiceSocket.Handshake(protocols: protocols))
    }
}
