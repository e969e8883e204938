import Foundation

extension WebService {
    /// Resolves a request as a verb would, and does not send it. Its `.Timeout` starts when it is sent.
    public func makeRequest(
        _ method: Request.Method = .GET, _ path: String = "", parameters: [String: Any?]? = nil,
        options: [Request.Option] = []
    ) throws -> Request { try resolve(method, path, parameters, options) }

    /// Resolves a request with a model as its parameters, and does not send it.
    @_disfavoredOverload
    public func makeRequest(
        _ method: Request.Method = .GET, _ path: String = "", parameters: some Encodable, options: [Request.Option] = []
    ) throws -> Request { try resolve(method, path, parameters, options) }

    /// Resolves an endpoint's request, and does not send it.
    public func makeRequest(_ endpoint: some Endpoint, options: [Request.Option] = []) throws -> Request {
        try resolve(endpoint, options)
    }

    /// Starts a request that is ready. One that no service has made gets this service's defaults for what it leaves
    /// unset.
    @discardableResult @_disfavoredOverload
    public func request(_ request: Request) -> ServiceTask { start { try adopt(request) } }

    /// Starts a `URLRequest`, with this service's defaults for what it leaves unset.
    @discardableResult
    public func request(_ urlRequest: URLRequest) -> ServiceTask { request(Request(urlRequest)) }

    /// Starts a `URLRequest` as a stream.
    public func stream(_ urlRequest: URLRequest) async throws -> ResponseStream {
        try await stream(Request(urlRequest))
    }

    /// Starts a request that is ready, as a stream.
    @_disfavoredOverload
    public func stream(_ request: Request) async throws -> ResponseStream { try await open { try adopt(request) } }

    /// Starts a request that this service has made, as a later step of a sequence such as a list's pages.
    ///
    /// It counts as made at `start`, so it fails if the user has changed since. It keeps its ``Request/serviceOrigin``,
    /// so a link that it follows gains no credentials.
    @discardableResult
    public func request(_ request: Request, continuingFrom start: ContinuousClock.Instant) -> ServiceTask {
        self.start { try adopt(request, continuingFrom: start) }
    }

    /// Starts a stream as a later step of a sequence, as ``request(_:continuingFrom:)`` does.
    public func stream(_ request: Request, continuingFrom start: ContinuousClock.Instant) async throws -> ResponseStream
    {
        try await open { try adopt(request, continuingFrom: start) }
    }

    private var compressesBodies: Bool {
        for case .CompressBody(let compresses) in options.reversed() { return compresses }
        return false
    }

    func adopt(_ given: Request, continuingFrom start: ContinuousClock.Instant? = nil) throws -> Request {
        var request = try given.validated()
        if given.serviceOrigin == nil {
            request.fillGaps(from: try resolve(.GET, request.url.absoluteString, nil, []))
            if compressesBodies { try request.compressBody() }
        }
        // Another service may have made the request. Use this service's origin, so that this service's credentials
        // never go to the other's.
        let base = try base(forSocket: request.handshake != nil)
        request.serviceOrigin = base?.origin ?? (start == nil ? nil : given.serviceOrigin) ?? request.origin
        request.wantsStream = request.downloadDestination != nil
        request.startedAt = start
        if request.timeout != nil { request.deadline = nil }
        return request
    }
}
