#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// A libcurl easy handle that connects, through any proxy and with TLS, and then only passes bytes.
    ///
    /// libcurl's callbacks get an unretained pointer to this object, which outlives the easy handle that it owns.
    final class CurlWire: Wire {
        let id: Int
        let target: Pool.Target
        let easy: UnsafeMutableRawPointer
        let multi: CurlMulti
        let share: CurlShare
        /// Negative until libcurl has connected.
        private(set) var socket: Int32 = M_CURL_SOCKET_BAD
        /// Why a socket could not be made, and why a handshake could not be set up.
        private(set) var socketError: Int32 = 0
        private(set) var setupError: ServiceError?

        /// The sockets that libcurl has opened, in order.
        private var attempts: [(socket: Int32, address: IPAddress?)] = []

        /// What libcurl was last given for an address, which may be no socket. Nil once `takeStall` has reported it.
        private var latestSocket: Int32?

        unowned let connector: Connector
        let proxy: Proxy?
        /// How long its dial had been running when it began.
        private let delay: Duration
        /// A `curl_slist`, which libcurl does not copy.
        var resolveList: UnsafeMutableRawPointer?
        private let isSecure: Bool
        let errorBuffer: UnsafeMutablePointer<CChar> = .allocate(capacity: Int(M_CURL_ERROR_SIZE))
        /// The context of the innermost TLS layer: the origin's, or else an https proxy's.
        private(set) var tls: TLSContext?
        private(set) var isProxyHandshake = false

        init(for dial: Dial, multi: CurlMulti, share: CurlShare, connector: Connector) throws {
            guard let easy = martlet_curl_easy_init() else { throw ServiceError.libcurlOutOfMemory }
            id = dial.id
            target = dial.target
            delay = .now - dial.startedAt
            self.easy = easy
            self.multi = multi
            self.share = share
            self.connector = connector
            proxy = dial.proxy
            isSecure = target.origin.begins(with: "https:")
            errorBuffer.pointee = 0
            share.handleCount += 1
            try configure()
        }

        deinit {
            martlet_curl_easy_cleanup(easy)
            martlet_curl_slist_free_all(resolveList)
            errorBuffer.deallocate()
            share.handleCount -= 1
        }

        // MARK: Connecting

        /// Returns false if libcurl no longer has the connection.
        func didConnect() -> Bool {
            socket = info(M_CURLINFO_ACTIVESOCKET, M_CURL_SOCKET_BAD)
            return socket != M_CURL_SOCKET_BAD
        }

        /// True, once, when an address has failed. libcurl 7.88 then waits for no socket and no timer, and tries the
        /// next address only if it is run again.
        func takeStall() -> Bool {
            guard let latestSocket, !connector.sockets.isWatchedByLibcurl(latestSocket) else { return false }
            self.latestSocket = nil
            return true
        }

        /// The address that it is connected to, or else the one that it tried last.
        var lastAddress: IPAddress? { (attempts.last { $0.socket == socket } ?? attempts.last)?.address }

        var progress: DialProgress {
            let stage =
                if attempts.isEmpty {
                    "the name lookup has not ended"
                } else if !attempts.contains(where: { martlet_is_connected($0.socket) }) {
                    "\(lastAddress?.withPort ?? "the socket") has not accepted the connection"
                } else if tls != nil, !isProxyHandshake {
                    "the TLS handshake has not ended"
                } else {
                    proxy == nil ? DialProgress.unknownStage : "the proxy has not answered"
                }
            return DialProgress(proxy: proxy?.name, stage: stage, metrics: timings)
        }

        /// Why the open wire cannot be used, if only HTTP/2 may be spoken.
        var protocolRefusal: ServiceError? {
            guard requiresHTTP2, !speaksHTTP2 else { return nil }
            let cause = TLSContext.isAvailable ? "The server does not speak HTTP/2" : "This libcurl has no OpenSSL"
            var error = ServiceError(.connection, cause + ", which .http2PriorKnowledge requires")
            error.metrics = timings
            return error
        }

        var trust: CurlTrust { isProxyHandshake ? connector.settings.systemTrust : connector.settings.trust }

        private var usesTLS: Bool { isSecure || proxy?.usesTLS == true }

        var requiresHTTP2: Bool { target.offersHTTP2 && connector.settings.rules.http == .http2PriorKnowledge }

        func openSocket(_ kind: UnsafePointer<martlet_socket_kind>?) -> Int32 {
            let address = IPAddress(kind)
            // libcurl may connect to a proxy twice. When it is refused a socket, it goes on to the next address.
            if let address, !attempts.contains(where: { $0.address == address }), !connector.claim(address, for: self) {
                latestSocket = M_CURL_SOCKET_BAD
                errno = 0
                return M_CURL_SOCKET_BAD
            }
            let socket: Int32 = martlet_make_socket(kind)
            if socket < 0 { socketError = errno } else { connector.sockets.didCreate(socket) }
            attempts.append((socket, address))
            latestSocket = socket
            return socket
        }

        /// An https proxy's handshake comes first. It gets the system's authorities, and no offer of HTTP/2.
        func prepareHandshake(_ context: UnsafeMutableRawPointer?) -> Bool {
            let isSecondLayer = tls != nil && isSecure
            isProxyHandshake = proxy?.usesTLS == true && !isSecondLayer
            tls = TLSContext(context, offersHTTP2: !isProxyHandshake && target.offersHTTP2 && HTTP2Session.isAvailable)
            do {
                let trustStore = try connector.trustStore(forProxy: isProxyHandshake)
                let hasCertificate = !isProxyHandshake && connector.settings.hasClientCertificate
                return trustStore?.install(in: context, completingClientChain: hasCertificate) ?? true
            } catch {
                setupError = error as? ServiceError
                return false
            }
        }

        // MARK: The open wire

        lazy var speaksHTTP2 = isSecure ? tls?.speaksHTTP2 == true : requiresHTTP2

        var forwardProxy: ForwardProxy? { isSecure || target.isUpgrade ? nil : proxy?.forwarding }

        var timings: Response.Metrics {
            func time(_ name: Int32) -> Duration { .microseconds(info(name, Int64(0))) }
            var metrics = Response.Metrics()
            metrics.lookup = time(M_CURLINFO_NAMELOOKUP_TIME_T)
            metrics.connect = max(time(M_CURLINFO_CONNECT_TIME_T) - metrics.lookup, .zero)
            metrics.tls = max(time(M_CURLINFO_APPCONNECT_TIME_T) - metrics.connect - metrics.lookup, .zero)
            metrics.connect += delay
            metrics.remoteAddress = lastAddress?.text
            return metrics
        }

        var countUnsent: @Sendable () -> Int { { [socket] in Int(martlet_count_unsent(socket)) } }

        func send(_ bytes: UnsafeRawBufferPointer) -> Int? {
            var total = 0
            // TLS may take one record at a time.
            repeat {
                var count = 0
                let code: Int32 = martlet_curl_easy_send(
                    easy, bytes.baseAddress?.advanced(by: total), bytes.count - total, &count)
                guard code == 0, count > 0 else { return code == 0 || code == M_CURLE_AGAIN ? total : nil }
                total += count
            } while total < bytes.count && usesTLS
            return total
        }

        func receive(into buffer: UnsafeMutableRawBufferPointer) -> (count: Int, end: WireEnd?) {
            var total = 0
            // One read returns all that a plain socket has, but only one record over TLS.
            repeat {
                var count = 0
                errorBuffer.pointee = 0
                let code: Int32 = martlet_curl_easy_recv(
                    easy, buffer.baseAddress?.advanced(by: total), buffer.count - total, &count)
                if code == M_CURLE_AGAIN { break }
                guard code == 0, count > 0 else { return (total, end(by: code)) }
                total += count
            } while total < buffer.count && usesTLS
            return (total, nil)
        }

        func watch(reading: Bool, writing: Bool) {
            connector.sockets.poller.watch(socket, reading: reading, writing: writing)
        }

        private func end(by code: Int32) -> WireEnd {
            guard code == 0 else { return .broken(error(for: code)) }
            guard tls?.sawCloseNotify == false else { return .orderly }
            return .broken(ServiceError(.connection, "The connection ended without TLS's close_notify"))
        }

        // MARK: libcurl's calls

        var errorText: String { String(cString: errorBuffer).printable }

        /// `fallback` must have the type that libcurl writes for `name`. It is returned if libcurl is too old to know.
        func info<Value: BitwiseCopyable>(_ name: Int32, _ fallback: Value) -> Value {
            var value = fallback
            return martlet_get_info(easy, name, &value) == 0 ? value : fallback
        }
    }
#endif
