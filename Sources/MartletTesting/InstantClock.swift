import Martlet

/// A clock whose sleeps return at once and move its time on, so that a test of retries takes no time.
public final class InstantClock: Clock {
    private struct State {
        var now = ContinuousClock.Instant.now
        var sleeps: [Duration] = []
    }

    private let state = Locked(State())

    /// A clock that has not slept yet.
    public init() {}

    /// How long each sleep would have been.
    public var sleeps: [Duration] { state.withLock { $0.sleeps } }

    public var now: ContinuousClock.Instant { state.withLock { $0.now } }
    public var minimumResolution: Duration { .zero }

    public func sleep(until deadline: ContinuousClock.Instant, tolerance: Duration? = nil) async throws {
        try Task.checkCancellation()
        state.withLock { state in
            state.sleeps.append(max(deadline - state.now, .zero))
            state.now = max(state.now, deadline)
        }
    }
}
