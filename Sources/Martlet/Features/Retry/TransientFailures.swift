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
    /// Whether the same request may well succeed later.
    var isTransientFailure: Bool {
        let isRateLimited = statusCode == 403 && requestedWait != nil
        return isRateLimited || [408, 429, 500, 502, 503, 504].contains(statusCode)
    }
}
