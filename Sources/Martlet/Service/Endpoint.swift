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

    /// Makes the result from an accepted response, off the main queue.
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

    /// Returns the response itself.
    public func decode(_ response: Response) throws -> Output where Output == Response { response }
}

extension ValueTask {
    convenience init<Target: Endpoint>(_ task: ServiceTask, decodingFor endpoint: Target) where Target.Output == Value {
        self.init(task) { try endpoint.decode($0) }
    }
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
        ValueTask(request(endpoint, options: options), decodingFor: endpoint)
    }

    func resolve(
        _ endpoint: some Endpoint, _ options: [Request.Option], rewritingURLs rewrite: (String) -> String = { $0 }
    ) throws -> Request {
        try checkTypes(of: endpoint)
        var path: String = rewrite(endpoint.path)
        if endpoint.baseURL != nil || endpoint.apiVersion != nil, !RequestBuilder.isWholeURL(path) {
            guard let root = try endpoint.baseURL.map({ try Address(rewrite($0.absoluteString)) }) ?? base.get() else {
                throw ServiceError.invalid("Neither the service nor the endpoint has a base URL")
            }
            let versioned: Address = try RequestBuilder.join(root, endpoint.apiVersion ?? "")
            var address: Address = try RequestBuilder.join(versioned, path)
            guard !address.hasDotSegment else { throw RequestBuilder.dotSegment }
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
            guard let wanted = Self.neededType(ofIgnored: name, value, in: endpoint) else { continue }
            throw ServiceError.invalid("Declare \(type(of: endpoint)).\(name) as \(wanted), or Endpoint cannot see it")
        }
    }

    /// The type that a stored property must have to count; nil if it counts already, or means something else.
    private static func neededType(ofIgnored name: String, _ value: Any, in endpoint: some Endpoint) -> String? {
        switch name {
        case "apiVersion" where endpoint.apiVersion == nil:
            return value is String ? "String?" : nil
        case "baseURL" where endpoint.baseURL == nil:
            return value is URL || value is String ? "URL?" : nil
        case "parameters" where endpoint.parameters == nil:
            return value is [String: Any] ? "[String: Any]?" : nil
        case "headers" where endpoint.headers.isEmpty:
            let count: Int = (value as? Request.Headers)?.count ?? (value as? [String: String])?.count ?? 0
            return count > 0 ? "[String: String]" : nil
        case "method" where endpoint.method == .GET:
            let verb: String? = (value as? Request.Method)?.rawValue ?? value as? String
            return ["HEAD", "POST", "PUT", "PATCH", "DELETE"].contains(verb) ? "Request.Method" : nil
        default: return nil
        }
    }
}
