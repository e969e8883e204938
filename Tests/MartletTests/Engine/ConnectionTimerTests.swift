#if os(Linux)
    @testable import Martlet
    import Testing

    @Suite(.bounded) struct ConnectionTimerTests {
        @Test(arguments: [true, false]) func eachRequestWaitsForItsOwnConnectTimeout(isHTTP2: Bool) throws {
            let engine = ManualEngine(isHTTP2: isHTTP2)
            engine.acceptsConnections = false
            let first = try engine.start(.POST)
            engine.pass(seconds: 4)
            let (second, third) = (try engine.start(), try engine.start { $0.idleTimeout = .seconds(2) })
            engine.pass(seconds: 5.9)
            #expect(first.isPending)
            #expect(
                third.error?.message
                    == "Timed out after 2 s while connecting: nobody answers. .IdleTimeout changes the limit")
            engine.pass(seconds: 0.1)
            #expect(first.error?.message.contains("10 s while connecting") == true)
            #expect(first.error?.isUnsent == true)
            engine.pass(seconds: 3.9)
            #expect(second.isPending)
            engine.pass(seconds: 0.1)
            #expect(second.failure == .timedOut)
        }

        @Test func theQueueIsMeasuredAndIsNotConnecting() throws {
            let engine = ManualEngine(isHTTP2: false, connectionLimit: 1)
            let calls = try (0..<3).map { _ in try engine.start() }
            engine.pass(seconds: 30)
            #expect(engine.statistics.current.queued == 2)
            engine.perform(.cancel(calls[2].transfer))
            #expect(calls[2].error?.metrics?.queued == .seconds(30))
            engine.respond(to: calls[0])
            engine.pass(seconds: 2)
            engine.respond(to: calls[1])
            #expect(calls[0].response?.metrics?.queued == .zero)
            #expect(calls[1].response?.metrics?.queued == .seconds(30))
            #expect(calls[1].response?.metrics?.total == .seconds(2))
        }

        @Test(arguments: [true, false]) func anOldConnectionEndsItsRequestsAndTakesNoMore(isHTTP2: Bool) throws {
            let engine = ManualEngine(isHTTP2: isHTTP2, maxConnectionAge: .seconds(30))
            engine.respond(to: try engine.start())
            engine.pass(seconds: 29)
            let old = try engine.start()
            #expect(engine.peers.count == 1)
            engine.pass(seconds: 1)
            let new = try engine.start()
            #expect(new.peer !== old.peer)
            for call in [old, new] { engine.respond(to: call) }
            #expect(old.response?.statusCode == 200)
            #expect(engine.statistics.current.open == 1)
            engine.pass(seconds: 30)
            #expect(engine.statistics.current.open == 0)
        }

        @Test(arguments: [true, false]) func aWatchMayStayQuiet(isHTTP2: Bool) throws {
            let engine = ManualEngine(isHTTP2: isHTTP2)
            let limit = try WebService().makeRequest(.GET, "http://h.test", options: [.IdleTimeout(nil)]).idleTimeout
            let watch = try engine.start { $0.idleTimeout = limit }
            engine.pass(seconds: 24 * 3600)
            engine.respond(to: watch)
            #expect(watch.response?.statusCode == 200)
        }
    }
#endif
