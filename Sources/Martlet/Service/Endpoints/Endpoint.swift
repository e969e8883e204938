import Foundation

/// A request and its result, as a type. Only ``path`` has no default.
///
/// A member with one of these names is sent, or the request is refused with an error that says what to write. Declare
/// each with the type that is shown here, as in `var apiVersion: String? { "v2" }`, unless its comment names others.
///
/// You may also declare these two. One that is text, a number or a Bool is your endpoint's own data, and is not sent.
///
/// - `query`, which is sent on any verb: a dictionary, an `Encodable` model or `[URLQueryItem]`.
/// - `body`: `Data`, or as JSON an `Encodable` model, a dictionary, an array or a ``JSON`` value. A body in ``options``
///   wins over it.
public protocol Endpoint: Sendable, WebService._EndpointMembers {
    /// The result. A `Decodable` model, ``JSON``, `String`, `Data`, `Void`, ``Response``, ``ResponseImage`` and a
    /// download's `URL` need no ``decode(_:)``.
    associatedtype Output: Sendable = JSON

    /// Appended to the base URL and the version.
    var path: String { get }
    /// GET by default.
    var method: Request.Method { get }
    /// Sent in the query for GET, HEAD and DELETE, and in the body for every other verb. It may also be any other
    /// dictionary, an `Encodable` model or `[URLQueryItem]`.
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
}

extension ValueTask {
    convenience init<Target: Endpoint>(_ task: ServiceTask, decodingFor endpoint: Target) where Target.Output == Value {
        self.init(task) { try endpoint.output(of: $0) }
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
        let task = start {
            try endpoint.checkOutput()
            return try resolve(endpoint, options)
        }
        return ValueTask(task, decodingFor: endpoint)
    }

    func resolve(_ target: some Endpoint, _ options: [Request.Option]) throws -> Request {
        func rewrite(_ url: String) -> String { options.opensSocket ? Address.handshakeURL(url) : url }
        let endpoint: EndpointParts = try target.parts(adding: options)
        var path = rewrite(endpoint.path)
        if endpoint.baseURL != nil || endpoint.apiVersion != nil, !RequestBuilder.isWholeURL(path) {
            guard
                let root = try endpoint.baseURL.map({ try Address(rewrite($0.absoluteString)) })
                    ?? base(forSocket: options.opensSocket)
            else {
                throw ServiceError.invalid("Neither the service nor the endpoint has a base URL")
            }
            let versioned = try RequestBuilder.join(root, endpoint.apiVersion ?? "")
            var address = try RequestBuilder.join(versioned, path)
            guard !address.hasDotSegment else { throw RequestBuilder.dotSegment }
            if endpoint.baseURL != nil {
                address.userInfo = root.userInfo
                address.query = [root.query, address.query].compactMap { $0 }.joined(separator: "&")
            }
            path = address.text(withUserInfo: true)
        }
        return try resolve(endpoint.method, path, endpoint.parameters, endpoint.options)
    }
}
