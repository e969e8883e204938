import Foundation

/// A middleware made of one closure. The built-in ones, such as ``Middleware/prepare(_:)``, are of this type.
public struct ClosureMiddleware: Middleware {
    private let body: @Sendable (Request, any Transport) async throws -> Response
    public let canStartInline: Bool

    /// A middleware that calls `body` with each request and the rest of the pipeline.
    public init(
        canStartInline: Bool = false,
        _ body: @escaping @Sendable (_ request: Request, _ next: any Transport) async throws -> Response
    ) {
        self.canStartInline = canStartInline
        self.body = body
    }

    public func send(_ request: Request, next: any Transport) async throws -> Response {
        try await body(request, next)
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
    ///
    /// To throw your own error for a status, use the service's `mapError`. One that is thrown here hides the status
    /// from `.retry` and `.bearer`.
    public static func process(_ change: @escaping @Sendable (inout Response) async throws -> Void) -> Self {
        ClosureMiddleware { request, next in
            var response = try await next.send(request)
            try await change(&response)
            return response
        }
    }
}
