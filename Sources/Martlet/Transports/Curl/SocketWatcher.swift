#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// Opens and closes libcurl's sockets, and waits on them with epoll, at a cost that does not grow with their
    /// number.
    final class SocketWatcher {
        enum Event {
            /// libcurl has something to do on the socket.
            case ready(Int32, CurlConnection?, isReadable: Bool)
            /// The server closed a connection that libcurl was not waiting on.
            case hungUp(CurlConnection)
        }

        private struct Entry {
            /// Nil for a descriptor of libcurl's own, such as a name lookup's.
            weak var connection: CurlConnection?
            /// Tells a connection's socket from whatever gets its number next.
            var inode: ino_t?
            var wanted: Int32 = 0
            var registered: Int32 = 0
        }

        private static let reading: Int32 = M_EPOLLIN | M_EPOLLRDHUP
        private static let closing: Int32 = M_EPOLLRDHUP | M_EPOLLHUP | M_EPOLLERR

        private let epoll: Int32
        private var entries: [Int32: Entry] = [:]
        private var reports = [martlet_event](repeating: martlet_event(), count: Int(MARTLET_MAX_EVENTS))
        private var unread: Range<Int> = 0..<0

        /// A write to the eventfd `bell` ends a wait.
        init(bell: Int32) throws {
            let epoll: Int32 = martlet_make_epoll(bell)
            guard epoll >= 0 else { throw ServiceError.cannotStart(errno) }
            self.epoll = epoll
        }

        deinit { close(epoll) }

        /// Returns -1, with `errno` set, on failure.
        func openSocket(_ kind: UnsafePointer<martlet_socket_kind>?, for connection: CurlConnection) -> Int32 {
            let socket: Int32 = martlet_make_socket(kind)
            guard socket >= 0 else { return socket }
            forget(socket)
            entries[socket] = Entry(connection: connection, inode: Self.inode(of: socket))
            connection.sockets.append(socket)
            connection.watcher = self
            return socket
        }

        func closeSocket(_ socket: Int32) -> Int32 {
            register(socket, for: 0)
            forget(socket)
            return close(socket)
        }

        /// Takes libcurl's word on what it waits for: a `CURL_POLL_` value.
        func watch(_ socket: Int32, for what: Int32) {
            if let connection = entries[socket]?.connection { forgetClosedSockets(of: connection) }
            let wanted: Int32 =
                (what & M_CURL_POLL_IN != 0 ? Self.reading : 0) | (what & M_CURL_POLL_OUT != 0 ? M_EPOLLOUT : 0)
            let entry: Entry = entries[socket] ?? Entry()
            entries[socket, default: entry].wanted = wanted
            // Between two requests a connection stays registered, which saves two system calls and shows a hang-up.
            if wanted == 0, entry.connection != nil, entry.registered == Self.reading { return }
            register(socket, for: wanted)
            if wanted == 0, entry.connection == nil { entries[socket] = nil }
        }

        /// Whether libcurl waits for nothing on a connection.
        func isIgnored(_ connection: CurlConnection) -> Bool {
            connection.sockets.allSatisfy { entries[$0]?.wanted == 0 }
        }

        /// Listens again to a connection that was paused.
        func wake(_ connection: CurlConnection) {
            for socket in connection.sockets {
                if let wanted = entries[socket]?.wanted, wanted != 0 { register(socket, for: wanted) }
            }
        }

        /// Sleeps until something happens. With no limit, that may be for ever.
        func wait(atMost limit: Duration?) {
            let milliseconds: Double = limit.map { ($0.clamped.timeInterval * 1000).rounded(.up) } ?? -1
            var count: Int32 = martlet_epoll_wait(epoll, &reports, Int32(clamping: Int64(milliseconds)))
            // A process that was stopped and continued must see what arrived meanwhile, before it judges any silence.
            if count < 0 { count = martlet_epoll_wait(epoll, &reports, 0) }
            unread = 0..<max(Int(count), 0)
        }

        /// The next thing that the last wait found.
        func nextEvent() -> Event? {
            while let index = unread.popFirst() {
                let socket: Int32 = reports[index].descriptor
                guard let entry = entries[socket] else { continue }
                if entry.wanted != 0 {
                    // libcurl 8.5 asks to hear of bytes that it will not read during a pause, and would spin.
                    if entry.connection?.isPaused == true { register(socket, for: entry.wanted & M_EPOLLOUT) }
                    return .ready(socket, entry.connection, isReadable: reports[index].events & M_EPOLLIN != 0)
                }
                // Nobody is going to read these bytes now, so they must not end every wait.
                let hasHungUp: Bool = reports[index].events & Self.closing != 0
                register(socket, for: hasHungUp ? 0 : M_EPOLLRDHUP)
                if hasHungUp, let connection = entry.connection { return .hungUp(connection) }
            }
            return nil
        }

        /// From 7.88 until 8.2, libcurl does not tell when it closes a socket that was still connecting.
        private func forgetClosedSockets(of connection: CurlConnection) {
            guard !connection.isEstablished || connection.sockets.count > 1 else { return }
            for socket in connection.sockets where Self.inode(of: socket) != entries[socket]?.inode { forget(socket) }
        }

        private func forget(_ socket: Int32) {
            entries.removeValue(forKey: socket)?.connection?.sockets.removeAll { $0 == socket }
        }

        private static func inode(of descriptor: Int32) -> ino_t? {
            var status = stat()
            return fstat(descriptor, &status) == 0 ? status.st_ino : nil
        }

        private func register(_ socket: Int32, for events: Int32) {
            guard let old = entries[socket]?.registered, old != events else { return }
            let isDone: Bool = martlet_epoll_change(epoll, socket, old, events) == 0
            entries[socket]?.registered = isDone ? events : 0
        }
    }
#endif
