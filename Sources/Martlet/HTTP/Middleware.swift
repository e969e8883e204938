/// A step that sees each request on its way out, and its response on the way back.
public protocol Middleware: Sendable {
    /// Calls `next` once, several times or not at all. `next` returns a response of any status without throwing.
    func send(_ request: Request, next: any Transport) async throws -> Response

    /// Whether `send` may begin on the thread that made the request. False by default.
    ///
    /// On Linux, starting inline saves waking a thread, if all of a service's middleware and its transport allow it.
    /// Allow it only if `send` reaches its first suspension quickly, and takes no lock that the caller may hold.
    var canStartInline: Bool { get }
}

extension Middleware {
    public var canStartInline: Bool { false }
}

// A type that is both a middleware and a transport would otherwise have two ambiguous defaults.
extension Middleware where Self: Transport {
    public var canStartInline: Bool { false }
}
