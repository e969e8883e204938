import Foundation

/// A web service: a base URL, and the settings that its requests share.
///
/// It is a value, and cheap to make. Extend it with a method for each of your API's endpoints.
public struct WebService: Sendable {
    /// Defaults for every request. A request's own options win.
    ///
    /// Default headers and query values go only to the base URL's scheme, host and port.
    public var options: [Request.Option] = []

    /// Steps that every request passes through, outermost first.
    public var middleware: [any Middleware] = [] { didSet { invalidatePipeline() } }

    /// Steps just above the transport, outermost first. They see every redirect's hop, and no hit in the cache.
    ///
    /// A download's body is still live here, in ``Response/stream``.
    public var networkMiddleware: [any Middleware] = [] { didSet { invalidateResponses() } }

    /// What performs each exchange. Services share the default one, and its connections.
    public var transport: any Transport = WebService.defaultTransport { didSet { invalidateResponses() } }

    /// A source of `URLSession` data tasks. When set, it is used in place of ``transport`` and ``cache``.
    public var dataTaskSource: (any SessionDataTaskDataSource)? {
        didSet { invalidatePipeline() }
    }

    /// The HTTP cache: 4 MiB in memory by default, shared by copies of this service. Nil turns caching off.
    public var cache: ResponseCache? = ResponseCache() {
        didSet {
            hasDefaultCache = false
            invalidatePipeline()
        }
    }

    /// Where cookies are kept. With none, as by default, no cookie is stored or added.
    public var cookies: CookieJar? { didSet { if cookies !== oldValue { invalidateResponses() } } }

    /// How models become JSON, and JSON models.
    public var coding: JSONCoding = .standard { didSet { invalidatePipeline() } }

    /// Turns each failure into your own error, such as `{ $0.responseBody(as: APIError.self) ?? $0 }`.
    ///
    /// It runs once for a failure, on any thread, after retry, refresh and decoding. It does not run for a cancel, or
    /// for what a handler or a `then` throws.
    public var mapError: (@Sendable (any Error) -> any Error)?

    /// The environment that the service was made with, if any.
    public internal(set) var environment: Environment?

    /// `.success(nil)` for a service that takes whole URLs only.
    private(set) var base: Result<Address?, any Error>
    /// The base for WebSocket handshakes when `base` is invalid, as it is for a `ws` or `wss` URL.
    private var socketBase: Result<Address?, any Error>?
    var language = SystemLanguage.device { didSet { invalidatePipeline() } }
    private var hasDefaultCache = true
    private(set) var flights = Sharing.Flights()
    /// The pipeline of requests that have no file or middleware of their own. The first such request builds it.
    private var cachedPipeline = Locked<Pipeline?>(nil)

    #if os(Linux)
        private static let defaultTransport: any Transport = CurlTransport()
    #else
        private static let defaultTransport: any Transport = URLSessionTransport()
    #endif

    /// A service at an http or https URL. If the URL cannot be used, each request fails and says why.
    public init(baseURLString: String) {
        func parse(_ url: String) -> Result<Address?, any Error> {
            Result { try Address(url) }.mapError { ServiceError.invalid("The base URL cannot be used. \($0)") }
        }
        base = parse(baseURLString)
        if case .failure = base { socketBase = parse(Address.handshakeURL(baseURLString)) }
    }

    /// A service at an http or https URL.
    public init(baseURL: URL) {
        self.init(baseURLString: baseURL.absoluteString)
    }

    /// A service with no base URL, whose requests each give a whole one.
    ///
    /// Its default headers and its credentials go to every URL that you give it, and not to where those redirect.
    public init() { base = .success(nil) }

    /// The URL that paths are appended to, without any credentials; nil if there is none, or it cannot be used.
    public var baseURL: URL? { try? base.get()?.url() }

    /// A `ws` or `wss` URL counts as http or https for a handshake, and cannot be used for any other request.
    @inline(never)
    func base(forSocket: Bool) throws -> Address? { try (forSocket ? socketBase ?? base : base).get() }

    func start(_ method: Request.Method, _ path: String, _ parameters: Any?, _ options: [Request.Option]) -> ServiceTask
    {
        start { try resolve(method, path, parameters, options) }
    }

    func start(_ makeRequest: () throws -> Request) -> ServiceTask {
        ServiceTask(makeRequest, pipeline: pipeline, mapError: mapError)
    }

    private func pipeline(for request: Request) -> Pipeline {
        guard request.downloadDestination == nil, request.middleware.isEmpty else {
            return Pipeline(self, for: request)
        }
        if let known = cachedPipeline.current { return known }
        let pipeline = Pipeline(self, for: request)
        cachedPipeline.withLock { if $0 == nil { $0 = pipeline } }
        return pipeline
    }

    /// Replaces the lock as well as its value, so that copies of the service keep their own pipeline.
    private mutating func invalidatePipeline() { cachedPipeline = Locked(nil) }

    /// The service's identity may have changed, so it stops sharing earlier transfers and replaces its default cache.
    private mutating func invalidateResponses() {
        flights = Sharing.Flights()
        invalidatePipeline()
        guard hasDefaultCache else { return }
        cache = ResponseCache()
        hasDefaultCache = true
    }

    @inline(never)
    func resolve(_ method: Request.Method, _ path: String, _ parameters: Any?, _ options: [Request.Option]) throws
        -> Request
    {
        let opensSocket = options.opensSocket
        let path = opensSocket ? Address.handshakeURL(path) : path
        var builder = try RequestBuilder(base: base(forSocket: opensSocket), path: path, coding: coding)
        let defaults = environment.map { $0.options + self.options } ?? self.options
        return try builder.build(method, parameters: parameters, defaults: defaults, options: options)
    }
}

extension WebService: CustomStringConvertible {
    /// The base URL, with secrets redacted.
    public var description: String {
        if case .success(nil) = base { return "WebService()" }
        return "WebService(\(baseURL.map { Redaction.url($0.absoluteString) } ?? "invalid URL"))"
    }
}

extension [Request.Option] {
    var opensSocket: Bool { contains { if case .Context(is ServiceSocket.Handshake) = $0 { true } else { false } } }
}
