#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// A libcurl easy handle, set up once and used, where that is safe, for one transfer after another.
    ///
    /// libcurl's callbacks get an unretained pointer to this object, which outlives the easy handle that it owns.
    final class CurlHandle {
        let easy: UnsafeMutableRawPointer
        private(set) var transfer: CurlTransfer?
        /// When libcurl last moved bytes for the transfer.
        var lastActivity: ContinuousClock.Instant = .now
        /// Whether the stream waits for its reader. That is not silence.
        var isPaused: Bool = false
        private(set) var head: HeadParser = HeadParser()
        /// Why a callback stopped the transfer.
        private(set) var failure: (any Error)?

        private let message: UnsafeMutablePointer<CChar> = .allocate(capacity: Int(M_CURL_ERROR_SIZE))
        private var headerList: UnsafeMutablePointer<martlet_slist>?
        private var canStopResending: Bool = false
        private var attempts: Int = 0
        private var mayResend: Bool = true
        private var reader: BodyReader?
        private var uploaded: Int64 = 0

        init(settings: CurlSettings) throws {
            guard let easy = martlet_curl_easy_init() else {
                throw ServiceError(.connection, "libcurl is out of memory")
            }
            self.easy = easy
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
            set(M_CURLOPT_UPLOAD_BUFFERSIZE, 256 << 10)
            set(M_CURLOPT_USERAGENT, pointer: "Martlet")
            set(M_CURLOPT_ERRORBUFFER, pointer: message)
            // libcurl parses the system's bundle again for each connection unless it is the only source of trust.
            if CurlLibrary.hasCABundle { set(M_CURLOPT_CAPATH, pointer: nil) }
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

        /// Sets every option that differs between transfers.
        func load(_ transfer: CurlTransfer) throws {
            let request: Request = transfer.request
            (self.transfer, head, failure, attempts, uploaded) = (transfer, HeadParser(), nil, 0, 0)
            (mayResend, lastActivity) = (true, .now)
            message.pointee = 0
            guard martlet_set_pointer(easy, M_CURLOPT_URL, request.url.absoluteString) == 0 else {
                throw ServiceError.invalid("The URL is too long")
            }
            // The idle timeout covers connecting. This one only tells libcurl when to try a host's next address.
            set(M_CURLOPT_CONNECTTIMEOUT, Int(min(request.idleTimeout.components.seconds + 2, 2_000_000)))
            // Waiting to learn whether a connection multiplexes only pays where the handshake tells.
            set(M_CURLOPT_PIPEWAIT, transfer.isSecure ? 1 : 0)
            set(M_CURLOPT_FRESH_CONNECT, canStopResending || request.method.isIdempotent ? 0 : 1)

            // libcurl allocates this buffer anew for each transfer.
            set(M_CURLOPT_BUFFERSIZE, request.isForMemory ? 16 << 10 : 256 << 10)

            let sendsBody: Bool = request.body != nil || [.POST, .PUT, .PATCH].contains(request.method)
            set(M_CURLOPT_HTTPGET, 1)
            set(M_CURLOPT_NOBODY, request.method == .HEAD ? 1 : 0)
            if sendsBody { try loadBody(request.body ?? Request.Body(Data())) }
            set(M_CURLOPT_NOPROGRESS, reader == nil ? 1 : 0)
            set(M_CURLOPT_CUSTOMREQUEST, pointer: request.method.rawValue)

            // To libcurl, "Name;" is an empty header, and "Name:" removes one of its own.
            for (name, value) in request.headers { try addHeader(value.isEmpty ? name + ";" : name + ": " + value) }
            if request.headers["Accept-Encoding"] == nil { try addHeader(Self.acceptEncoding) }
            for name in sendsBody ? ["Expect", Request.Headers.contentType] : [] where request.headers[name] == nil {
                try addHeader(name + ":")
            }
            set(M_CURLOPT_HTTPHEADER, pointer: headerList)
        }

        /// Lets go of the transfer. The handle must have left the multi handle.
        func unload() {
            set(M_CURLOPT_HTTPHEADER, pointer: nil)
            set(M_CURLOPT_POSTFIELDS, pointer: nil)
            martlet_curl_slist_free_all(headerList.taken())
            (transfer, reader, failure) = (nil, nil, nil)
        }

        /// libcurl counts resends for as long as a handle lives, and gives up at the sixth.
        var isReusable: Bool { CurlLibrary.canReuseHandles && !isPaused && attempts <= 1 }

        var errorText: String { String(cString: message).printable }

        var metrics: Response.Metrics {
            func time(_ name: Int32) -> Duration { .microseconds(info(name, Int64(0))) }
            var metrics: Response.Metrics = Response.Metrics()
            metrics.protocolName = head.protocolName
            metrics.reusedConnection = info(M_CURLINFO_NUM_CONNECTS, 0) == 0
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

        private static let acceptEncoding: String = "Accept-Encoding: " + ContentDecoder.accepted

        private func loadBody(_ body: Request.Body) throws {
            set(M_CURLOPT_POST, 1)
            _ = martlet_set_offset(easy, M_CURLOPT_POSTFIELDSIZE_LARGE, body.length)
            if let data = body.inMemory, (1...16 << 10).contains(data.count) {
                // A small body goes out in one packet with the head.
                guard data.withUnsafeBytes({ martlet_set_pointer(easy, M_CURLOPT_COPYPOSTFIELDS, $0.baseAddress) }) == 0
                else { throw ServiceError(.connection, "libcurl is out of memory") }
            } else {
                reader = BodyReader(body)
            }
        }

        private func addHeader(_ line: String) throws {
            guard let list = martlet_curl_slist_append(headerList, line) else {
                throw ServiceError(.connection, "libcurl is out of memory")
            }
            headerList = list
        }

        private func set(_ option: Int32, _ value: Int) { _ = martlet_set_long(easy, option, value) }

        private func set(_ option: Int32, pointer: UnsafeRawPointer?) { _ = martlet_set_pointer(easy, option, pointer) }

        /// Runs a callback's work. An error is kept for the outcome, and libcurl is told `abort`.
        private static func callback<Answer>(
            _ context: UnsafeMutableRawPointer?, abort: Answer, _ work: (CurlHandle, CurlTransfer) throws -> Answer
        ) -> Answer {
            guard let handle = context.map({ Unmanaged<CurlHandle>.fromOpaque($0).takeUnretainedValue() }),
                let transfer = handle.transfer, handle.failure == nil
            else { return abort }
            do {
                return try work(handle, transfer)
            } catch {
                handle.failure = error
                return abort
            }
        }

        private func installCallbacks() {
            let contexts: [Int32] = [
                M_CURLOPT_HEADERDATA, M_CURLOPT_WRITEDATA, M_CURLOPT_READDATA, M_CURLOPT_SEEKDATA,
                M_CURLOPT_XFERINFODATA,
                M_CURLOPT_PREREQDATA,
            ]
            for option in contexts { set(option, pointer: Unmanaged.passUnretained(self).toOpaque()) }
            _ = martlet_set_data_callback(easy, M_CURLOPT_HEADERFUNCTION) { bytes, _, count, context in
                CurlHandle.callback(context, abort: -1) { try $0.received(line: .init(start: bytes, count: count), $1) }
            }
            _ = martlet_set_data_callback(easy, M_CURLOPT_WRITEFUNCTION) { bytes, _, count, context in
                CurlHandle.callback(context, abort: -1) { try $0.received(body: .init(start: bytes, count: count), $1) }
            }
            _ = martlet_set_data_callback(easy, M_CURLOPT_READFUNCTION) { bytes, size, count, context in
                CurlHandle.callback(context, abort: Int(M_CURL_READFUNC_ABORT)) { handle, _ in
                    try handle.reader?.read(into: .init(start: bytes, count: size * count)) ?? 0
                }
            }
            _ = martlet_set_seek_callback(easy, M_CURLOPT_SEEKFUNCTION) { context, offset, origin in
                CurlHandle.callback(context, abort: 1) { handle, transfer in
                    handle.reader = transfer.request.body.map(BodyReader.init)
                    return offset == 0 && origin == SEEK_SET ? 0 : 1
                }
            }
            _ = martlet_set_progress_callback(easy, M_CURLOPT_XFERINFOFUNCTION) { context, _, _, _, count in
                CurlHandle.callback(context, abort: 1) { handle, transfer in
                    guard count != handle.uploaded else { return 0 }
                    (handle.uploaded, handle.lastActivity) = (count, .now)
                    transfer.request.fields.progress?.report(.up, completed: count, total: transfer.length)
                    return 0
                }
            }
            let status: Int32 = martlet_set_prereq_callback(easy, M_CURLOPT_PREREQFUNCTION) { context, _, _, _, port in
                CurlHandle.callback(context, abort: 1) { try $0.willSend($1, localPort: port) }
            }
            canStopResending = status == 0
        }

        /// libcurl sends a request again when a reused connection dies, even one that the server may have acted on.
        private func willSend(_ transfer: CurlTransfer, localPort: Int32) throws -> Int32 {
            guard mayResend else { throw ServiceError.lostBeforeReply }
            mayResend = transfer.request.method.isIdempotent || serverHasHungUp(localPort: localPort)
            attempts += 1
            lastActivity = .now
            return 0
        }

        /// libcurl 8.23 reuses a recently used connection unchecked. A server that hung up first cannot have acted.
        private func serverHasHungUp(localPort: Int32) -> Bool {
            let socket: Int32 = info(M_CURLINFO_ACTIVESOCKET, -1)
            var watched: pollfd = pollfd(fd: socket, events: Int16(M_POLLRDHUP), revents: 0)
            guard poll(&watched, 1, 0) == 1, watched.revents & watched.events != 0 else { return false }
            // During a transfer, libcurl does not promise that the socket is this connection's and not an earlier one.
            var address: sockaddr = sockaddr()
            var size: socklen_t = socklen_t(MemoryLayout<sockaddr>.size)
            guard getsockname(socket, &address, &size) == 0, address.sa_family != AF_UNIX else { return false }
            // An IPv6 address has its port in the same place.
            return unsafeBitCast(address, to: sockaddr_in.self).sin_port.bigEndian == localPort
        }

        private func received(line: UnsafeRawBufferPointer, _ transfer: CurlTransfer) throws -> Int {
            lastActivity = .now
            if var response = try head.take(line, url: transfer.request.url) {
                if transfer.request.isStream { response.metrics = metrics }
                try transfer.receiver.begin(response, decoder: .decoding(response.headers.contentCodings))
            }
            return line.count
        }

        private func received(body: UnsafeRawBufferPointer, _ transfer: CurlTransfer) throws -> Int {
            lastActivity = .now
            isPaused = transfer.receiver.pauseIfFull()
            guard !isPaused else { return Int(M_CURL_WRITEFUNC_PAUSE) }
            try transfer.receiver.append(body)
            while transfer.receiver.needsDecoding { try transfer.receiver.decodeSome() }
            return body.count
        }
    }
#endif
