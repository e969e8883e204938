extension Middleware where Self == ClosureMiddleware {
    /// Starts no more than `count` requests to one origin in any stretch of `window`. The rest wait their turn, in
    /// order.
    ///
    /// After a 429 that says when to come back, none starts until then. In ``WebService/networkMiddleware`` it counts
    /// each retry and redirect, and no hit in the cache. Services that are given the same value share its count.
    ///
    /// - Parameters:
    ///   - count: How many requests a window may hold.
    ///   - window: Its length.
    ///   - clock: What tells the time and waits. Tests pass one that does not sleep.
    public static func rateLimit(_ count: Int, per window: Duration, clock: any Clock<Duration> = ContinuousClock())
        -> Self
    {
        let limit = RateLimit(count: count, window: window.clamped, clock: Stopwatch(clock))
        return ClosureMiddleware(canStartInline: true, limit.send)
    }
}

/// Any clock, with its instants as the time since this was made.
private struct Stopwatch: Sendable {
    let now: @Sendable () -> Duration
    let sleepUntil: @Sendable (Duration) async throws -> Void

    init<Source: Clock<Duration>>(_ clock: Source) {
        let start: Source.Instant = clock.now
        now = { start.duration(to: clock.now) }
        sleepUntil = { try await clock.sleep(until: start.advanced(by: $0), tolerance: nil) }
    }
}

private final class RateLimit: Sendable {
    /// What is known of one origin. The lock guards it.
    private final class Line: @unchecked Sendable {
        /// When the requests that are still in the window started, oldest first.
        var starts: ArraySlice<Duration> = []
        var heldUntil: Duration = .zero
        /// A request at the front may be waiting for a token. One that may be fetching that token has a queue apart.
        let signed = Queue()
        let unsigned = Queue()
    }

    /// Requests that wait in order. The lock guards it.
    private final class Queue: @unchecked Sendable {
        /// Whether a request is at the front, waiting for its time.
        var hasFront = false
        let behind = WaitingLine<Promise<Void>>()
    }

    private struct State {
        var lines: [String: Line] = [:]
        /// How many lines there may be before the idle ones are dropped.
        var sweepsAt = 64
    }

    private let count: Int
    private let window: Duration
    private let clock: Stopwatch
    private let state = Locked(State())

    init(count: Int, window: Duration, clock: Stopwatch) {
        self.count = count
        self.window = window
        self.clock = clock
    }

    @Sendable
    func send(_ original: Request, next: any Transport) async throws -> Response {
        guard count > 0, window > .zero else {
            throw ServiceError.invalid("A rate limit's count and window must be more than zero")
        }
        let request: Request = try await waitForTurn(of: original)
        let response: Response = try await next.send(request)
        if response.statusCode == 429, let wait = response.requestedWait {
            let now: Duration = clock.now()
            state.withLock { state in
                let line: Line = findLine(for: request.origin, in: &state, now: now)
                line.heldUntil = max(line.heldUntil, now + wait)
            }
        }
        return response
    }

    private func waitForTurn(of request: Request) async throws -> Request {
        let mayFetchToken = !request.authenticates || !Refresh.current.isEmpty
        let now: Duration = clock.now()
        var queued: (turn: Promise<Void>, place: WaitingLine<Promise<Void>>.Place)?
        let queue: Queue? = state.withLock { state in
            let line: Line = findLine(for: request.origin, in: &state, now: now)
            let queue: Queue = mayFetchToken ? line.unsigned : line.signed
            if queue.hasFront {
                let turn = Promise<Void>()
                queued = (turn, queue.behind.append(turn))
            } else if start(in: line, now: now) == nil {
                return nil
            }
            queue.hasFront = true
            return queue
        }
        guard let queue else { return request }
        request.beginWait(for: "its turn under .rateLimit")
        defer { request.endWait() }
        if let (turn, place) = queued {
            try await turn.value { state.withLock { _ in place.leave() }?.settle(.failure(ServiceError.cancelled)) }
        }
        defer { passTurn(in: queue) }
        return try await waitForRoom(for: request)
    }

    private func passTurn(in queue: Queue) {
        let next: Promise<Void>? = state.withLock { _ in
            queue.hasFront = !queue.behind.isEmpty
            return queue.behind.popFirst()
        }
        next?.settle(.success(()))
    }

    private func waitForRoom(for original: Request) async throws -> Request {
        var request = original
        while !Task.isCancelled {
            // Its token may have expired in the line, or its user signed out.
            try await request.renewCredential()
            let now: Duration = clock.now()
            let later: Duration? = state.withLock {
                start(in: findLine(for: request.origin, in: &$0, now: now), now: now)
            }
            guard let later else { return request }
            do { try await clock.sleepUntil(later) } catch is CancellationError {}
        }
        throw ServiceError.cancelled
    }

    /// Counts a request and returns nil, or else says when to try again.
    private func start(in line: Line, now: Duration) -> Duration? {
        while let oldest = line.starts.first, oldest + window <= now { line.starts.removeFirst() }
        if line.heldUntil > now { return line.heldUntil }
        if line.starts.count >= count, let oldest = line.starts.first { return oldest + window }
        line.starts.append(now)
        return nil
    }

    private func findLine(for origin: String, in state: inout State, now: Duration) -> Line {
        if let line = state.lines[origin] { return line }
        if state.lines.count >= state.sweepsAt {
            state.lines = state.lines.filter { _, line in
                line.signed.hasFront || line.unsigned.hasFront || line.heldUntil > now
                    || line.starts.last.map { $0 + window > now } == true
            }
            state.sweepsAt = max(state.sweepsAt, 2 * state.lines.count)
        }
        let line = Line()
        state.lines[origin] = line
        return line
    }
}
