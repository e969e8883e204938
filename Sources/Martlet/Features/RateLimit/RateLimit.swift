extension Middleware where Self == ClosureMiddleware {
    /// Starts no more than `count` requests to one origin in any stretch of `window`. The rest wait their turn, in
    /// order.
    ///
    /// If a 429 or another transient failure says when to try again, no request starts until then. While that is
    /// more than `maxDelay` away, requests fail at once, as if with status 429.
    ///
    /// In ``WebService/networkMiddleware`` it counts each retry and redirect, and does not count cache hits. Services
    /// that are given the same value share its count.
    ///
    /// - Parameters:
    ///   - count: How many requests a window may hold.
    ///   - window: Its length.
    ///   - maxDelay: The longest wait for a time that the server has named.
    ///   - clock: What tells the time and waits. Tests pass one that does not sleep.
    public static func rateLimit(
        _ count: Int, per window: Duration, maxDelay: Duration = .seconds(60),
        clock: any Clock<Duration> = ContinuousClock()
    )
        -> Self
    {
        let limit = RateLimit(count: count, window: window.clamped, maxDelay: maxDelay.clamped, clock: Stopwatch(clock))
        return ClosureMiddleware(canStartInline: true, limit.send)
    }
}

private final class RateLimit: Sendable {
    /// What is known of one origin.
    private struct Usage {
        /// When the requests that are still in the window started, oldest first.
        var starts: ArraySlice<Duration> = []
        var blockedUntil = Duration.zero
    }

    private struct State {
        var origins: [String: Usage] = [:]
        /// How many origins there may be before the idle ones are dropped.
        var sweepsAt = 64
    }

    private let count: Int
    private let window: Duration
    private let maxDelay: Duration
    private let clock: Stopwatch
    private let state = Locked(State())
    /// Requests that may be fetching a token have their own queue. Otherwise they could deadlock behind a request that
    /// is waiting for that token.
    private let signed = AsyncQueue()
    private let unsigned = AsyncQueue()

    init(count: Int, window: Duration, maxDelay: Duration, clock: Stopwatch) {
        self.count = count
        self.window = window
        self.maxDelay = maxDelay
        self.clock = clock
    }

    @Sendable
    func send(_ original: Request, next: any Transport) async throws -> Response {
        guard count > 0, window > .zero else {
            throw ServiceError(.invalidRequest, "A rate limit's count and window must be more than zero")
        }
        var request = original
        let origin = request.origin
        let queue = !request.authenticates || Refresh.isRunningHere ? unsigned : signed
        if !request.isDryRun, !queue.isIdle(origin) || start(at: origin) != nil {
            request = try await waitForTurn(of: request, in: queue)
        }
        let response = try await next.send(request)
        if response.isTransientFailure, let wait = response.requestedWait {
            let until = clock.now() + wait
            state.withLock {
                $0.origins[origin, default: Usage()].blockedUntil = max(
                    $0.origins[origin]?.blockedUntil ?? .zero, until)
            }
        }
        return response
    }

    @inline(never)
    private func waitForTurn(of original: Request, in queue: AsyncQueue) async throws -> Request {
        var request = original
        let origin = request.origin
        try checkWait(of: request)
        request.beginWait(for: "its turn under .rateLimit")
        defer { original.endWait() }
        try await queue.enter(origin, orIfCancelled: ServiceError.cancelled)
        defer { queue.leave(origin) }
        while !Task.isCancelled {
            // Its token may have expired in the queue, or its user signed out.
            try await request.renewCredential()
            guard let later = start(at: origin) else { return request }
            try checkWait(of: request)
            do { try await clock.sleepUntil(later) } catch is CancellationError {}
        }
        throw ServiceError.cancelled
    }

    /// Throws if the server has asked for a longer wait than `maxDelay`.
    @inline(never)
    private func checkWait(of request: Request) throws {
        let wait = state.withLock { $0.origins[request.origin]?.blockedUntil ?? .zero } - clock.now()
        guard wait > maxDelay else { return }
        // The server's own response may have been another user's. This one tells `.retry` and feeds what is left.
        var refusal = Response(statusCode: 429, url: request.url)
        refusal.headers["Retry-After"] = String(Int(wait.timeInterval.rounded(.up)))
        refusal.request = request
        throw ServiceError.waitTooLong(wait, limit: ".rateLimit's maxDelay of \(maxDelay.text)", response: refusal)
    }

    /// Counts a request and returns nil, or else says when to try again.
    @inline(never)
    private func start(at origin: String) -> Duration? {
        let now = clock.now()
        return state.withLock { state in
            if state.origins.count >= state.sweepsAt { sweep(&state, now: now) }
            return start(in: &state.origins[origin, default: Usage()], now: now)
        }
    }

    private func start(in usage: inout Usage, now: Duration) -> Duration? {
        while let oldest = usage.starts.first, oldest + window <= now { usage.starts.removeFirst() }
        if usage.blockedUntil > now { return usage.blockedUntil }
        if usage.starts.count >= count, let oldest = usage.starts.first { return oldest + window }
        usage.starts.append(now)
        return nil
    }

    private func sweep(_ state: inout State, now: Duration) {
        state.origins = state.origins.filter { _, usage in
            usage.blockedUntil > now || usage.starts.last.map { $0 + window > now } == true
        }
        state.sweepsAt = max(state.sweepsAt, 2 * state.origins.count)
    }
}
