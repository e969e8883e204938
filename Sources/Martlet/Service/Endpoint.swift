import Foundation

/// A request and its result, as a type. Only ``path`` has no default.
///
/// Give the optional properties their full type, as in `var apiVersion: String? { "v2" }`. To Swift, a property of
/// another type is a different property.
public protocol Endpoint: Sendable {
    /// The result. A `Decodable` model, ``JSON``, `Data`, `Void`, ``Response`` and ``ResponseImage`` need no
    /// ``decode(_:)``.
    associatedtype Output: Sendable = JSON

    /// Appended to the base URL and the version.
    var path: String { get }
    /// GET by default.
    var method: Request.Method { get }
    /// Sent in the query for GET and HEAD, and in the body for every other verb.
    var parameters: [String: Any]? { get }
    /// Headers. They stand apart from ``options`` so that a refining protocol can give one and an endpoint the other.
    var headers: [String: String] { get }
    /// Settings that win over ``headers`` and over the service's own.
    var options: [Request.Option] { get }
    /// Goes between the base URL and the path, such as `v2`.
    var apiVersion: String? { get }
    /// Replaces the service's base URL. On another origin, the service's headers, query and credentials are not sent.
    var baseURL: URL? { get }

    /// Makes the result from an accepted reply, off the main queue.
    func decode(_ response: Response) throws -> Output
}

extension Endpoint {
    public var method: Request.Method { .GET }
    public var parameters: [String: Any]? { nil }
    public var headers: [String: String] { [:] }
    public var options: [Request.Option] { [] }
    public var apiVersion: String? { nil }
    public var baseURL: URL? { nil }

    /// Decodes a model from the JSON body. `Data` is the body itself.
    public func decode(_ response: Response) throws -> Output where Output: Decodable {
        if Output.self == Data.self, let data = response.data as? Output { return data }
        return try response.decode()
    }

    /// Ignores the body.
    public func decode(_ response: Response) throws -> Output where Output == Void { () }

    /// Reads the body as an image.
    public func decode(_ response: Response) throws -> Output where Output == ResponseImage { try response.image() }

    /// Returns the reply itself.
    public func decode(_ response: Response) throws -> Output where Output == Response { response }
}

extension WebService {
    /// Starts an endpoint's request, for handlers. `options` win over its own.
    @discardableResult
    public func request(_ endpoint: some Endpoint, options: [Request.Option] = []) -> ServiceTask {
        start { try resolve(endpoint, options) }
    }

    /// Starts an endpoint's request, for its typed result. `options` win over its own.
    @discardableResult
    public func send<Target: Endpoint>(_ endpoint: Target, options: [Request.Option] = []) -> ValueTask<Target.Output> {
        ValueTask(request(endpoint, options: options)) { try endpoint.decode($0) }
    }

    func resolve(_ endpoint: some Endpoint, _ options: [Request.Option]) throws -> Request {
        try checkTypes(of: endpoint)
        var path: String = endpoint.path
        if endpoint.baseURL != nil || endpoint.apiVersion != nil, !RequestBuilder.isWholeURL(path) {
            let root: Address = try endpoint.baseURL.map { try Address($0.absoluteString) } ?? base.get()
            let versioned: Address = try RequestBuilder.join(root, endpoint.apiVersion ?? "")
            var address: Address = try RequestBuilder.join(versioned, path)
            if endpoint.baseURL != nil {
                address.userInfo = root.userInfo
                address.query = [root.query, address.query].compactMap { $0 }.joined(separator: "&")
            }
            path = address.text(withUserInfo: true)
        }
        let headers: [Request.Option] = endpoint.headers.sorted { $0.key < $1.key }.map { .Header($0.key, $0.value) }
        return try resolve(endpoint.method, path, endpoint.parameters, headers + endpoint.options + options)
    }

    /// `let apiVersion = "v2"` compiles and is then ignored, which would send the request somewhere else unnoticed.
    private func checkTypes(of endpoint: some Endpoint) throws {
        let mirror = Mirror(reflecting: endpoint)
        for case (let name?, let value) in mirror.children where mirror.displayStyle != .enum {
            let wanted: String
            switch name {
            case "apiVersion" where endpoint.apiVersion == nil && value is String: wanted = "String?"
            case "baseURL" where endpoint.baseURL == nil && (value is URL || value is String): wanted = "URL?"
            case "parameters" where endpoint.parameters == nil && value is [String: Any]: wanted = "[String: Any]?"
            case "headers"
            where endpoint.headers.isEmpty
                && ((value as? Request.Headers)?.isEmpty ?? (value as? [String: String])?.isEmpty) == false:
                wanted = "[String: String]"
            case "method"
            where endpoint.method == .GET
                && ["HEAD", "POST", "PUT", "PATCH", "DELETE"].contains(
                    (value as? Request.Method)?.rawValue ?? value as? String):
                wanted = "Request.Method"
            default: continue
            }
            throw ServiceError.invalid("Declare \(type(of: endpoint)).\(name) as \(wanted), or Endpoint cannot see it")
        }
    }
}
