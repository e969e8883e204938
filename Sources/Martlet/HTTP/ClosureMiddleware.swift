import Foundation

/// A middleware made of one closure. The built-in ones, such as ``Middleware/prepare(_:)``, are of this type.
public struct ClosureMiddleware: Middleware {
    private let body: @Sendable (Request, any Transport) async throws -> Response
    /// Whether it may run on the caller's thread: none of the user's code comes before the first attempt.
    private(set) var startsQuickly = false
    /// Whether its work is ours, so that a queued request need not carry its caller's task-local values for it.
    private(set) var isBuiltIn = false

    /// A middleware that calls `body` with each request and the rest of the pipeline.
    public init(_ body: @escaping @Sendable (_ request: Request, _ next: any Transport) async throws -> Response) {
        self.body = body
    }

    public func send(_ request: Request, next: any Transport) async throws -> Response {
        try await body(request, next)
    }

    /// Says that it is one of ours, which changes only where and when a request starts.
    func builtIn(startsQuickly: Bool = true) -> ClosureMiddleware {
        var middleware = self
        middleware.isBuiltIn = true
        middleware.startsQuickly = startsQuickly
        return middleware
    }
}

extension Middleware where Self == ClosureMiddleware {
    /// Changes each request before it is sent.
    public static func prepare(_ change: @escaping @Sendable (inout Request) async throws -> Void) -> Self {
        ClosureMiddleware { request, next in
            var request = request
            try await change(&request)
            return try await next.send(request)
        }
    }

    /// Checks or changes each response, of any status, before the status check.
    public static func process(_ change: @escaping @Sendable (inout Response) async throws -> Void) -> Self {
        ClosureMiddleware { request, next in
            var response: Response = try await next.send(request)
            try await change(&response)
            return response
        }
    }
}
