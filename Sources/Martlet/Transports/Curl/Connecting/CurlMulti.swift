#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// libcurl's multi handle, driven through its socket interface.
    final class CurlMulti {
        /// From a text like "libcurl/8.5.0 zlib/1.3".
        private static let version: [Int] =
            String(cString: martlet_curl_version()).split { !$0.isNumber }.prefix(2).compactMap { Int($0) }

        /// Before 7.85, a connection that libcurl has handed over closes only with its multi handle.
        static let canCloseConnections = !version.lexicographicallyPrecedes([7, 85])

        private let pointer: UnsafeMutableRawPointer
        /// Retained because libcurl's socket callback uses it, even during the multi handle's cleanup.
        private let sockets: CurlSockets

        init(sockets: CurlSockets) throws {
            // Before 8.9, libcurl opens a pair of descriptors that child processes would inherit. It does not say
            // which, but a new descriptor always takes the lowest free number.
            let pair: [Int32] = Self.version.lexicographicallyPrecedes([8, 9]) ? Descriptors.lowestFree(2) : []
            guard let pointer = martlet_curl_multi_init() else { throw ServiceError.cannotStart(errno) }
            for descriptor in pair { _ = fcntl(descriptor, F_SETFD, FD_CLOEXEC) }
            self.pointer = pointer
            self.sockets = sockets
            // Slow lookups of one name must not use up the resolver's threads, and cleanup must not wait for a
            // cancelled lookup.
            _ = martlet_multi_set_long(pointer, M_CURLMOPT_RESOLVE_THREADS_MAX, ConnectionLimit.greatest)
            _ = martlet_multi_set_long(pointer, M_CURLMOPT_QUICK_EXIT, 1)
            _ = martlet_multi_set_socket_callback(
                pointer,
                { _, socket, what, context, _ in
                    context?.unretained(CurlSockets.self).watch(socket, for: what)
                    return 0
                }, Unmanaged.passUnretained(sockets).toOpaque())
        }

        deinit { _ = martlet_curl_multi_cleanup(pointer) }

        /// How long until `runTimers` has work; nil if never.
        var timeout: Duration? {
            var milliseconds = -1
            _ = martlet_curl_multi_timeout(pointer, &milliseconds)
            return milliseconds < 0 ? nil : .milliseconds(milliseconds)
        }

        func add(_ easy: UnsafeMutableRawPointer) throws {
            guard martlet_curl_multi_add_handle(pointer, easy) == 0 else { throw ServiceError.libcurlOutOfMemory }
        }

        func remove(_ easy: UnsafeMutableRawPointer) { _ = martlet_curl_multi_remove_handle(pointer, easy) }

        func runTimers() { if timeout == .zero { run(M_CURL_SOCKET_TIMEOUT) } }

        /// A socket that this multi handle does not own is ignored.
        func run(_ socket: Int32) {
            var running: Int32 = 0
            _ = martlet_curl_multi_socket_action(pointer, socket, 0, &running)
        }

        /// Runs every easy handle, at a cost that grows with their number.
        func runAll() {
            var running: Int32 = 0
            _ = martlet_curl_multi_socket_all(pointer, &running)
        }

        /// The next easy handle that has connected or failed, with libcurl's result.
        func nextCompleted() -> (easy: UnsafeMutableRawPointer, code: Int32)? {
            var left: Int32 = 0
            while let message = martlet_curl_multi_info_read(pointer, &left)?.pointee {
                if message.msg == M_CURLMSG_DONE { return (message.easy_handle, message.data.result) }
            }
            return nil
        }
    }

    /// Tracks who owns each socket: libcurl while it connects, and then an open wire.
    final class CurlSockets {
        let poller: Poller
        /// The IDs of the open wires, by socket.
        var open: [Int32: Int] = [:]
        /// The `CURL_POLL_` value that libcurl has asked for on each socket that it owns.
        private var requestedEvents: [Int32: Int32] = [:]

        init(poller: Poller) { self.poller = poller }

        func isWatchedByLibcurl(_ socket: Int32) -> Bool { requestedEvents[socket] != nil }

        /// libcurl may close a failed socket without telling us, and then reuse its number. The new socket must be
        /// added to epoll again.
        func didCreate(_ socket: Int32) { if let what = requestedEvents[socket] { watch(socket, for: what) } }

        fileprivate func watch(_ socket: Int32, for what: Int32) {
            guard open[socket] == nil else { return }
            let (reading, writing) = (what & M_CURL_POLL_IN != 0, what & M_CURL_POLL_OUT != 0)
            requestedEvents[socket] = reading || writing ? what : nil
            poller.watch(socket, reading: reading, writing: writing)
        }
    }

    extension UnsafeMutableRawPointer {
        /// The object that a C callback was given as its context.
        func unretained<Object: AnyObject>(_ type: Object.Type) -> Object {
            Unmanaged<Object>.fromOpaque(self).takeUnretainedValue()
        }
    }
#endif
