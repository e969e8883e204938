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

    /// Checks or changes each reply, of any status, before the status check.
    public static func process(_ change: @escaping @Sendable (inout Response) async throws -> Void) -> Self {
        ClosureMiddleware { request, next in
            var response: Response = try await next.send(request)
            try await change(&response)
            return response
        }
    }

    /// Writes a line when each exchange starts and when it ends, with secrets redacted and no bodies.
    ///
    /// - Parameters:
    ///   - headers: Whether the header fields follow each line.
    ///   - sink: Where the text goes; standard error by default. It may be called on any thread.
    public static func log(headers: Bool = false, to sink: (@Sendable (String) -> Void)? = nil) -> Self {
        let write: @Sendable (String) -> Void =
            sink ?? { try? FileHandle.standardError.write(contentsOf: Data(($0 + "\n").utf8)) }
        return ClosureMiddleware { request, next in
            func block(_ fields: Request.Headers) -> String { headers && !fields.isEmpty ? "\n\(fields)" : "" }
            let start: ContinuousClock.Instant = .now
            var elapsed: String { "\(Int((.now - start) / .milliseconds(1))) ms" }
            write("--> \(request)" + block(request.headers))
            do {
                let response: Response = try await next.send(request)
                write(
                    "<-- \(response.statusCode) \(request) (\(response.data.count) bytes, \(elapsed))"
                        + block(response.headers))
                return response
            } catch {
                // Another's error may quote a URL or a credential.
                write(
                    "<-- failed \(request) (\(elapsed)): \((error as? ServiceError)?.message ?? "\(type(of: error))")")
                throw error
            }
        }
    }
}
