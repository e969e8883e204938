#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// Speaks HTTP/1.1 and HTTP/2 on connections that the system's libcurl opens, on one thread. It is Linux's default.
    ///
    /// Certificates are always verified. A setting that cannot be honoured fails each request with `invalidRequest`.
    /// The thread starts with the first request. It ends, and the sockets close, once the transport is released.
    public final class CurlTransport: Transport {
        /// Whom to trust, and who to be, over TLS.
        public struct TLS: Sendable {
            let caFile: URL?
            let pinnedKeys: [String]
            let clientCertificate: ClientCertificate?

            /// TLS settings for every host that the transport reaches.
            ///
            /// - Parameters:
            ///   - caFile: A PEM file of authorities that are trusted in place of the system's.
            ///   - pinnedKeys: `sha256/BASE64` hashes of public keys. The server's own key must be one of them.
            ///   - clientCertificate: Shown to a server that asks for one.
            public init(caFile: URL? = nil, pinnedKeys: [String] = [], clientCertificate: ClientCertificate? = nil) {
                self.caFile = caFile
                self.pinnedKeys = pinnedKeys
                self.clientCertificate = clientCertificate
            }
        }

        /// A client's certificate and private key.
        public struct ClientCertificate: Sendable, CustomStringConvertible {
            let file: URL
            let keyFile: URL?
            let password: String?

            /// A certificate in a PEM file, or in a PKCS #12 file named `.p12` or `.pfx`.
            ///
            /// - Parameters:
            ///   - file: The certificate, and its key unless `keyFile` is given.
            ///   - keyFile: The private key as PEM.
            ///   - password: Unlocks an encrypted key.
            public init(file: URL, keyFile: URL? = nil, password: String? = nil) {
                self.file = file
                self.keyFile = keyFile
                self.password = password
            }

            public var description: String { "ClientCertificate(\(file.lastPathComponent))" }
        }

        /// How connections reach the server.
        #if hasAttribute(nonexhaustive)
            @nonexhaustive
        #endif
        public enum Route: Sendable {
            /// Through the proxy that `http_proxy`, `https_proxy` or `all_proxy` names, but for the hosts in
            /// `no_proxy`.
            case environment
            /// With no proxy, whatever the environment says.
            case direct
            /// Through an `http`, `https`, `socks5` or `socks5h` proxy. The URL may hold `user:password@`.
            case proxy(URL)
            /// To the Unix socket at this path, whatever host the URL names.
            case unixSocket(String)
        }

        /// Whether libcurl could be loaded. If it could not, every request fails and says so.
        public static let isAvailable: Bool =
            martlet_load_curl() && martlet_curl_global_init(Int(M_CURL_GLOBAL_DEFAULT)) == 0

        /// The event thread, and the TLS files as they were when it started.
        private final class Running {
            let loop: CurlLoop
            let trust: [File.Status?]
            var trustCheckedAt = ContinuousClock.Instant.now

            init(loop: CurlLoop, trust: [File.Status?]) { (self.loop, self.trust) = (loop, trust) }
        }

        private static let trustCheckInterval = Duration.milliseconds(200)

        /// The client certificate's file and the Unix socket, if there are any.
        public let cacheIdentity: String
        public let canStartInline = true
        private let settings: Result<CurlSettings, any Error>
        private let running = Locked<Running?>(nil)

        /// A transport with a pool of its own. Requests beyond the limit for one host wait their turn.
        ///
        /// A stream whose head has arrived does not count against the limit.
        public init(tls: TLS = TLS(), route: Route = .environment, maxConnectionsPerHost: Int = 64) {
            settings = Result { try CurlSettings(tls: tls, route: route, connections: maxConnectionsPerHost) }
            let socket: String? = if case .unixSocket(let path) = route { path } else { nil }
            cacheIdentity = [tls.clientCertificate?.file.path, socket].compactMap { $0 }.joined(separator: "\n")
        }

        deinit { running.current?.loop.close() }

        public func send(_ request: Request) async throws -> Response {
            let outcome = Promise<Response>()
            let (loop, transfer) = try start(request, outcome: outcome)
            return try await outcome.value { loop.post(.cancel(transfer)) }
        }

        /// Inlined, this would enlarge the async frame that every request holds while it waits.
        @inline(never)
        private func start(_ original: Request, outcome: Promise<Response>) throws -> (CurlLoop, Transfer) {
            let request = try original.validated()
            let settings = try settings.get()
            let isSecure = request.origin.begins(with: "https:")
            guard isSecure || !settings.hasPins else {
                throw ServiceError.invalid("Pinned keys cannot be checked over plain http")
            }
            let transfer = Transfer(request, outcome: outcome)
            // Post under the lock, so that no other thread can close the loop before it has the command.
            return try running.withLock { running in
                let loop = try Self.loop(isSecure: isSecure, settings: settings, running: &running)
                loop.post(.start(transfer))
                return (loop, transfer)
            }
        }

        /// A loop's parsed authorities, TLS sessions and open connections all reflect the files as they once were. So
        /// when the authorities or the client's certificate change, new requests get a new loop, and the old loop ends
        /// with its last transfer.
        private static func loop(isSecure: Bool, settings: CurlSettings, running: inout Running?) throws
            -> CurlLoop
        {
            if isSecure, let old = running, .now - old.trustCheckedAt >= trustCheckInterval {
                running?.trustCheckedAt = .now
                if settings.fingerprint != old.trust { running.taken()?.loop.close() }
            }
            if let running { return running.loop }
            let trust: [File.Status?] = settings.fingerprint
            let loop = try CurlLoop(settings: settings)
            running = Running(loop: loop, trust: trust)
            return loop
        }
    }
#endif
