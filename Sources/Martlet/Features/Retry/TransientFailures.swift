import Foundation

// The one rule for what is worth trying again, which `.retry`, `.rateLimit`, `events` and `webSockets` share.

extension Request {
    /// Whether the request can be sent again even if the server has already acted on it.
    var isSafeToRepeat: Bool {
        let isIdempotent = method.isIdempotent || headers["Idempotency-Key"] != nil
        return isIdempotent && body?.isSpent != true
    }
}

extension ServiceError {
    var isTransient: Bool {
        // Any other error that has a response, such as a wrong handshake, would only happen again.
        if let response { return kind == .status && response.isTransientFailure }
        return kind == .connection || kind == .timedOut
    }
}

extension Response {
    /// A reset value below the first of these is in seconds from now. From the first it is in Unix seconds, and from
    /// the second in Unix milliseconds.
    private static let earliestUnixSeconds = 1e9
    private static let earliestUnixMilliseconds = 1e12

    /// Whether the same request may well succeed later.
    var isTransientFailure: Bool {
        let isRateLimited = statusCode == 403 && requestedWait != nil
        return isRateLimited || [408, 429, 500, 502, 503, 504].contains(statusCode)
    }

    /// How long the server asks us to wait, by `Retry-After` or by the reset of a rate limit.
    var requestedWait: Duration? {
        // Dates are measured by the server's own clock, since ours may be wrong.
        let now = headers.date(for: "Date") ?? Date()
        let retryAfter: Double? = number(in: "Retry-After") ?? headers.date(for: "Retry-After")?.timeIntervalSince(now)
        guard let seconds = retryAfter ?? secondsUntilReset(from: now) else { return nil }
        return .seconds(min(max(seconds, 0), Self.earliestUnixSeconds))
    }

    private func secondsUntilReset(from now: Date) -> Double? {
        for prefix in ["RateLimit-", "X-RateLimit-", "X-Rate-Limit-"] {
            // Many servers send a reset time with every response. It is a wait only once the quota is spent.
            let isSpent = number(in: prefix + "Remaining").map { $0 == 0 } ?? (statusCode == 429)
            guard isSpent, let reset = number(in: prefix + "Reset-After") ?? number(in: prefix + "Reset") else {
                continue
            }
            if reset < Self.earliestUnixSeconds { return reset }
            let unixSeconds = reset < Self.earliestUnixMilliseconds ? reset : reset / 1000
            return unixSeconds - now.timeIntervalSince1970
        }
        return nil
    }

    private func number(in header: String) -> Double? {
        guard let text = headers.values(for: header).first else { return nil }
        return text.allSatisfy { $0.isNumber || $0 == "." } ? Double(text) : nil
    }
}
