import Foundation

/// A middleware made of one closure. The built-in ones, such as ``Middleware/prepare(_:)``, are of this type.
public struct ClosureMiddleware: Middleware {
    private let body: @Sendable (Request, any Transport) async throws -> Response
    var startsQuickly: Bool = false

    /// A middleware that calls `body` with each request and the rest of the pipeline.
    public init(_ body: @escaping @Sendable (_ request: Request, _ next: any Transport) async throws -> Response) {
        self.body = body
    }

    public func send(_ request: Request, next: any Transport) async throws -> Response {
        try await body(request, next)
    }

    /// Says that none of the user's code runs before the first attempt. It changes only where the request starts.
    func startingQuickly() -> ClosureMiddleware {
        var middleware: ClosureMiddleware = self
        middleware.startsQuickly = true
        return middleware
    }
}

extension Middleware where Self == ClosureMiddleware {
    /// Changes each request before it is sent.
    public static func prepare(_ change: @escaping @Sendable (inout Request) async throws -> Void) -> Self {
        ClosureMiddleware { request, next in
            var request: Request = request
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
