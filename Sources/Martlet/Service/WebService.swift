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
    public var transport: any Transport = WebService.defaultTransport { didSet { hasDefaultTransport = false } }

    /// A source of `URLSession` data tasks. When set, it is used in place of ``transport``.
    public var dataTaskSource: (any SessionDataTaskDataSource)?

    /// How models become JSON, and JSON models.
    public var coding: JSONCoding = .standard

    /// The environment that the service was made with, if any.
    public internal(set) var environment: Environment?

    let base: Result<Address, any Error>
    private var hasDefaultTransport: Bool = true

    package static let defaultTransport: any Transport = {
        #if os(Linux)
            if CurlTransport.isAvailable { return CurlTransport() }
        #endif
        return URLSessionTransport()
    }()

    /// A service at an http or https URL. If the URL cannot be used, each request fails and says why.
    public init(baseURLString: String) {
        base = Result { try Address(baseURLString) }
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
        let request: Result<Request, any Error> = Result(catching: makeRequest)
        let isDownload: Bool = (try? request.get()).map { !$0.isForMemory && !$0.isStream } == true
        let middleware: [any Middleware] = environment?.logger.map { self.middleware + [$0] } ?? self.middleware
        var pipeline: Pipeline = Pipeline(
            middleware: middleware, stages: isDownload ? [Resumption(), Redirects()] : [Redirects()],
            transport: dataTaskSource.map { DataSourceTransport(source: $0) } ?? transport, coding: coding)
        if isDownload { pipeline.canStartInline = false }
        pipeline.mayWait = pipeline.canStartInline && middleware.isEmpty && hasDefaultTransport
        return ServiceTask(request, pipeline: pipeline)
    }

    func resolve(_ method: Request.Method, _ path: String, _ parameters: Any?, _ options: [Request.Option]) throws
        -> Request
    {
        var builder: RequestBuilder = try RequestBuilder(base: base.get(), path: path, coding: coding)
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
