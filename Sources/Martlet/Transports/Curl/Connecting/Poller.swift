#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// Waits on sockets with epoll, at a cost that does not grow with their number.
    final class Poller {
        private let epoll: Int32
        private var events = [martlet_event](repeating: martlet_event(), count: Int(MARTLET_MAX_EVENTS))
        private var unread: Range<Int> = 0..<0

        /// A write to the eventfd `wakeup` ends a wait.
        init(wakeup: Int32) throws {
            let epoll: Int32 = martlet_make_epoll(wakeup)
            guard epoll >= 0 else { throw ServiceError.cannotStart(errno) }
            self.epoll = epoll
        }

        deinit { close(epoll) }

        func watch(_ socket: Int32, reading: Bool, writing: Bool) {
            _ = martlet_epoll_watch(epoll, socket, (reading ? M_EPOLLIN : 0) | (writing ? M_EPOLLOUT : 0))
        }

        /// Sleeps until a socket is ready, or for ever if `limit` is nil. Returns false if more events may be pending.
        func wait(atMost limit: Duration?) -> Bool {
            let milliseconds: Int64 = limit.map(Self.milliseconds) ?? -1
            var count = Int(martlet_epoll_wait(epoll, &events, Int32(clamping: milliseconds)))
            // A stop and continue interrupts the wait. Poll again, so that events from the pause are seen before
            // anything is sent.
            if count < 0 { count = Int(martlet_epoll_wait(epoll, &events, 0)) }
            unread = 0..<max(count, 0)
            return (0..<events.count).contains(count)
        }

        /// The next socket that the last wait found. An error or a hang-up counts as readable, so that a read reports
        /// it.
        func next() -> (socket: Int32, isReadable: Bool)? {
            unread.popFirst().map { (events[$0].descriptor, events[$0].events != M_EPOLLOUT) }
        }

        /// Rounded up.
        private static func milliseconds(_ duration: Duration) -> Int64 {
            guard duration > .zero else { return 0 }
            let (seconds, attoseconds) = duration.components
            return seconds * 1000 + (attoseconds + 999_999_999_999_999) / 1_000_000_000_000_000
        }
    }
#endif
