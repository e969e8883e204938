import Foundation

extension Middleware where Self == ClosureMiddleware {
    /// Sends a request again after a transient failure.
    ///
    /// By default that is a connection failure, an idle timeout, status 408, 429, 500, 502, 503 or 504, or a 403 that
    /// says when to come back; and only for an idempotent method, a request with `Idempotency-Key`, or one that
    /// ``ServiceError/isUnsent``. The wait is a jittered backoff, or the server's `Retry-After` or rate-limit reset if
    /// that is longer.
    ///
    /// The failure is returned at once if the server's wait is longer than `maxDelay`, if any wait would pass the
    /// task's deadline, or if a body stream has already been read.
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

private final class Retry: Sendable {
    let maxAttempts: Int
    let baseDelay: Duration
    let maxDelay: Duration
    let clock: any Clock<Duration>
    let shouldRetry: (@Sendable (Request, Result<Response, any Error>) -> Bool)?

    init(
        maxAttempts: Int, baseDelay: Duration, maxDelay: Duration, clock: any Clock<Duration>,
        shouldRetry: (@Sendable (Request, Result<Response, any Error>) -> Bool)?
    ) {
        self.maxAttempts = maxAttempts
        self.baseDelay = baseDelay
        self.maxDelay = maxDelay
        self.clock = clock
        self.shouldRetry = shouldRetry
    }

    func send(_ original: Request, next: any Transport) async throws -> Response {
        guard maxAttempts >= 1 else { throw ServiceError(.invalidRequest, "Retry's maxAttempts must be at least 1") }
        var request = original
        let trail = request.method.isSafe ? nil : request.keepRedirectTrail()
        var backoff = Backoff(base: baseDelay, longest: maxDelay)
        for _ in 1..<maxAttempts {
            let outcome: Result<Response, any Error>
            do { outcome = .success(try await next.send(request)) } catch { outcome = .failure(error) }
            guard let wait = wait(after: outcome, of: request, backoff: &backoff) else { return try outcome.get() }
            try await sleep(for: wait)
            request.countRetry()
            // A write that the server has acted on is not repeated because a later hop failed. An idempotent request
            // that was only redirected starts again at its first URL, which may now lead somewhere better.
            if !request.method.isIdempotent || trail?.hasBecomeGet == true { trail?.resumeAtLastHop() }
        }
        return try await next.send(request)
    }

    /// How long to wait before the next attempt; nil if the request should not be retried.
    @inline(never)
    private func wait(after outcome: Result<Response, any Error>, of request: Request, backoff: inout Backoff)
        -> Duration?
    {
        guard !Task.isCancelled, request.body?.isSpent != true else { return nil }
        guard shouldRetry?(request, outcome) ?? Self.isWorthRetrying(request, outcome) else { return nil }
        let response: Response? =
            switch outcome {
            case .success(let response): response
            case .failure(let error): (error as? ServiceError)?.response
            }
        let wait = backoff.nextWait(after: response)
        let outlastsDeadline = request.deadline.map { $0 <= .now + wait } ?? false
        return wait <= maxDelay && !outlastsDeadline ? wait : nil
    }

    @inline(never)
    private func sleep(for wait: Duration) async throws { try await clock.sleep(for: wait) }

    private static func isWorthRetrying(_ request: Request, _ outcome: Result<Response, any Error>) -> Bool {
        switch outcome {
        case .success(let response): response.isTransientFailure && request.isSafeToRepeat
        case .failure(let error as ServiceError): error.isTransient && (request.isSafeToRepeat || error.isUnsent)
        case .failure: false
        }
    }
}
