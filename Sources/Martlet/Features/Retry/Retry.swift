import Foundation

extension Middleware where Self == ClosureMiddleware {
    /// Sends a request again after a failure that may pass.
    ///
    /// By default that is a connection failure, an idle timeout, status 408, 429, 500, 502, 503 or 504, or a 403 that
    /// says when to come back; and only for an idempotent method or a request with `Idempotency-Key`. The wait is the
    /// server's `Retry-After` or rate-limit reset, or else a jittered backoff. When the server's wait passes
    /// `maxDelay`, or any wait passes the task's deadline, the failure is returned at once. So it is when a body
    /// stream has been read.
    ///
    /// - Parameters:
    ///   - maxAttempts: How often a request is sent in all.
    ///   - baseDelay: The first backoff. It doubles each time, and a random half to whole of it is used.
    ///   - maxDelay: The longest wait.
    ///   - clock: What waits. Tests pass one that does not sleep.
    ///   - shouldRetry: Decides in place of the default rule, given the request and the attempt's outcome.
    public static func retry(
        maxAttempts: Int = 3, baseDelay: Duration = .milliseconds(500), maxDelay: Duration = .seconds(60),
        clock: any Clock<Duration> = ContinuousClock(),
        when shouldRetry: (@Sendable (Request, Result<Response, any Error>) -> Bool)? = nil
    ) -> Self {
        let retry = Retry(
            maxAttempts: maxAttempts, baseDelay: baseDelay.clamped, maxDelay: maxDelay.clamped, clock: clock,
            shouldRetry: shouldRetry)
        return ClosureMiddleware(canStartInline: true, retry.send)
    }
}

private struct Retry: Sendable {
    let maxAttempts: Int
    let baseDelay: Duration
    let maxDelay: Duration
    let clock: any Clock<Duration>
    let shouldRetry: (@Sendable (Request, Result<Response, any Error>) -> Bool)?

    func send(_ original: Request, next: any Transport) async throws -> Response {
        guard maxAttempts >= 1 else { throw ServiceError(.invalidRequest, "Retry's maxAttempts must be at least 1") }
        var request = original
        let trail: RedirectTrail? = request.method.isSafe ? nil : request.keepRedirectTrail()
        var backoff: Duration = min(baseDelay, maxDelay)
        for _ in 1..<maxAttempts {
            let outcome: Result<Response, any Error> = await .of { try await next.send(request) }
            guard !Task.isCancelled, request.body?.isSpent != true,
                shouldRetry?(request, outcome) ?? Self.isWorthRetrying(request, outcome)
            else {
                return try outcome.get()
            }
            let requested: Duration? = (try? outcome.get())?.requestedWait
            let wait: Duration = requested ?? backoff * Double.random(in: 0.5...1)
            let outlastsDeadline: Bool = request.deadline.map { $0 <= .now + wait } ?? false
            guard wait <= maxDelay, !outlastsDeadline else { return try outcome.get() }
            try await clock.sleep(for: wait)
            // A write is not repeated for a later hop's sake. One that may be, and has only been told to go elsewhere,
            // starts afresh like a read, since it may be sent somewhere better.
            if !request.method.isIdempotent || trail?.hasBecomeGet == true { trail?.resumeAtLastHop() }
            backoff = min(backoff * 2, maxDelay)
        }
        return try await next.send(request)
    }

    private static func isWorthRetrying(_ request: Request, _ outcome: Result<Response, any Error>) -> Bool {
        let isTransient: Bool =
            switch outcome {
            case .success(let response): response.isPassingFailure
            case .failure(let error): [.connection, .timedOut].contains((error as? ServiceError)?.kind)
            }
        return isTransient && request.isSafeToRepeat
    }
}
