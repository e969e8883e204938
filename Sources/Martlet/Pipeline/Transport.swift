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

/// A transport or middleware of ours that may say it reaches its first suspension quickly, without calling users' code.
protocol StartsQuickly {
    var startsQuickly: Bool { get }
}

extension StartsQuickly {
    var startsQuickly: Bool { true }
}

/// A middleware and all that lies beneath it.
struct Layer: Transport {
    let middleware: any Middleware
    let next: any Transport

    func send(_ request: Request) async throws -> Response {
        try await middleware.send(request, next: next)
    }
}
