#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// libcurl's multi handle, driven through its socket interface.
    final class CurlMulti {
        let watcher: SocketWatcher
        private let multi: UnsafeMutableRawPointer
        private var handles: [UnsafeMutableRawPointer: CurlHandle] = [:]
        /// The code of a call that failed as a whole, which only running out of memory should cause.
        private var failure: Int32?

        init(bell: Int32) throws {
            watcher = try SocketWatcher(bell: bell)
            multi = try Self.makeMulti()
            let context: UnsafeMutableRawPointer = Unmanaged.passUnretained(watcher).toOpaque()
            _ = martlet_multi_set_socket_callback(
                multi,
                { _, socket, what, context, _ in
                    context?.unretained(SocketWatcher.self).watch(socket, for: what)
                    return 0
                }, context)
        }

        deinit { _ = martlet_curl_multi_cleanup(multi) }

        /// How long until `runTimers` has work; nil if never.
        var timeout: Duration? {
            var milliseconds: Int = -1
            _ = martlet_curl_multi_timeout(multi, &milliseconds)
            return milliseconds < 0 ? nil : .milliseconds(milliseconds)
        }

        func add(_ handle: CurlHandle) throws {
            guard martlet_curl_multi_add_handle(multi, handle.easy) == 0 else {
                throw ServiceError(.connection, "libcurl could not start the transfer")
            }
            handles[handle.easy] = handle
        }

        func remove(_ handle: CurlHandle) {
            _ = martlet_curl_multi_remove_handle(multi, handle.easy)
            handles[handle.easy] = nil
        }

        func runTimers() { run(M_CURL_SOCKET_TIMEOUT) }

        /// Runs the transfers that use a socket. A forced read finds the end of TLS on a socket that is still open.
        func run(_ socket: Int32, forcingRead: Bool = false) {
            var running: Int32 = 0
            // Otherwise libcurl is left to find out what the socket is ready for. When told, 8.5 reads on past a pause.
            let events: Int32 = forcingRead ? M_CURL_CSELECT_IN : 0
            let status: Int32 = martlet_curl_multi_socket_action(multi, socket, events, &running)
            if status > 0 { failure = status }
        }

        /// The next handle whose transfer has ended, with libcurl's result.
        func nextEnded() -> (handle: CurlHandle, code: Int32)? {
            var left: Int32 = 0
            while let message = martlet_curl_multi_info_read(multi, &left)?.pointee {
                guard message.msg == M_CURLMSG_DONE, let handle = handles[message.easy_handle] else { continue }
                return (handle, message.data.result)
            }
            return nil
        }

        /// The transfers that a failed call has left in an unknown state, and the error for them.
        func takeFailure() -> (transfers: [CurlTransfer], error: ServiceError)? {
            guard let code = failure.taken() else { return nil }
            let error = ServiceError(.connection, "libcurl failed with multi code \(code)")
            return (handles.values.compactMap(\.attempt?.transfer), error)
        }

        /// Before 8.9 a multi handle opens a pair of descriptors that child processes would inherit. It does not say
        /// which, but a new descriptor always takes the lowest free number.
        private static func makeMulti() throws -> UnsafeMutableRawPointer {
            let pair: [Int32] = CurlLibrary.isBefore(8, 9) ? Descriptors.lowestFree(2) : []
            guard let multi = martlet_curl_multi_init() else { throw ServiceError.cannotStart(errno) }
            for descriptor in pair { _ = fcntl(descriptor, F_SETFD, FD_CLOEXEC) }
            return multi
        }
    }

    extension UnsafeMutableRawPointer {
        /// The object that a C callback was given as its context.
        func unretained<Object: AnyObject>(_ type: Object.Type) -> Object {
            Unmanaged<Object>.fromOpaque(self).takeUnretainedValue()
        }
    }
#endif
