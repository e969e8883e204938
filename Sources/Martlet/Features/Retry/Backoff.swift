/// How long to wait after a transient failure, for `.retry`, `events` and `webSockets` alike.
struct Backoff: Sendable {
    private let base: Duration
    private let longest: Duration
    private var ceiling: Duration

    init(base: Duration = .milliseconds(500), longest: Duration = .seconds(60)) {
        self.base = min(base, longest)
        self.longest = longest
        ceiling = self.base
    }

    /// The wait doubles with each failure, and is shortened by a random amount, up to half. It lasts at least as long
    /// as the failure's response asks.
    mutating func nextWait(after response: Response?) -> Duration {
        defer { ceiling = min(ceiling * 2, longest) }
        return max(ceiling * Double.random(in: 0.5...1), response?.requestedWait ?? .zero)
    }

    /// The same for a feed, which has no `maxDelay`. It throws if the server asks for more than an hour.
    mutating func nextWaitToReconnect(after response: Response?) throws -> Duration {
        let wait = nextWait(after: response)
        guard wait > .seconds(3600) else { return wait }
        throw ServiceError.waitTooLong(wait, limit: "the hour that a feed waits", response: response)
            .about(response?.request)
    }

    mutating func reset() { ceiling = base }
}
