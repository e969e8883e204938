#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// The WebSockets of one engine. They stand outside its pool and its limits.
    final class CurlTunnels {
        private static let bufferSize: Int = 64 << 10

        private let settings: CurlSettings
        private let multi: CurlMulti
        private var tunnels: [CurlConnection: CurlTunnel] = [:]
        private var connecting: [UnsafeMutableRawPointer: CurlTunnel] = [:]
        /// Those whose last turn ended before their work did.
        private var unfinished: Set<CurlConnection> = []
        private var paced: Set<CurlConnection> = []
        private var pacedReadsAt: ContinuousClock.Instant = .now
        private let buffer = UnsafeMutableRawBufferPointer.allocate(byteCount: bufferSize, alignment: 1)

        init(settings: CurlSettings, multi: CurlMulti) {
            self.settings = settings
            self.multi = multi
        }

        deinit { buffer.deallocate() }

        var isEmpty: Bool { tunnels.isEmpty }

        /// How long until `serveDue` has work; nil if never.
        var timeout: Duration? {
            guard unfinished.isEmpty else { return .zero }
            return paced.isEmpty ? nil : pacedReadsAt - .now
        }

        func start(_ tunnel: CurlTunnel) {
            do {
                // In a share of its own, libcurl finds the connection for each read without a search.
                let connection = try CurlConnection(origin: tunnel.request.origin, kind: .http1)
                let handle = try CurlHandle(settings: settings, watcher: multi.watcher, reviews: WaitingLine())
                tunnel.connection = connection
                tunnel.handle = handle
                tunnels[connection] = tunnel
                try handle.load(tunnel, on: connection)
                try multi.add(handle)
                connecting[handle.easy] = tunnel
            } catch {
                tunnel.fail(error)
                serve(tunnel)
            }
        }

        func abandon(_ tunnel: CurlTunnel, _ error: ServiceError) {
            tunnel.abandon(error)
            serve(tunnel)
        }

        /// Returns false if the event is not a WebSocket's.
        func take(_ event: SocketWatcher.Event) -> Bool {
            guard !tunnels.isEmpty else { return false }
            switch event {
            case .ready(let socket, let connection, _):
                guard let tunnel = connection.flatMap({ tunnels[$0] }) else { return false }
                if tunnel.socket == nil { multi.run(socket) } else { serve(tunnel, mayRead: true) }
                return true
            case .hungUp(let connection): return tunnels[connection] != nil
            }
        }

        /// Acts on the end of libcurl's own work on a handle, if that is a WebSocket's.
        func conclude(_ handle: CurlHandle, code: Int32) {
            guard let tunnel = connecting.removeValue(forKey: handle.easy) else { return }
            if code == 0 {
                tunnel.didConnect()
            } else if Descriptors.areExhausted(by: tunnel.socketError) {
                tunnel.fail(ServiceError.cannotConnect(tunnel.socketError))
            } else {
                let problem: ServiceError? = code == M_CURLE_SSL_CACERT_BADFILE ? settings.trust.problem : nil
                tunnel.fail(problem ?? handle.error(for: code) ?? ServiceError.lostBeforeReply)
            }
            serve(tunnel)
        }

        func serveDue() {
            guard let timeout, timeout <= .zero else { return }
            var due: Set<CurlConnection> = unfinished
            unfinished = []
            if pacedReadsAt <= .now {
                due.formUnion(paced)
                paced = []
            }
            for connection in due { if let tunnel = tunnels[connection] { serve(tunnel, mayRead: true) } }
        }

        func serve(_ tunnel: CurlTunnel, mayRead: Bool = false) {
            guard let connection = tunnel.connection else { return }
            if tunnel.serve(mayRead: mayRead, buffer: buffer) {
                unfinished.insert(connection)
            } else if tunnel.isPaced {
                if paced.isEmpty { pacedReadsAt = .now + ReadPacing.interval }
                paced.insert(connection)
            }
            if tunnel.isFinished { return remove(tunnel, connection) }
            if let socket = tunnel.socket { multi.watcher.watch(socket, for: tunnel.interest) }
        }

        private func remove(_ tunnel: CurlTunnel, _ connection: CurlConnection) {
            if let handle = tunnel.handle.taken() {
                connecting[handle.easy] = nil
                multi.remove(handle)
                handle.unload()
            }
            tunnels[connection] = nil
            unfinished.remove(connection)
            paced.remove(connection)
            tunnel.connection = nil
        }
    }

    extension CurlHandle {
        /// Sets the handle up to connect, through any proxy and with TLS, and to do no more.
        fileprivate func load(_ tunnel: CurlTunnel, on connection: CurlConnection) throws {
            try aim(at: tunnel.request, on: connection)
            set(M_CURLOPT_CONNECT_ONLY, 1)
            set(M_CURLOPT_HTTPPROXYTUNNEL, 1)
            set(M_CURLOPT_HTTP_VERSION, Int(M_CURL_HTTP_VERSION_1_1))
            // These are an attempt's, and there is none.
            set(M_CURLOPT_RESOLVER_START_FUNCTION, pointer: nil)
            set(M_CURLOPT_PREREQFUNCTION, pointer: nil)
            set(M_CURLOPT_OPENSOCKETDATA, pointer: Unmanaged.passUnretained(tunnel).toOpaque())
            _ = martlet_set_open_callback(easy, M_CURLOPT_OPENSOCKETFUNCTION) { context, _, kind in
                guard let tunnel = context?.unretained(CurlTunnel.self), let connection = tunnel.connection,
                    let watcher = tunnel.handle?.watcher
                else { return M_CURL_SOCKET_BAD }
                let socket: Int32 = watcher.openSocket(kind, for: connection)
                if socket < 0 { tunnel.socketError = errno }
                return socket
            }
        }
    }
#endif
