/// Performs one exchange with a server: no redirects, cookies, cache, authentication or retries.
public protocol Transport: Sendable {
    /// Returns the reply whatever its status, and throws when there is none. It should stop when its task is cancelled.
    func send(_ request: Request) async throws -> Response
}

/// A step that sees each request on its way out, and its reply on the way back.
public protocol Middleware: Sendable {
    /// Calls `next` once, several times or not at all. `next` returns a reply of any status without throwing.
    func send(_ request: Request, next: any Transport) async throws -> Response
}

/// A transport of ours, which reaches its first suspension quickly and without calling users' code.
protocol BuiltIn: Transport {
    /// What tells this transport's replies from another's for the same request, such as a client certificate.
    var identity: String { get }
}

/// A middleware and all that lies beneath it.
struct Layer: Transport {
    let middleware: any Middleware
    let next: any Transport

    func send(_ request: Request) async throws -> Response {
        try await middleware.send(request, next: next)
    }
}
