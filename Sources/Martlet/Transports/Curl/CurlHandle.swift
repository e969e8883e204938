#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// A libcurl easy handle, set up once and used, where that is safe, for one attempt after another.
    ///
    /// libcurl's callbacks get an unretained pointer to this object, which outlives the easy handle that it owns.
    final class CurlHandle {
        /// A body up to this size goes out in one packet with the head.
        private static let smallBody: Int = 16 << 10
        /// libcurl allocates its buffer anew for each transfer, so only large ones get a large one.
        private static let smallBuffer: Int = 16 << 10
        private static let largeBuffer: Int = 256 << 10
        /// How long a large body waits for a server that may ignore `Expect`.
        private static let continueWait: Duration = .milliseconds(250)
        /// libcurl refuses a longer connect timeout.
        private static let longestConnectSeconds: Int64 = 2_000_000
        private static let acceptEncoding: String = "Accept-Encoding: " + ContentDecoder.accepted

        let easy: UnsafeMutableRawPointer
        let watcher: SocketWatcher
        /// Where a callback lists an attempt that needs review.
        let reviews: WaitingLine<CurlAttempt>
        private(set) var attempt: CurlAttempt?

        private let message: UnsafeMutablePointer<CChar> = .allocate(capacity: Int(M_CURL_ERROR_SIZE))
        private var headerList: UnsafeMutablePointer<martlet_slist>?

        init(settings: CurlSettings, watcher: SocketWatcher, reviews: WaitingLine<CurlAttempt>) throws {
            guard let easy = martlet_curl_easy_init() else { throw ServiceError.libcurlOutOfMemory }
            self.easy = easy
            self.watcher = watcher
            self.reviews = reviews
            installCallbacks()
            set(M_CURLOPT_NOSIGNAL, 1)
            set(M_CURLOPT_PROTOCOLS, Int(M_CURLPROTO_HTTP | M_CURLPROTO_HTTPS))
            set(M_CURLOPT_PATH_AS_IS, 1)
            set(M_CURLOPT_HTTP_CONTENT_DECODING, 0)
            set(M_CURLOPT_SUPPRESS_CONNECT_HEADERS, 1)
            set(M_CURLOPT_TCP_KEEPALIVE, 1)
            set(M_CURLOPT_SSLVERSION, Int(M_CURL_SSLVERSION_TLSv1_2))
            set(M_CURLOPT_PROXY_SSLVERSION, Int(M_CURL_SSLVERSION_TLSv1_2))
            set(M_CURLOPT_QUICK_EXIT, 1)  // Else a cancel blocks this thread until its DNS lookup ends.
            set(M_CURLOPT_UPLOAD_BUFFERSIZE, Self.largeBuffer)
            set(M_CURLOPT_USERAGENT, pointer: "Martlet")
            set(M_CURLOPT_ERRORBUFFER, pointer: message)
            for (option, value, name) in settings.options {
                let status: Int32 =
                    value.map { martlet_set_pointer(easy, option, $0) } ?? martlet_set_pointer(easy, option, nil)
                guard status == 0 || value == nil else {
                    throw ServiceError.invalid("This libcurl cannot use the \(name)")
                }
            }
        }

        deinit {
            martlet_curl_easy_cleanup(easy)
            martlet_curl_slist_free_all(headerList)
            message.deallocate()
        }

        /// Sets every option that differs between attempts.
        func load(_ attempt: CurlAttempt) throws {
            let request: Request = attempt.transfer.request
            self.attempt = attempt
            try aim(at: request, on: attempt.connection)
            set(M_CURLOPT_VERBOSE, attempt.connection.kind == .http1 ? 0 : 1)
            if attempt.transfer.needsHTTP1 { set(M_CURLOPT_HTTP_VERSION, Int(M_CURL_HTTP_VERSION_1_1)) }
            set(M_CURLOPT_BUFFERSIZE, request.wantsStream ? Self.largeBuffer : Self.smallBuffer)

            let sendsBody: Bool = request.body != nil || [.POST, .PUT, .PATCH].contains(request.method)
            set(M_CURLOPT_HTTPGET, 1)
            set(M_CURLOPT_NOBODY, request.method == .HEAD ? 1 : 0)
            if sendsBody { try loadBody(request.body ?? Request.Body(Data()), of: attempt) }
            set(M_CURLOPT_NOPROGRESS, attempt.reader == nil ? 1 : 0)
            set(M_CURLOPT_CUSTOMREQUEST, pointer: request.method.rawValue)

            // To libcurl, "Name;" is an empty header, and "Name:" removes one of its own.
            for (name, value) in request.headers {
                if request.headers.isLatin1(value) {
                    try addHeader((name + ": " + value).latin1.map(CChar.init(truncatingIfNeeded:)) + [0])
                } else {
                    try addHeader(value.isEmpty ? name + ";" : name + ": " + value)
                }
            }
            if request.headers["Accept-Encoding"] == nil { try addHeader(Self.acceptEncoding) }
            if sendsBody, request.headers[Request.Headers.contentType] == nil { try addHeader("Content-Type:") }
            if sendsBody, request.headers["Expect"] == nil, !attempt.expectsContinue { try addHeader("Expect:") }
            set(M_CURLOPT_HTTPHEADER, pointer: headerList)
        }

        /// Sets the options that say where to connect.
        func aim(at request: Request, on connection: CurlConnection) throws {
            message.pointee = 0
            guard martlet_set_pointer(easy, M_CURLOPT_URL, request.url.absoluteString) == 0 else {
                throw ServiceError.invalid("The URL is too long")
            }
            set(M_CURLOPT_SHARE, pointer: connection.share)
            // The idle timeout covers connecting. This one only tells libcurl when to try a host's next address.
            let connectSeconds: Int64 = min(request.idleTimeout.components.seconds + 2, Self.longestConnectSeconds)
            set(M_CURLOPT_CONNECTTIMEOUT, Int(connectSeconds))
        }

        /// Lets go of the attempt. The handle must have left the multi handle.
        func unload() {
            set(M_CURLOPT_SHARE, pointer: nil)
            set(M_CURLOPT_HTTPHEADER, pointer: nil)
            set(M_CURLOPT_POSTFIELDS, pointer: nil)
            martlet_curl_slist_free_all(headerList.taken())
            attempt = nil
        }

        /// Whether the handle can serve again after an attempt that succeeded.
        var isReusable: Bool {
            guard CurlLibrary.canReuseHandles, let attempt else { return false }
            return !attempt.isPaused && !attempt.transfer.sendsStream && !attempt.transfer.needsHTTP1
        }

        var errorText: String { String(cString: message).printable }

        var metrics: Response.Metrics {
            func time(_ name: Int32) -> Duration { .microseconds(info(name, Int64(0))) }
            var metrics = Response.Metrics()
            metrics.protocolName = attempt?.head.protocolName ?? ""
            metrics.reusedConnection = attempt?.isFirstOnConnection == false
            if !metrics.reusedConnection {
                metrics.lookup = time(M_CURLINFO_NAMELOOKUP_TIME_T)
                metrics.connect = max(time(M_CURLINFO_CONNECT_TIME_T) - metrics.lookup, .zero)
                metrics.tls = max(time(M_CURLINFO_APPCONNECT_TIME_T) - metrics.connect - metrics.lookup, .zero)
            }
            metrics.firstByte = time(M_CURLINFO_STARTTRANSFER_TIME_T)
            metrics.total = max(time(M_CURLINFO_TOTAL_TIME_T), metrics.firstByte)
            return metrics
        }

        /// `fallback` must have the type that libcurl writes for `name`. It is returned if libcurl is too old to know.
        func info<Value: BitwiseCopyable>(_ name: Int32, _ fallback: Value) -> Value {
            var value: Value = fallback
            return martlet_get_info(easy, name, &value) == 0 ? value : fallback
        }

        func set(_ option: Int32, pointer: UnsafeRawPointer?) { _ = martlet_set_pointer(easy, option, pointer) }

        func set(_ option: Int32, _ value: Int) { _ = martlet_set_long(easy, option, value) }

        private func loadBody(_ body: Request.Body, of attempt: CurlAttempt) throws {
            set(M_CURLOPT_POST, 1)
            _ = martlet_set_offset(easy, M_CURLOPT_POSTFIELDSIZE_LARGE, body.knownLength ?? -1)
            // The caller's own `Expect` keeps libcurl's wait of a second.
            let wait: Duration =
                attempt.expectsContinue ? min(Self.continueWait, attempt.transfer.request.idleTimeout / 2) : .seconds(1)
            set(M_CURLOPT_EXPECT_100_TIMEOUT_MS, Int(wait / .milliseconds(1)))
            guard let data = body.inMemory, (1...Self.smallBody).contains(data.count) else {
                return attempt.rewind()
            }
            let status: Int32 = data.withUnsafeBytes {
                martlet_set_pointer(easy, M_CURLOPT_COPYPOSTFIELDS, $0.baseAddress)
            }
            guard status == 0 else { throw ServiceError.libcurlOutOfMemory }
        }

        private func addHeader(_ line: UnsafePointer<CChar>) throws {
            guard let list = martlet_curl_slist_append(headerList, line) else { throw ServiceError.libcurlOutOfMemory }
            headerList = list
        }
    }
#endif
