#if os(Linux)
    /// Measures silence. It stops while the event thread is held up, as by a slow disk, since nobody is listening then.
    final class AttentiveClock {
        /// How much of one turn's work counts.
        private static let longestTurn: Duration = .milliseconds(25)

        private var timeAtWaking: Duration = .zero
        private var wokeAt: ContinuousClock.Instant = .now

        /// The time since the clock was made.
        var now: Duration { timeAtWaking + min(.now - wokeAt, Self.longestTurn) }

        /// Runs the wait that ends a turn. All of its time counts.
        func listen(_ wait: () -> Void) {
            let start: ContinuousClock.Instant = .now
            timeAtWaking += min(start - wokeAt, Self.longestTurn)
            wait()
            wokeAt = .now
            timeAtWaking += wokeAt - start
        }
    }
#endif
