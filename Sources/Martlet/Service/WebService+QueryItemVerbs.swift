import Foundation

// The verbs for parameters whose order matters.

extension WebService {
    /// Starts a request with any method, and with its parameters in this order.
    @discardableResult
    public func request(
        _ method: Request.Method, _ path: String = "", parameters: [URLQueryItem], options: [Request.Option] = []
    ) -> ServiceTask { start(method, path, parameters, options) }

    /// Starts a GET request, with its parameters in this order.
    @discardableResult
    public func GET(_ path: String = "", parameters: [URLQueryItem], options: [Request.Option] = []) -> ServiceTask {
        start(.GET, path, parameters, options)
    }

    /// Starts a HEAD request, with its parameters in this order.
    @discardableResult
    public func HEAD(_ path: String = "", parameters: [URLQueryItem], options: [Request.Option] = []) -> ServiceTask {
        start(.HEAD, path, parameters, options)
    }

    /// Starts a POST request, with its parameters in this order.
    @discardableResult
    public func POST(_ path: String = "", parameters: [URLQueryItem], options: [Request.Option] = []) -> ServiceTask {
        start(.POST, path, parameters, options)
    }

    /// Starts a PUT request, with its parameters in this order.
    @discardableResult
    public func PUT(_ path: String = "", parameters: [URLQueryItem], options: [Request.Option] = []) -> ServiceTask {
        start(.PUT, path, parameters, options)
    }

    /// Starts a PATCH request, with its parameters in this order.
    @discardableResult
    public func PATCH(_ path: String = "", parameters: [URLQueryItem], options: [Request.Option] = []) -> ServiceTask {
        start(.PATCH, path, parameters, options)
    }

    /// Starts a DELETE request, with its parameters in this order.
    @discardableResult
    public func DELETE(_ path: String = "", parameters: [URLQueryItem], options: [Request.Option] = []) -> ServiceTask {
        start(.DELETE, path, parameters, options)
    }

    /// Starts an OPTIONS request, with its parameters in this order.
    @discardableResult
    public func OPTIONS(_ path: String = "", parameters: [URLQueryItem], options: [Request.Option] = []) -> ServiceTask
    {
        start(.OPTIONS, path, parameters, options)
    }
}
