#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// Speaks HTTP/1.1 and HTTP/2 on connections that the system's libcurl opens, on one thread. It is Linux's default.
    ///
    /// Certificates are always verified. A setting that cannot be honoured fails each request with `invalidRequest`.
    /// The thread starts with the first request. It ends, and the sockets close, once the transport is released
    /// or shut down.
    public final class CurlTransport: Transport {
        /// A transport's connections and waiting requests at one moment, for all hosts together.
        public struct Statistics: Sendable, Hashable {
            /// The open connections, WebSockets included.
            public internal(set) var open = 0
            /// Those of the open connections that carry nothing, and are kept for later requests.
            public internal(set) var idle = 0
            /// The requests that wait their turn, for the host's limit or for a file descriptor.
            public internal(set) var queued = 0
        }

        /// Whether libcurl could be loaded. If it could not, every request fails and says so.
        public static let isAvailable: Bool =
            martlet_load_curl() && martlet_curl_global_init(Int(M_CURL_GLOBAL_DEFAULT)) == 0

        private struct State {
            /// The event thread that takes new requests, and earlier ones that end with their last transfer.
            var loop: CurlLoop?
            var closing: [CurlLoop] = []
            var isShutDown = false
            /// The TLS files, and the client certificate's file and hash, as they were when they were last looked at.
            var files: (fingerprint: [File.Status?], checkedAt: ContinuousClock.Instant)?
            var certificate: (status: File.Status?, digest: String)?

            var loops: [CurlLoop] { closing + (loop.map { [$0] } ?? []) }

            mutating func closeLoop() {
                loop?.close()
                closing = loops.filter { !$0.ended.isSettled }
                loop = nil
            }
        }

        private static let fileCheckInterval = Duration.milliseconds(200)

        public let canStartInline = true
        private let settings: Result<CurlSettings, any Error>
        private let certificate: ClientCertificate?
        /// The settings that decide which server answers a URL.
        private let destination: String
        private let state = Locked(State())

        /// A transport with a pool of its own.
        ///
        /// - Parameters:
        ///   - tls: Whom to trust, and who to be.
        ///   - route: How connections reach the server.
        ///   - maxConnectionsPerHost: Requests beyond this wait their turn. A stream whose head has arrived does not
        ///     count.
        ///   - connectTimeout: The limit on the lookup, TCP, any proxy and TLS together.
        ///   - resolve: The IP addresses of some host names, in place of DNS. A certificate is still checked against the
        ///     name.
        ///   - maxConnectionAge: An older connection takes no new requests, so that changes in DNS take hold.
        ///   - http: Which protocol is spoken.
        public init(
            tls: TLS = TLS(), route: Route = .environment, maxConnectionsPerHost: Int = 64,
            connectTimeout: Duration = .seconds(10), resolve: [String: [String]] = [:],
            maxConnectionAge: Duration? = nil, http: HTTPVersion = .automatic
        ) {
            let rules = Pool.Rules(
                connectionsPerHost: maxConnectionsPerHost, connectTimeout: connectTimeout,
                maxConnectionAge: maxConnectionAge, http: http)
            settings = Result { try CurlSettings(tls: tls, route: route, resolve: resolve, rules: rules) }
            certificate = tls.clientCertificate
            let socket: [String] = if case .unixSocket(let path) = route { [path] } else { [] }
            destination = (socket + resolve.map { "\($0.key)=\($0.value.sorted())" }.sorted()).joined(separator: "\n")
        }

        deinit { state.withLock { $0.closeLoop() } }

        /// A hash of the client certificate, the Unix socket and what `resolve` says, if there are any.
        public var cacheIdentity: String {
            guard let certificate else { return destination }
            // Looked at each time: libcurl reads the file for each connection, so any response may be the new client's.
            return state.withLock { state in
                let status: File.Status? = certificate.files.first.flatMap { File.Status(path: $0.path) }
                if state.certificate == nil || state.certificate?.status != status {
                    state.certificate = (status, certificate.digest)
                    checkFiles(&state)
                }
                return (state.certificate?.digest ?? "") + "\n" + destination
            }
        }

        /// How many connections there are, and how many requests wait. It is cheap enough for every scrape.
        public var statistics: Statistics {
            state.current.loops.map(\.statistics.current).reduce(into: Statistics()) { sum, part in
                sum.open += part.open
                sum.idle += part.idle
                sum.queued += part.queued
            }
        }

        public func send(_ request: Request) async throws -> Response {
            let outcome = Promise<Response>()
            let (loop, transfer) = try start(request, outcome: outcome)
            return try await outcome.value { loop.post(.cancel(transfer)) }
        }

        /// Takes no more requests, and returns once the running and queued ones have ended and the sockets are closed.
        ///
        /// What is left after `grace` is cancelled, and WebSockets are closed with code 1001. Cancelling the Swift task
        /// that waits does not shorten the grace, but a further call can.
        public func shutdown(grace: Duration) async {
            let loops: [CurlLoop] = state.withLock { state in
                state.isShutDown = true
                state.closeLoop()
                return state.closing
            }
            for loop in loops { loop.stop(at: .now + grace.clamped) }
            for loop in loops { _ = await loop.ended.outcome }
        }

        /// Inlined, this would enlarge the async frame that every request holds while it waits.
        @inline(never)
        private func start(_ original: Request, outcome: Promise<Response>) throws -> (CurlLoop, Transfer) {
            do {
                let transfer = Transfer(try original.validated(), outcome: outcome)
                let settings = try settings.get()
                let isSecure = transfer.origin.begins(with: "https:")
                guard isSecure || !settings.hasPins else {
                    throw ServiceError.invalid("Pinned keys cannot be checked over plain http")
                }
                // Post under the lock, so that no other thread can close the loop before it has the command.
                return try state.withLock { state in
                    guard !state.isShutDown else { throw Self.refusalAfterShutdown(of: original) }
                    if isSecure, state.files.map({ .now - $0.checkedAt >= Self.fileCheckInterval }) ?? true {
                        checkFiles(&state)
                    }
                    let loop = try state.loop ?? CurlLoop(settings: settings)
                    state.loop = loop
                    loop.post(.start(transfer))
                    return (loop, transfer)
                }
            } catch {
                throw error.markedUnsent()
            }
        }

        /// A request that no server has seen is not `cancelled`, which callers tend to ignore. A later exchange is not `invalidRequest`,
        /// which says that nothing was sent.
        private static func refusalAfterShutdown(of request: Request) -> ServiceError {
            let followsAnExchange = request.record?.facts.current.exchanges ?? 0 > 1
            return followsAnExchange
                ? .shutDown : .invalid("The transport has been shut down, and takes no more requests")
        }

        /// A loop's parsed authorities, TLS sessions and open connections all reflect the files as they once were. So
        /// when the authorities or the client's certificate change, new requests get a new loop.
        private func checkFiles(_ state: inout State) {
            let (old, new) = (state.files?.fingerprint, (try? settings.get().fingerprint) ?? [])
            state.files = (new, .now)
            if old != nil, new != old { state.closeLoop() }
        }
    }
#endif
