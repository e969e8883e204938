#if os(Linux)
    /// Decides when each request starts, on which connection, and which connections are kept.
    ///
    /// It takes events and the time, and gives actions. Requests and connections are numbers, and a request's number is
    /// higher than that of every earlier one.
    struct Pool {
        /// The transport's settings for its connections.
        struct Rules {
            var connectionsPerHost: Int
            var connectTimeout = Duration.forever
            var maxConnectionAge: Duration?
            var http = CurlTransport.HTTPVersion.automatic
        }

        /// What a request asks of its connection.
        struct Needs {
            /// The body's size; `.max` for a request that should have a connection to itself.
            var uploadSize: Int64
            var readsFile: Bool
            var needsHTTP1: Bool
            /// A WebSocket gets a new connection, outside every limit.
            var isUpgrade: Bool

            init(
                uploadSize: Int64 = 0, readsFile: Bool = false, needsHTTP1: Bool = false, isUpgrade: Bool = false
            ) {
                self.uploadSize = uploadSize
                self.readsFile = readsFile
                self.needsHTTP1 = needsHTTP1
                self.isUpgrade = isUpgrade
            }
        }

        struct Target: Equatable {
            let origin: String
            let offersHTTP2: Bool
            let isUpgrade: Bool
        }

        enum Wait {
            case hostLimit
            case descriptor
            case handshake
        }

        enum Action: Equatable {
            case connect(Int, to: Target)
            case wait(request: Int, Wait)
            case send(request: Int, connection: Int)
            case close(Int)
        }

        /// What all hosts have in common.
        struct Shared {
            let limit: Int
            let maxAge: Duration?
            var descriptorShare: Int
            var now = Duration.zero
            var actions: [Action] = []
            var lastConnection = 0
            /// The descriptors of connections in use and of the files that they upload. Long-lived streams do not
            /// count, since waiting for them might never end.
            var busy = 0
            var open = 0
            var idle = 0
            /// No connection expires before this.
            var nextExpiry: Duration?
            /// Set when the process runs out of descriptors. Until it expires, the pool uses no more than it had at
            /// that moment.
            var shortage: (limit: Int, until: Duration)?

            var hasDescriptorToSpare: Bool { busy < shortage?.limit ?? 2 * descriptorShare }

            /// How many idle connections are kept: at most the part of the descriptor share that busy ones do not use,
            /// but at least one.
            var idleLimit: Int { min(max(descriptorShare - busy, 1), max(256, limit)) }
        }

        private static let shortageLifetime = Duration.seconds(1)

        private let http: CurlTransport.HTTPVersion
        private var hosts: [String: Host] = [:]
        private var shared: Shared
        /// The origins whose next request waits for a descriptor, in the order of their turns.
        private var waitingOrigins: [String] = []

        init(rules: Rules, descriptorShare: Int) {
            http = rules.http
            shared = Shared(
                limit: rules.connectionsPerHost, maxAge: rules.maxConnectionAge, descriptorShare: descriptorShare)
        }

        /// A quarter of the process's limit on descriptors.
        var descriptorShare: Int {
            get { shared.descriptorShare }
            set { shared.descriptorShare = newValue }
        }

        /// When `advance` next has something to do.
        var nextDue: Duration? { earlier(shared.open > 0 ? shared.nextExpiry : nil, shared.shortage?.until) }

        var isEmpty: Bool { hosts.isEmpty }

        var connectionCounts: (open: Int, idle: Int) { (shared.open, shared.idle) }

        /// The connection that a request has been given, which may not be open yet.
        func connection(of request: Int, at origin: String) -> Int? { hosts[origin]?.connection(of: request) }

        /// Swaps the pending actions, in order, into `actions`, which must be empty.
        mutating func takeActions(into actions: inout [Action]) { swap(&actions, &shared.actions) }

        mutating func advance(to now: Duration) {
            shared.now = now
            guard let due = nextDue, due <= now else { return }
            if let until = shared.shortage?.until, until <= now { shared.shortage = nil }
            shared.nextExpiry = nil
            for origin in Array(hosts.keys) { change(origin) { $0.expire(&$1) } }
        }

        // MARK: Requests

        /// Queues a new request, or a request to resend. A resent request is first taken off its connection.
        mutating func submit(_ request: Int, to origin: String, needs: Needs = Needs()) {
            change(origin) { $0.submit(request, needs: needs, &$1) }
        }

        /// Removes a request, queued or running. `keepAlive` is how long the server keeps an idle connection.
        mutating func finish(_ request: Int, at origin: String, keepAlive: Duration? = nil) {
            change(origin) { $0.remove(request, keepAlive: keepAlive, &$1) }
        }

        /// Stops counting a request against the limits. It may last for days, and may itself be waiting for a queued
        /// request.
        mutating func markLongLived(_ request: Int, at origin: String) {
            change(origin) { $0.markLongLived(request, &$1) }
        }

        // MARK: Connections

        /// Reports that a connection is open, and how many requests it carries at once; nil until its server has said.
        mutating func setCapacity(_ capacity: Int?, of connection: Int, at origin: String) {
            change(origin) { $0.setCapacity(capacity, of: connection, &$1) }
        }

        /// Gives a connection no more requests. It is closed once those that it has are over.
        mutating func retire(_ connection: Int, at origin: String) {
            change(origin) { $0.retire(connection, &$1) }
        }

        mutating func retireAll(at origin: String) { change(origin) { $0.retireAll(&$1) } }

        /// Removes the request that the failed connection was opened for, and returns it if it was still waiting.
        mutating func noteFailure(toOpen connection: Int, at origin: String) -> Int? {
            var opener: Int?
            change(origin) { opener = $0.noteFailure(toOpen: connection, &$1) }
            return opener
        }

        /// Closes idle connections and lowers the limit after a connection could get no descriptor. Returns false if
        /// there is nothing to close or to wait for.
        mutating func noteShortage(for connection: Int, at origin: String) -> Bool {
            let others = shared.busy + shared.idle - (hosts[origin]?.descriptors(of: connection) ?? 0)
            guard others > 0 else { return false }
            shared.shortage = (others, shared.now + Self.shortageLifetime)
            while shared.idle > 0 { closeOldestIdle() }
            retire(connection, at: origin)
            return true
        }

        // MARK: Turns

        /// Applies an event to a host, and then starts whatever can start.
        private mutating func change(_ origin: String, _ event: (inout Host, inout Shared) -> Void) {
            if waitingOrigins.isEmpty {
                serve(origin, after: event)
            } else {
                // Serve the waiting origins first, or a host with a long queue would reuse every descriptor that it
                // frees.
                let http = http
                event(&hosts[origin, default: Host(origin: origin, http: http)], &shared)
                while shared.hasDescriptorToSpare, !waitingOrigins.isEmpty {
                    serve(waitingOrigins.removeFirst()) { _, _ in }
                }
                serve(origin) { _, _ in }
            }
            while shared.idle > shared.idleLimit { closeOldestIdle() }
        }

        private mutating func serve(_ origin: String, after event: (inout Host, inout Shared) -> Void) {
            func serve(_ host: inout Host, _ shared: inout Shared) -> (wait: Wait?, isEmpty: Bool) {
                event(&host, &shared)
                return (host.startRequests(&shared), host.isEmpty)
            }
            let http = http
            let (wait, isEmpty) = serve(&hosts[origin, default: Host(origin: origin, http: http)], &shared)
            if wait == .descriptor, !waitingOrigins.contains(origin) { waitingOrigins.append(origin) }
            if isEmpty { hosts[origin] = nil }
        }

        private mutating func closeOldestIdle() {
            let oldest = hosts.values.compactMap { host in host.oldestIdle.map { (host.origin, $0.id, $0.since) } }
            guard let (origin, connection, _) = oldest.min(by: { ($0.2, $0.1) < ($1.2, $1.1) }) else { return }
            hosts[origin]?.retire(connection, &shared)
            if hosts[origin]?.isEmpty == true { hosts[origin] = nil }
        }
    }

    /// The earlier of two times, where nil is never.
    func earlier(_ first: Duration?, _ second: Duration?) -> Duration? {
        guard let first, let second else { return first ?? second }
        return min(first, second)
    }
#endif
