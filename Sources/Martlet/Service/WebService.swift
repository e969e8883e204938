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
    public var middleware: [any Middleware] = [] { didSet { forgetPlan() } }

    /// Steps just above the transport, outermost first. They see every redirect's hop, and no hit in the cache.
    ///
    /// A download's body is still live here, in ``Response/stream``.
    public var networkMiddleware: [any Middleware] = [] { didSet { forgetResponses() } }

    /// What performs each exchange. Services share the default one, and its connections.
    public var transport: any Transport = WebService.defaultTransport { didSet { forgetResponses() } }

    /// A source of `URLSession` data tasks. When set, it is used in place of ``transport`` and ``cache``.
    public var dataTaskSource: (any SessionDataTaskDataSource)? {
        didSet { forgetPlan() }
    }

    /// The HTTP cache: 4 MiB in memory by default, shared by copies of this service. Nil turns caching off.
    public var cache: ResponseCache? = ResponseCache() {
        didSet {
            hasDefaultCache = false
            forgetPlan()
        }
    }

    /// Where cookies are kept. With none, as by default, no cookie is stored or added.
    public var cookies: CookieJar? { didSet { if cookies !== oldValue { forgetResponses() } } }

    /// How models become JSON, and JSON models.
    public var coding: JSONCoding = .standard { didSet { forgetPlan() } }

    /// The environment that the service was made with, if any.
    public internal(set) var environment: Environment?

    /// Nil inside for a service that takes whole URLs only.
    private(set) var base: Result<Address?, any Error>
    /// Stands in for a base that cannot be used otherwise, as a `ws` or `wss` URL cannot.
    private var socketBase: Result<Address?, any Error>?
    private var hasDefaultCache = true
    private var flights = Sharing.Flights()
    /// How a request runs that has no stream, file or middleware of its own. It is worked out for the first such.
    private var usualPlan = Locked<Launch.Plan?>(nil)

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

    var forSockets: WebService {
        var service = self
        service.base = socketBase ?? base
        return service
    }

    func start(_ method: Request.Method, _ path: String, _ parameters: Any?, _ options: [Request.Option]) -> ServiceTask
    {
        start { try resolve(method, path, parameters, options) }
    }

    func start(_ makeRequest: () throws -> Request) -> ServiceTask {
        ServiceTask(makeRequest, plan: plan)
    }

    private func plan(for request: Request) -> Launch.Plan {
        guard !request.wantsStream, request.middleware.isEmpty else { return pipeline(for: request).plan(for: request) }
        if let known = usualPlan.current { return known }
        let plan: Launch.Plan = pipeline(for: request).plan(for: request)
        usualPlan.withLock { if $0 == nil { $0 = plan } }
        return plan
    }

    /// Copies of the service keep the plan that they have.
    private mutating func forgetPlan() { usualPlan = Locked(nil) }

    /// The service may be another caller now, so nothing that was fetched before is carried over.
    private mutating func forgetResponses() {
        flights = Sharing.Flights()
        forgetPlan()
        guard hasDefaultCache else { return }
        cache = ResponseCache()
        hasDefaultCache = true
    }

    private func pipeline(for request: Request) -> Pipeline {
        var middleware: [any Middleware] = middleware
        if !request.middleware.isEmpty { middleware += request.middleware }
        if let logger = environment?.logger { middleware.append(logger) }
        let source: DataSourceTransport? = dataTaskSource.map(DataSourceTransport.init)
        let keys = KeyRule(transport: source ?? transport, ignoredHeaders: cache?.ignoredHeaders ?? [])
        // A user's session has its own cache, which also answers to the cache policy.
        return Pipeline(
            middleware: middleware, networkMiddleware: networkMiddleware, cookies: cookies, flights: flights,
            caching: source == nil ? Caching(cache: cache, keys: keys) : nil, keys: keys, transport: keys.transport,
            coding: coding)
    }

    func resolve(_ method: Request.Method, _ path: String, _ parameters: Any?, _ options: [Request.Option]) throws
        -> Request
    {
        var builder = try RequestBuilder(base: base.get(), path: path, coding: coding)
        let defaults: [Request.Option] = environment.map { $0.options + self.options } ?? self.options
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
