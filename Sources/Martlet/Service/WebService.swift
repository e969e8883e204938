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
    public var middleware: [any Middleware] = []

    /// What performs each exchange. Services share the default one, and its connections.
    public var transport: any Transport = WebService.defaultTransport {
        didSet {
            // Another transport may be another identity, so nothing that was fetched before is carried over.
            (hasDefaultTransport, sharing) = (false, Sharing())
            if hasDefaultCache { (cache, hasDefaultCache) = (ResponseCache(), true) }
        }
    }

    /// A source of `URLSession` data tasks. When set, it is used in place of ``transport`` and ``cache``.
    public var dataTaskSource: (any SessionDataTaskDataSource)? { didSet { sharing = Sharing() } }

    /// The HTTP cache: 4 MiB in memory by default, shared by copies of this service. Nil turns caching off.
    public var cache: ResponseCache? = ResponseCache() { didSet { hasDefaultCache = false } }

    /// Where cookies are kept. With none, as by default, no cookie is stored or added.
    public var cookies: CookieJar?

    /// How models become JSON, and JSON models.
    public var coding: JSONCoding = .standard

    /// The environment that the service was made with, if any.
    public internal(set) var environment: Environment?

    let base: Result<Address, any Error>
    private var hasDefaultTransport: Bool = true
    private var hasDefaultCache: Bool = true
    private var sharing = Sharing()

    package static let defaultTransport: any Transport = {
        #if os(Linux)
            if CurlTransport.isAvailable { return CurlTransport() }
        #endif
        let configuration: URLSessionConfiguration = .default
        configuration.httpMaximumConnectionsPerHost = ConnectionLimit.standard
        return URLSessionTransport(configuration: configuration)
    }()

    /// A service at an http or https URL. If the URL cannot be used, each request fails and says why.
    public init(baseURLString: String) {
        base = Result { try Address(baseURLString) }.mapError {
            ServiceError.invalid("The base URL cannot be used. \($0)")
        }
    }

    /// A service at an http or https URL.
    public init(baseURL: URL) {
        self.init(baseURLString: baseURL.absoluteString)
    }

    /// The URL that paths are appended to, without any credentials; nil if it cannot be used.
    public var baseURL: URL? { try? base.get().url() }

    func start(_ method: Request.Method, _ path: String, _ parameters: Any?, _ options: [Request.Option]) -> ServiceTask
    {
        start { try resolve(method, path, parameters, options) }
    }

    func start(_ makeRequest: () throws -> Request) -> ServiceTask {
        ServiceTask(Result(catching: makeRequest), pipeline: pipeline)
    }

    private func pipeline(for request: Request) -> Pipeline {
        let transport: any Transport = dataTaskSource.map { DataSourceTransport(source: $0) } ?? transport
        let middleware: [any Middleware] = environment?.logger.map { self.middleware + [$0] } ?? self.middleware
        let isDownload: Bool = !request.isForMemory && !request.isStream
        let identity: String? = (transport as? any BuiltIn)?.identity
        var stages: [any Middleware] = isDownload ? [Resumption(), Redirects()] : [Redirects()]
        if let cookies { stages.append(CookieHandling(jar: cookies)) }
        if request.fields.sharesTransfer || !request.method.isSafe { stages.append(sharing) }
        // A user's session adds its own cookies beneath us, so we could not tell whose reply we were storing.
        if dataTaskSource == nil {
            stages.append(Caching(cache: cache, partition: identity ?? ""))
        }

        var pipeline = Pipeline(middleware: middleware, stages: stages, transport: transport, coding: coding)
        pipeline.canStartInline =
            !isDownload && identity != nil
            && middleware.allSatisfy { ($0 as? ClosureMiddleware)?.startsQuickly == true }
        if pipeline.canStartInline, middleware.isEmpty, hasDefaultTransport {
            pipeline.backlogCause =
                transport is URLSessionTransport ? ConnectionLimit.sessionSetting : ConnectionLimit.curlSetting
        }
        return pipeline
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
        "WebService(\(baseURL.map { Redaction.url($0.absoluteString) } ?? "invalid URL"))"
    }
}
