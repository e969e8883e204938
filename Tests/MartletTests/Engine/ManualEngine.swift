#if os(Linux)
    @testable import Martlet
    import Testing

    /// The engine with no sockets. The test plays the servers, and moves the clock.
    final class ManualEngine {
        /// The server's end of a connection. On HTTP/2 it answers settings and pings, and opens no window by itself.
        final class Peer: Martlet.Wire {
            let speaksHTTP2: Bool
            var forwardProxy: ForwardProxy? { nil }
            var timings: Response.Metrics { Response.Metrics() }
            var countUnsent: @Sendable () -> Int { { 0 } }
            var answersPings = true
            /// What the client has yet to read.
            var output = Data()
            private(set) var input = Data()
            private(set) var frames: [H2Frame] = []
            private(set) var watched = (reading: false, writing: false)
            private var parsed = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".utf8.count

            init(speaksHTTP2: Bool) {
                self.speaksHTTP2 = speaksHTTP2
                if speaksHTTP2 { output = H2Frame.settings(streams: 100).bytes }
            }

            var isReadable: Bool { watched.reading && !output.isEmpty }

            func count(of kind: H2Frame.Kind) -> Int { frames.count { $0.kind == kind } }

            func send(_ bytes: UnsafeRawBufferPointer) -> Int? {
                input += bytes
                var rest = input.dropFirst(parsed)
                while speaksHTTP2, let frame = H2Frame(from: &rest) {
                    parsed = input.count - rest.count
                    frames.append(frame)
                    if frame.kind == .settings, frame.flags == 0 { output += H2Frame(.settings, flags: 1).bytes }
                    if frame.kind == .ping, answersPings { output += H2Frame(.ping, flags: 1, frame.payload).bytes }
                }
                return bytes.count
            }

            func receive(into buffer: UnsafeMutableRawBufferPointer) -> (count: Int, end: WireEnd?) {
                let count = output.prefix(buffer.count).copyBytes(to: buffer)
                output = output.dropFirst(count)
                return (count, nil)
            }

            func watch(reading: Bool, writing: Bool) { watched = (reading, writing) }
        }

        /// A request, and what has become of it.
        struct Call {
            let transfer: Transfer
            let outcomes = Log<Result<Response, any Error>>()

            var isPending: Bool { outcomes.all.isEmpty }
            var response: Response? { try? outcomes.all.first?.get() }
            var error: ServiceError? {
                if case .failure(let error) = outcomes.all.first { error as? ServiceError } else { nil }
            }
            var failure: ServiceError.Kind? { error?.kind }
            /// Nil while it is on no connection.
            var peer: Peer? { transfer.attempt?.connection.wire as? Peer }
            var stream: Int32 { transfer.attempt?.stream ?? 0 }
        }

        private final class Network: Dialer {
            let descriptorShare = 1000
            var now = Duration.zero
            var dialing: [(id: Int, target: Pool.Target)] = []
            var open: [Int: Peer] = [:]

            func connect(_ id: Int, to target: Pool.Target) { dialing.append((id, target)) }

            func progress(of id: Int) -> DialProgress? {
                dialing.contains { $0.id == id } ? DialProgress(stage: "nobody answers") : nil
            }

            func close(_ id: Int) {
                dialing.removeAll { $0.id == id }
                open[id] = nil
            }
        }

        /// All that were ever opened, in order.
        private(set) var peers: [Peer] = []

        /// While false, connections neither open nor fail.
        var acceptsConnections = true
        let statistics = Locked(CurlTransport.Statistics())

        private let isHTTP2: Bool
        private let commands = Locked<[Engine.Command]>([])
        private let network = Network()
        private let engine: Engine

        init(isHTTP2: Bool, connectionLimit: Int = 64, maxConnectionAge: Duration? = nil) {
            self.isHTTP2 = isHTTP2
            engine = Engine(
                rules: .init(
                    connectionsPerHost: connectionLimit, connectTimeout: .seconds(10),
                    maxConnectionAge: maxConnectionAge),
                dialer: network, statistics: statistics, clock: { [network] in network.now },
                post: { [commands] command in commands.withLock { $0.append(command) } })
        }

        // MARK: The caller

        /// The idle timeout is 60 s unless `change` sets another.
        func start(_ method: Request.Method = .GET, _ change: (inout Request) -> Void = { _ in }) throws -> Call {
            var request = try Request(method, url: URL(string: isHTTP2 ? "https://h.test" : "http://h.test")!)
                .validated()
            change(&request)
            let outcome = Promise<Response>()
            let call = Call(transfer: Transfer(request, outcome: outcome))
            outcome.observe { [outcomes = call.outcomes] in outcomes.add($0) }
            perform(.start(call.transfer))
            return call
        }

        func perform(_ command: Engine.Command) {
            commands.withLock { $0.append(command) }
            run()
        }

        /// Waits for the task that reads a request's stream to pass on what the test has just yielded.
        func awaitUpload() async throws {
            try await eventually { !commands.current.isEmpty }
            run()
        }

        // MARK: The server

        func sendHead(to call: Call, status: Int = 200, http1Fields: String = "") {
            let http1 = "HTTP/1.1 \(status) -\r\n\(http1Fields)Transfer-Encoding: chunked\r\n\r\n"
            call.peer?.output += isHTTP2 ? H2Frame.head(call.stream, [":status": "\(status)"]).bytes : http1.data
            run()
        }

        /// Empty text ends the body.
        func sendBody(_ text: String, to call: Call) {
            let chunk = "\(String(text.utf8.count, radix: 16))\r\n\(text)\r\n"
            call.peer?.output += isHTTP2 ? H2Frame.body(call.stream, text, ends: text.isEmpty).bytes : chunk.data
            run()
        }

        func respond(to call: Call, status: Int = 200, http1Fields: String = "") {
            sendHead(to: call, status: status, http1Fields: http1Fields)
            sendBody("", to: call)
        }

        // MARK: Time

        /// Stops at each time for which the engine asks, as its thread would.
        func pass(seconds: Double) {
            let end = network.now + .seconds(seconds)
            while network.now < end {
                network.now = min(engine.nextDue ?? end, end)
                run()
            }
        }

        /// Gives the engine turns until it has nothing left to do at this time.
        func run() {
            repeat {
                engine.beginTurn()
                while let command = commands.withLock({ $0.isEmpty ? nil : $0.removeFirst() }) {
                    engine.perform(command)
                }
                while acceptsConnections, let (id, target) = network.dialing.popLast() {
                    let peer = Peer(speaksHTTP2: target.offersHTTP2)
                    peers.append(peer)
                    network.open[id] = peer
                    engine.noteDialed(id, at: target.origin, result: .opened(peer))
                }
                for (id, peer) in network.open where peer.isReadable || peer.watched.writing {
                    engine.noteReady(id, isReadable: peer.isReadable)
                }
                engine.endTurn(polledAt: network.now)
            } while hasWork
        }

        private var hasWork: Bool {
            if let due = engine.nextDue, due <= network.now { return true }
            return acceptsConnections && !network.dialing.isEmpty
                || network.open.values.contains { $0.isReadable || $0.watched.writing }
        }
    }
#endif
