/// Performs one exchange with a server: no redirects, cookies, cache, authentication or retries.
public protocol Transport: Sendable {
    /// Returns the response whatever its status, and throws when there is none. It should stop when its task is
    /// cancelled.
    ///
    /// If the request ``Request/wantsStream``, it may return at the head, with the body in ``Response/stream``.
    func send(_ request: Request) async throws -> Response

    /// Who this transport is to a server, such as the name of an account; empty if it adds no credentials.
    ///
    /// Responses are cached and shared only above a transport that declares it. It must be the same after a restart.
    var cacheIdentity: String { get }

    /// Whether `send` may begin on the thread that made the request. False by default; see
    /// ``Middleware/canStartInline``.
    var canStartInline: Bool { get }
}

extension Transport {
    public var cacheIdentity: String { Self.undeclaredIdentity }
    public var canStartInline: Bool { false }

    /// The `cacheIdentity`; nil if this transport has not declared one, or has built its own from the identity of a
    /// transport that has not.
    var declaredIdentity: String? {
        let identity = cacheIdentity
        return !identity.isEmpty && identity.contains(Self.undeclaredIdentity) ? nil : identity
    }

    private static var undeclaredIdentity: String { "(undeclared)" }
}
