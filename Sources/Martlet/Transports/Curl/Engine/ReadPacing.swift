#if os(Linux)
    /// Decides when a socket should be read on a timer. In a flood of small messages, waking two threads for each
    /// message costs far more than reading the message.
    struct ReadPacing {
        /// The most that pacing delays a message.
        static let interval = Duration.milliseconds(1)

        /// This many reads in one interval count as a flood.
        private static let flood = 8
        /// A read this large is worth its wake-up, and waiting might let the socket's buffer fill.
        private static let largeRead = 32 << 10

        private var windowEnds = Duration.zero
        private var reads = 0

        var isPaced: Bool { reads >= Self.flood }

        /// Records the total number of bytes that one turn has read.
        mutating func noteRead(_ size: Int, now: Duration) {
            guard size > 0, size < Self.largeRead else { return reset() }
            guard !isPaced else { return }
            if now >= windowEnds {
                windowEnds = now + Self.interval
                reads = 0
            }
            reads += 1
        }

        /// Stops pacing. It is called on each write, since the caller may be waiting for an answer.
        mutating func reset() { reads = 0 }
    }
#endif
