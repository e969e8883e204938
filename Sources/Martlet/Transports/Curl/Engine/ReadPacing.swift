#if os(Linux)
    /// Says when a socket should be read on a timer. In a flood of small messages, waking two threads for each costs
    /// far more than reading it.
    struct ReadPacing {
        /// The most that pacing delays a message.
        static let interval = Duration.milliseconds(1)

        /// So many reads in one interval are a flood.
        private static let flood = 8
        /// A read this large is worth its wake-up, and waiting might let the socket's buffer fill.
        private static let largeRead = 32 << 10

        private var windowEnds = Duration.zero
        private var reads = 0

        var isPaced: Bool { reads >= Self.flood }

        /// Takes the size of all that one turn has read.
        mutating func noteRead(_ size: Int, now: Duration) {
            guard size > 0, size < Self.largeRead else { return reset() }
            guard !isPaced else { return }
            if now >= windowEnds {
                windowEnds = now + Self.interval
                reads = 0
            }
            reads += 1
        }

        /// After a write, somebody may be waiting for the answer.
        mutating func reset() { reads = 0 }
    }
#endif
