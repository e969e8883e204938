// The model forms are disfavoured so that a literal such as ["id": 1, "ratio": 0.5] stays a dictionary of its own
// types.

extension WebService {
    /// Starts a request with any method.
    ///
    /// - Parameters:
    ///   - method: The verb.
    ///   - path: Appended to the base URL's path; it may have a query, and a `#` in it is text. A whole URL is used
    ///     as it is.
    ///   - parameters: Sent in the query for GET, HEAD and DELETE, and in the body for every other verb.
    ///   - options: Settings that win over the service's own.
    @discardableResult
    public func request(
        _ method: Request.Method, _ path: String = "", parameters: [String: Any?]? = nil, options: [Request.Option] = []
    ) -> ServiceTask { start(method, path, parameters, options) }

    /// Starts a request with any method, and a model as its parameters.
    @discardableResult @_disfavoredOverload
    public func request(
        _ method: Request.Method, _ path: String = "", parameters: some Encodable, options: [Request.Option] = []
    ) -> ServiceTask { start(method, path, parameters, options) }

    /// Starts a GET request, with the parameters in its query.
    @discardableResult
    public func GET(
        _ path: String = "", parameters: [String: Any?]? = nil, options: [Request.Option] = []
    ) -> ServiceTask { start(.GET, path, parameters, options) }

    /// Starts a GET request, with a model in its query.
    @discardableResult @_disfavoredOverload
    public func GET(
        _ path: String = "", parameters: some Encodable, options: [Request.Option] = []
    ) -> ServiceTask { start(.GET, path, parameters, options) }

    /// Starts a HEAD request, with the parameters in its query.
    @discardableResult
    public func HEAD(
        _ path: String = "", parameters: [String: Any?]? = nil, options: [Request.Option] = []
    ) -> ServiceTask { start(.HEAD, path, parameters, options) }

    /// Starts a HEAD request, with a model in its query.
    @discardableResult @_disfavoredOverload
    public func HEAD(
        _ path: String = "", parameters: some Encodable, options: [Request.Option] = []
    ) -> ServiceTask { start(.HEAD, path, parameters, options) }

    /// Starts a POST request, with the parameters in its body.
    @discardableResult
    public func POST(
        _ path: String = "", parameters: [String: Any?]? = nil, options: [Request.Option] = []
    ) -> ServiceTask { start(.POST, path, parameters, options) }

    /// Starts a POST request, with a model in its body.
    @discardableResult @_disfavoredOverload
    public func POST(
        _ path: String = "", parameters: some Encodable, options: [Request.Option] = []
    ) -> ServiceTask { start(.POST, path, parameters, options) }

    /// Starts a PUT request, with the parameters in its body.
    @discardableResult
    public func PUT(
        _ path: String = "", parameters: [String: Any?]? = nil, options: [Request.Option] = []
    ) -> ServiceTask { start(.PUT, path, parameters, options) }

    /// Starts a PUT request, with a model in its body.
    @discardableResult @_disfavoredOverload
    public func PUT(
        _ path: String = "", parameters: some Encodable, options: [Request.Option] = []
    ) -> ServiceTask { start(.PUT, path, parameters, options) }

    /// Starts a PATCH request, with the parameters in its body.
    @discardableResult
    public func PATCH(
        _ path: String = "", parameters: [String: Any?]? = nil, options: [Request.Option] = []
    ) -> ServiceTask { start(.PATCH, path, parameters, options) }

    /// Starts a PATCH request, with a model in its body.
    @discardableResult @_disfavoredOverload
    public func PATCH(
        _ path: String = "", parameters: some Encodable, options: [Request.Option] = []
    ) -> ServiceTask { start(.PATCH, path, parameters, options) }

    /// Starts a DELETE request, with the parameters in its query, or in its body if it has a `.ParameterEncoding`.
    @discardableResult
    public func DELETE(
        _ path: String = "", parameters: [String: Any?]? = nil, options: [Request.Option] = []
    ) -> ServiceTask { start(.DELETE, path, parameters, options) }

    /// Starts a DELETE request, with a model in its query, or in its body if it has a `.ParameterEncoding`.
    @discardableResult @_disfavoredOverload
    public func DELETE(
        _ path: String = "", parameters: some Encodable, options: [Request.Option] = []
    ) -> ServiceTask { start(.DELETE, path, parameters, options) }

    /// Starts an OPTIONS request, with the parameters in its body.
    @discardableResult
    public func OPTIONS(
        _ path: String = "", parameters: [String: Any?]? = nil, options: [Request.Option] = []
    ) -> ServiceTask { start(.OPTIONS, path, parameters, options) }

    /// Starts an OPTIONS request, with a model in its body.
    @discardableResult @_disfavoredOverload
    public func OPTIONS(
        _ path: String = "", parameters: some Encodable, options: [Request.Option] = []
    ) -> ServiceTask { start(.OPTIONS, path, parameters, options) }
}
