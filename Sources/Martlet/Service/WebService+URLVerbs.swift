import Foundation

// The verbs for a `URL`. A relative one is appended to the base URL, as a path is. They are disfavoured so that a
// path whose type is inferred, as in `GET(json["next"].decode())`, stays text.

extension WebService {
    /// Starts a request to a URL with any method. The service's defaults go only to its own origin.
    @discardableResult @_disfavoredOverload
    public func request(
        _ method: Request.Method, _ url: URL, parameters: [String: Any?]? = nil, options: [Request.Option] = []
    ) -> ServiceTask { start(method, url, parameters, options) }

    /// Starts a request to a URL with any method, and a model as its parameters.
    @discardableResult @_disfavoredOverload
    public func request(
        _ method: Request.Method, _ url: URL, parameters: some Encodable, options: [Request.Option] = []
    ) -> ServiceTask { start(method, url, parameters, options) }

    /// Starts a GET request to a URL.
    @discardableResult @_disfavoredOverload
    public func GET(_ url: URL, parameters: [String: Any?]? = nil, options: [Request.Option] = []) -> ServiceTask {
        start(.GET, url, parameters, options)
    }

    /// Starts a GET request to a URL, with a model as its parameters.
    @discardableResult @_disfavoredOverload
    public func GET(_ url: URL, parameters: some Encodable, options: [Request.Option] = []) -> ServiceTask {
        start(.GET, url, parameters, options)
    }

    /// Starts a HEAD request to a URL.
    @discardableResult @_disfavoredOverload
    public func HEAD(_ url: URL, parameters: [String: Any?]? = nil, options: [Request.Option] = []) -> ServiceTask {
        start(.HEAD, url, parameters, options)
    }

    /// Starts a HEAD request to a URL, with a model as its parameters.
    @discardableResult @_disfavoredOverload
    public func HEAD(_ url: URL, parameters: some Encodable, options: [Request.Option] = []) -> ServiceTask {
        start(.HEAD, url, parameters, options)
    }

    /// Starts a POST request to a URL.
    @discardableResult @_disfavoredOverload
    public func POST(_ url: URL, parameters: [String: Any?]? = nil, options: [Request.Option] = []) -> ServiceTask {
        start(.POST, url, parameters, options)
    }

    /// Starts a POST request to a URL, with a model as its parameters.
    @discardableResult @_disfavoredOverload
    public func POST(_ url: URL, parameters: some Encodable, options: [Request.Option] = []) -> ServiceTask {
        start(.POST, url, parameters, options)
    }

    /// Starts a PUT request to a URL.
    @discardableResult @_disfavoredOverload
    public func PUT(_ url: URL, parameters: [String: Any?]? = nil, options: [Request.Option] = []) -> ServiceTask {
        start(.PUT, url, parameters, options)
    }

    /// Starts a PUT request to a URL, with a model as its parameters.
    @discardableResult @_disfavoredOverload
    public func PUT(_ url: URL, parameters: some Encodable, options: [Request.Option] = []) -> ServiceTask {
        start(.PUT, url, parameters, options)
    }

    /// Starts a PATCH request to a URL.
    @discardableResult @_disfavoredOverload
    public func PATCH(_ url: URL, parameters: [String: Any?]? = nil, options: [Request.Option] = []) -> ServiceTask {
        start(.PATCH, url, parameters, options)
    }

    /// Starts a PATCH request to a URL, with a model as its parameters.
    @discardableResult @_disfavoredOverload
    public func PATCH(_ url: URL, parameters: some Encodable, options: [Request.Option] = []) -> ServiceTask {
        start(.PATCH, url, parameters, options)
    }

    /// Starts a DELETE request to a URL.
    @discardableResult @_disfavoredOverload
    public func DELETE(_ url: URL, parameters: [String: Any?]? = nil, options: [Request.Option] = []) -> ServiceTask {
        start(.DELETE, url, parameters, options)
    }

    /// Starts a DELETE request to a URL, with a model as its parameters.
    @discardableResult @_disfavoredOverload
    public func DELETE(_ url: URL, parameters: some Encodable, options: [Request.Option] = []) -> ServiceTask {
        start(.DELETE, url, parameters, options)
    }

    /// Starts an OPTIONS request to a URL.
    @discardableResult @_disfavoredOverload
    public func OPTIONS(_ url: URL, parameters: [String: Any?]? = nil, options: [Request.Option] = []) -> ServiceTask {
        start(.OPTIONS, url, parameters, options)
    }

    /// Starts an OPTIONS request to a URL, with a model as its parameters.
    @discardableResult @_disfavoredOverload
    public func OPTIONS(_ url: URL, parameters: some Encodable, options: [Request.Option] = []) -> ServiceTask {
        start(.OPTIONS, url, parameters, options)
    }

    /// Resolves a request to a URL as a verb would, and does not send it.
    @_disfavoredOverload
    public func makeRequest(
        _ method: Request.Method = .GET, _ url: URL, parameters: [String: Any?]? = nil, options: [Request.Option] = []
    ) throws -> Request { try resolve(method, url.requestPath(), parameters, options) }

    /// Starts a request to a URL as a stream.
    @_disfavoredOverload
    public nonisolated(nonsending) func stream(
        _ method: Request.Method = .GET, _ url: URL, parameters: [String: Any?]? = nil, options: [Request.Option] = []
    ) async throws -> ResponseStream {
        try await open { try makeRequest(method, url, parameters: parameters, options: options) }
    }

    private func start(_ method: Request.Method, _ url: URL, _ parameters: Any?, _ options: [Request.Option])
        -> ServiceTask
    {
        start { try resolve(method, url.requestPath(), parameters, options) }
    }
}

extension URL {
    /// The URL as a verb's path. One such as `mailto:a` or `//cdn.example/a` names another target than the base URL,
    /// and must not be appended to that.
    fileprivate func requestPath() throws -> String {
        let text: String = absoluteString.cut(at: "#").head
        guard RequestBuilder.isWholeURL(text) || scheme == nil && !text.begins(with: "//") else {
            throw ServiceError.invalid("The URL must start with http:// or https://, or be only a path and a query")
        }
        return text
    }
}
