#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// A libcurl easy handle that connects, through any proxy and with TLS, and then only passes bytes.
    ///
    /// libcurl's callbacks get an unretained pointer to this object, which outlives the easy handle that it owns.
    final class CurlWire: Wire {
        /// libcurl refuses a longer connect timeout.
        private static let maxConnectSeconds: Int64 = 2_000_000

        let id: Int
        let target: Pool.Target
        let easy: UnsafeMutableRawPointer
        let multi: CurlMulti
        private let share: CurlShare
        /// Negative until libcurl has connected.
        private(set) var socket: Int32 = M_CURL_SOCKET_BAD
        /// Why a socket could not be made, and why a handshake could not be set up.
        private(set) var socketError: Int32 = 0
        private(set) var setupError: ServiceError?

        private unowned let connector: Connector
        private let proxy: Proxy?
        private let isSecure: Bool
        private let errorBuffer: UnsafeMutablePointer<CChar> = .allocate(capacity: Int(M_CURL_ERROR_SIZE))
        /// The context of the innermost TLS layer: the origin's, or else an https proxy's.
        private(set) var tls: TLSContext?
        private(set) var isProxyHandshake = false

        init(id: Int, target: Pool.Target, timeout: Duration, multi: CurlMulti, share: CurlShare, connector: Connector)
            throws
        {
            guard let easy = martlet_curl_easy_init() else { throw ServiceError.libcurlOutOfMemory }
            self.id = id
            self.target = target
            self.easy = easy
            self.multi = multi
            self.share = share
            self.connector = connector
            proxy = connector.settings.proxy(for: target.origin)
            isSecure = target.origin.begins(with: "https:")
            errorBuffer.pointee = 0
            share.handleCount += 1
            try configure(timeout: timeout)
        }

        deinit {
            martlet_curl_easy_cleanup(easy)
            errorBuffer.deallocate()
            share.handleCount -= 1
        }

        // MARK: Connecting

        /// Returns false if libcurl no longer has the connection.
        func didConnect() -> Bool {
            socket = info(M_CURLINFO_ACTIVESOCKET, M_CURL_SOCKET_BAD)
            return socket != M_CURL_SOCKET_BAD
        }

        private var usesTLS: Bool { isSecure || proxy?.usesTLS == true }

        private func configure(timeout: Duration) throws {
            let context = Unmanaged.passUnretained(self).toOpaque()
            set(M_CURLOPT_URL, pointer: target.origin)
            set(M_CURLOPT_CONNECT_ONLY, 1)
            set(M_CURLOPT_HTTP_VERSION, Int(M_CURL_HTTP_VERSION_1_1))
            set(M_CURLOPT_SSL_ENABLE_ALPN, 0)
            set(M_CURLOPT_SHARE, pointer: share.pointer)
            set(M_CURLOPT_PROXY, pointer: proxy?.url ?? "")
            set(M_CURLOPT_NOPROXY, pointer: "")
            set(M_CURLOPT_HTTPPROXYTUNNEL, target.isUpgrade ? 1 : 0)
            set(M_CURLOPT_CONNECTTIMEOUT, Int(min(timeout.components.seconds + 2, Self.maxConnectSeconds)))
            set(M_CURLOPT_BUFFERSIZE, Engine.readSize)  // Some libcurls read no more than this at once.
            set(M_CURLOPT_NOSIGNAL, 1)
            set(M_CURLOPT_TCP_KEEPALIVE, 1)
            set(M_CURLOPT_SSLVERSION, Int(M_CURL_SSLVERSION_TLSv1_2))
            set(M_CURLOPT_PROXY_SSLVERSION, Int(M_CURL_SSLVERSION_TLSv1_2))
            set(M_CURLOPT_QUICK_EXIT, 1)  // Else a cancel blocks this thread until its DNS lookup ends.
            set(M_CURLOPT_USERAGENT, pointer: "Martlet")
            set(M_CURLOPT_ERRORBUFFER, pointer: errorBuffer)
            set(M_CURLOPT_OPENSOCKETDATA, pointer: context)
            _ = martlet_set_open_callback(easy, M_CURLOPT_OPENSOCKETFUNCTION) { context, _, kind in
                context?.unretained(CurlWire.self).openSocket(kind) ?? M_CURL_SOCKET_BAD
            }
            for (option, value, name) in connector.settings.options {
                let status: Int32 =
                    value.map { martlet_set_pointer(easy, option, $0) } ?? martlet_set_pointer(easy, option, nil)
                guard status == 0 || value == nil else {
                    throw ServiceError.invalid("This libcurl cannot use the \(name)")
                }
            }
            guard TLSContext.isAvailable else { return }
            set(M_CURLOPT_SSL_CTX_DATA, pointer: context)
            let status: Int32 = martlet_set_tls_callback(easy, M_CURLOPT_SSL_CTX_FUNCTION) { _, tls, context in
                context?.unretained(CurlWire.self).prepareHandshake(tls) == true ? 0 : M_CURLE_SSL_CACERT_BADFILE
            }
            guard status == 0 else {
                throw ServiceError.invalid("This libcurl cannot be given the trusted authorities")
            }
        }

        private func openSocket(_ kind: UnsafePointer<martlet_socket_kind>?) -> Int32 {
            let socket: Int32 = martlet_make_socket(kind)
            if socket < 0 { socketError = errno } else { connector.sockets.didCreate(socket) }
            return socket
        }

        /// An https proxy's handshake comes first. It gets the system's authorities, and no offer of HTTP/2.
        private func prepareHandshake(_ context: UnsafeMutableRawPointer?) -> Bool {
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

        lazy var speaksHTTP2 = tls?.speaksHTTP2 == true

        var forwardProxy: ForwardProxy? { isSecure || target.isUpgrade ? nil : proxy?.forwarding }

        var timings: Response.Metrics {
            func time(_ name: Int32) -> Duration { .microseconds(info(name, Int64(0))) }
            var metrics = Response.Metrics()
            metrics.lookup = time(M_CURLINFO_NAMELOOKUP_TIME_T)
            metrics.connect = max(time(M_CURLINFO_CONNECT_TIME_T) - metrics.lookup, .zero)
            metrics.tls = max(time(M_CURLINFO_APPCONNECT_TIME_T) - metrics.connect - metrics.lookup, .zero)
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

        private func set(_ option: Int32, pointer: UnsafeRawPointer?) { _ = martlet_set_pointer(easy, option, pointer) }

        private func set(_ option: Int32, _ value: Int) { _ = martlet_set_long(easy, option, value) }
    }
#endif
