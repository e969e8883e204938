#if os(Linux)
    internal import CCurlShim
    import Foundation

    extension CurlHandle {
        /// Passes each of libcurl's callbacks on to the handle's current attempt.
        func installCallbacks() {
            let contexts: [Int32] = [
                M_CURLOPT_RESOLVER_START_DATA, M_CURLOPT_OPENSOCKETDATA, M_CURLOPT_PREREQDATA, M_CURLOPT_DEBUGDATA,
                M_CURLOPT_READDATA, M_CURLOPT_SEEKDATA, M_CURLOPT_XFERINFODATA, M_CURLOPT_HEADERDATA,
                M_CURLOPT_WRITEDATA,
            ]
            for option in contexts { set(option, pointer: Unmanaged.passUnretained(self).toOpaque()) }
            installConnectionCallbacks()
            installRequestCallbacks()
            installResponseCallbacks()
        }

        private func installConnectionCallbacks() {
            _ = martlet_set_lookup_callback(easy, M_CURLOPT_RESOLVER_START_FUNCTION) { _, _, context in
                CurlHandle.callback(context, abort: 1) { _, attempt in
                    try attempt.willConnect()
                    return 0
                }
            }
            _ = martlet_set_open_callback(easy, M_CURLOPT_OPENSOCKETFUNCTION) { context, _, kind in
                CurlHandle.callback(context, abort: M_CURL_SOCKET_BAD) { handle, attempt in
                    try attempt.willConnect()
                    let socket: Int32 = handle.watcher.openSocket(kind, for: attempt.connection)
                    if socket < 0 { attempt.failedToOpenSocket(errno) }
                    return socket
                }
            }
            // A socket outlives the handle that opened it.
            set(M_CURLOPT_CLOSESOCKETDATA, pointer: Unmanaged.passUnretained(watcher).toOpaque())
            _ = martlet_set_close_callback(easy, M_CURLOPT_CLOSESOCKETFUNCTION) { context, socket in
                context?.unretained(SocketWatcher.self).closeSocket(socket) ?? 0
            }
            _ = martlet_set_debug_callback(easy, M_CURLOPT_DEBUGFUNCTION) { _, type, bytes, count, context in
                guard type == M_CURLINFO_TEXT || type == M_CURLINFO_HEADER_OUT,
                    let handle = context?.unretained(CurlHandle.self), let attempt = handle.attempt
                else { return 0 }
                // Even a handle that has been stopped may be the one that reads the connection's GOAWAY.
                let text = UnsafeRawBufferPointer(start: bytes, count: count)
                handle.listingForReview(attempt) {
                    if type == M_CURLINFO_TEXT { attempt.traced(text) } else { attempt.sent(head: text) }
                }
                return 0
            }
        }

        private func installRequestCallbacks() {
            _ = martlet_set_prereq_callback(easy, M_CURLOPT_PREREQFUNCTION) { context, _, _, _, _ in
                CurlHandle.callback(context, abort: 1) { _, attempt in
                    try attempt.willSend()
                    return 0
                }
            }
            _ = martlet_set_data_callback(easy, M_CURLOPT_READFUNCTION) { bytes, size, count, context in
                CurlHandle.callback(context, abort: Int(M_CURL_READFUNC_ABORT)) { _, attempt in
                    try attempt.send(into: .init(start: bytes, count: size * count)) ?? Int(M_CURL_READFUNC_PAUSE)
                }
            }
            _ = martlet_set_seek_callback(easy, M_CURLOPT_SEEKFUNCTION) { context, offset, origin in
                CurlHandle.callback(context, abort: 1) { _, attempt in
                    attempt.rewind()
                    return offset == 0 && origin == SEEK_SET ? 0 : 1
                }
            }
            _ = martlet_set_progress_callback(easy, M_CURLOPT_XFERINFOFUNCTION) { context, _, _, _, count in
                CurlHandle.callback(context, abort: 1) { _, attempt in
                    attempt.sent(bodyBytes: count)
                    return 0
                }
            }
        }

        private func installResponseCallbacks() {
            _ = martlet_set_data_callback(easy, M_CURLOPT_HEADERFUNCTION) { bytes, _, count, context in
                CurlHandle.callback(context, abort: -1) { handle, attempt in
                    try attempt.received(line: .init(start: bytes, count: count), metrics: handle.metrics)
                    return count
                }
            }
            _ = martlet_set_data_callback(easy, M_CURLOPT_WRITEFUNCTION) { bytes, _, count, context in
                CurlHandle.callback(context, abort: -1) { _, attempt in
                    attempt.received(body: .init(start: bytes, count: count)) ? count : Int(M_CURL_WRITEFUNC_PAUSE)
                }
            }
        }

        /// Runs a callback's work. An error is kept for the outcome, and libcurl is told `abort`.
        private static func callback<Answer>(
            _ context: UnsafeMutableRawPointer?, abort: Answer, _ work: (CurlHandle, CurlAttempt) throws -> Answer
        ) -> Answer {
            guard let handle = context?.unretained(CurlHandle.self), let attempt = handle.attempt,
                attempt.failure == nil
            else { return abort }
            do {
                return try handle.listingForReview(attempt) { try work(handle, attempt) }
            } catch {
                attempt.failure = error
                return abort
            }
        }

        private func listingForReview<Answer>(_ attempt: CurlAttempt, _ work: () throws -> Answer) rethrows -> Answer {
            let wasListed: Bool = attempt.needsReview
            defer { if attempt.needsReview, !wasListed { reviews.append(attempt) } }
            return try work()
        }
    }
#endif
