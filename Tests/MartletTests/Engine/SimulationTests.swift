#if os(Linux)
    @testable import Martlet
    import Testing

    /// The engine, with its pool and both protocols, among seeded servers and on a clock that the test moves.
    final class Simulation: Dialer {
        private static let origins = ["http://plain.test", "https://old.test", "https://new.test", "https://new.test"]

        /// Whether servers fail, and callers cancel.
        let isRough: Bool
        private(set) var descriptorShare = 1000
        var faults: [String] = []
        var timesActedOn: [Int: Int] = [:]
        private(set) var methods: [Request.Method] = []
        let outcomes = Log<(number: Int, outcome: Result<Response, any Error>)>()

        private var random: Seeded
        private var now = Duration.zero
        private var limit = 1
        private var maxAge: Duration?
        private var dialing: [Int: Pool.Target] = [:]
        private var servers: [Int: SimulatedServer] = [:]
        private var transfers: [Transfer] = []

        init(seed: Int) {
            random = Seeded(state: UInt64(seed))
            isRough = seed % 4 != 0
            limit = pick([1, 2, 5, 64])
            descriptorShare = pick([2, 1000, 1000])
            maxAge = pick([nil, nil, .milliseconds(20)])
        }

        static func answer(to number: Int) -> String { String(repeating: "\(number),", count: 1 + number % 20) }

        func pick<Value>(_ values: [Value]) -> Value { values[Int.random(in: values.indices, using: &random)] }

        func chance(_ odds: Int) -> Bool { Int.random(in: 0..<odds, using: &random) == 0 }

        func progress(of id: Int) -> DialProgress? { nil }

        func connect(_ id: Int, to target: Pool.Target) {
            dialing[id] = target
            let open = (dialing.values.map(\.origin) + servers.values.map(\.origin)).count { $0 == target.origin }
            // A connection that was given up no longer counts, though it ends its other streams first.
            let mayDrain = target.offersHTTP2 && (isRough || maxAge != nil)
            if open > limit, !mayDrain { faults.append("More connections than the limit") }
        }

        func close(_ id: Int) {
            let (target, server) = (dialing.removeValue(forKey: id), servers.removeValue(forKey: id))
            if target == nil, server == nil { faults.append("A connection was closed twice") }
        }

        func run(requests: Int) throws {
            let statistics = Locked(CurlTransport.Statistics())
            let rules = Pool.Rules(connectionsPerHost: limit, connectTimeout: .seconds(10), maxConnectionAge: maxAge)
            let engine = Engine(rules: rules, dialer: self, statistics: statistics, clock: { self.now }, post: { _ in })
            for _ in 0..<200_000 {
                engine.beginTurn()
                while transfers.count < requests, !chance(4) { engine.perform(.start(try makeTransfer())) }
                if isRough, !transfers.isEmpty, chance(10) { engine.perform(.cancel(pick(transfers))) }
                dial(engine)
                for (id, server) in servers.sorted(by: { $0.key < $1.key }) {
                    if chance(2) { server.step() }
                    let isReadable = server.watched.reading && server.isReadable
                    if isReadable || server.watched.writing { engine.noteReady(id, isReadable: isReadable) }
                }
                engine.endTurn(polledAt: now)
                if statistics.current.open != servers.count { faults.append("The open connections are miscounted") }
                let isBusy = servers.values.contains {
                    $0.hasWork || $0.watched.writing || $0.watched.reading && $0.isReadable
                }
                guard !isBusy, dialing.isEmpty, transfers.count == requests else {
                    now += .milliseconds(1)
                    continue
                }
                // Nothing will happen until the engine's next timer.
                guard let due = engine.nextDue else { break }
                now = max(now, due)
            }
            if statistics.current != .init() { faults.append("The statistics did not return to zero") }
            if !engine.isIdle { faults.append("A request never ended") }
            if !servers.isEmpty || !dialing.isEmpty { faults.append("A connection was never closed") }
        }

        private func dial(_ engine: Engine) {
            for (id, target) in dialing.sorted(by: { $0.key < $1.key }) where chance(3) {
                guard !isRough || !chance(8) else {
                    let failure = DialResult.failed(ServiceError(.connection, "Refused"))
                    engine.noteDialed(
                        id, at: target.origin, result: pick([failure, .closedBeforeUse, .outOfDescriptors]))
                    continue
                }
                let server = SimulatedServer(target, world: self)
                (dialing[id], servers[id]) = (nil, server)
                engine.noteDialed(id, at: target.origin, result: .opened(server))
            }
        }

        private func makeTransfer() throws -> Transfer {
            let (number, outcome) = (transfers.count, Promise<Response>())
            methods.append(pick([.POST, .PUT, Request.Method("QUERY")]))
            let body = "\(number) ".data + Data(count: pick([0, 0, 0, 0, 1000, 1000, 40_000, 100_000]))
            let request = Request(methods[number], url: URL(string: pick(Self.origins))!, body: .init(body))
            outcome.observe { [outcomes] in outcomes.add((number, $0)) }
            transfers.append(Transfer(try request.validated(), outcome: outcome))
            return transfers[number]
        }
    }

    @Suite(.bounded) struct SimulationTests {
        @Test func everyRequestEndsOnceAndNoPostIsDoubled() throws {
            var seen: Set<String> = []
            for seed in 0..<sized(120, long: 2000) {
                let simulation = Simulation(seed: seed)
                try simulation.run(requests: 60)
                try #require(simulation.faults == [], "Seed \(seed)")
                try #require(simulation.outcomes.all.map(\.number).sorted() == Array(0..<60), "Seed \(seed)")
                for (number, outcome) in simulation.outcomes.all {
                    let times = simulation.timesActedOn[number] ?? 0
                    if simulation.methods[number] == .POST || !simulation.isRough {
                        #expect(times <= 1, "Seed \(seed)")
                    }
                    switch outcome {
                    case .success(let response):
                        #expect(try response.text() == Simulation.answer(to: number), "Seed \(seed)")
                        seen.insert(times > 1 ? "resent" : response.metrics?.protocolName ?? "")
                    case .failure(let error):
                        #expect(simulation.isRough, "Seed \(seed): \(error)")
                        let failure = try #require(error as? ServiceError)
                        #expect(times == 0 || !failure.isUnsent, "Seed \(seed)")
                        seen.formUnion(["\(failure.kind)", failure.isUnsent ? "unsent" : "sent"])
                    }
                }
            }
            #expect(seen == ["HTTP/1.1", "HTTP/2", "resent", "connection", "timedOut", "cancelled", "unsent", "sent"])
        }
    }
#endif
