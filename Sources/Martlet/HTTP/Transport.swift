/// Performs one exchange with a server: no redirects, cookies, cache, authentication or retries.
public protocol Transport: Sendable {
    /// Returns the response whatever its status, and throws when there is none. It should stop when its task is
    /// cancelled.
    ///
    /// If the request ``Request/wantsStream``, it may return at the head, with the body in ``Response/stream``.
    func send(_ request: Request) async throws -> Response

    /// What tells this transport's responses from another's in a shared cache, such as the name of an account.
    ///
    /// It must be the same after a restart. By default it is that of the transports which a struct holds, or empty.
    var cacheIdentity: String { get }
}

extension Transport {
    public var cacheIdentity: String {
        // Another thread may be changing a class's properties, so those cannot be looked at.
        guard !(Self.self is AnyClass) else { return "" }
        let held: [any Transport] = Mirror(reflecting: self).children.flatMap { _, value in
            (value as? any Transport).map { [$0] } ?? value as? [any Transport] ?? []
        }
        return held.map(\.cacheIdentity).filter { !$0.isEmpty }.joined(separator: "\n")
    }
}

/// A step that sees each request on its way out, and its response on the way back.
public protocol Middleware: Sendable {
    /// Calls `next` once, several times or not at all. `next` returns a response of any status without throwing.
    func send(_ request: Request, next: any Transport) async throws -> Response
}
