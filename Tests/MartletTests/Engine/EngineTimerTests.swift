#if os(Linux)
    @testable import Martlet
    import Testing

    /// What the engine does as time passes. The idle timeout is 60 s.
    @Suite(.bounded) struct EngineTimerTests {
        let upload = AsyncStream<Data>.makeStream()

        func startUpload(on engine: ManualEngine) throws -> ManualEngine.Call {
            try engine.start(.POST) { $0.body = Request.Body(stream: BodyStream(upload.stream)) }
        }

        /// Sends a piece of the upload, or with nil its end.
        func feed(_ text: String?, on engine: ManualEngine) async throws {
            if let text { upload.continuation.yield(text.data) } else { upload.continuation.finish() }
            try await engine.awaitUpload()
        }

        /// An engine with one HTTP/2 connection, which has carried a request.
        func warmEngine(answersPings: Bool = true) throws -> ManualEngine {
            let engine = ManualEngine(isHTTP2: true)
            engine.respond(to: try engine.start())
            engine.peers[0].answersPings = answersPings
            return engine
        }

        // MARK: What counts as silence

        @Test(arguments: [false, true]) func eachPieceStartsTheTimeoutAnew(isHTTP2: Bool) throws {
            let engine = ManualEngine(isHTTP2: isHTTP2)
            let call = try engine.start()
            engine.sendHead(to: call)
            for _ in 0..<3 {
                engine.sendBody("x", to: call)
                engine.pass(seconds: 59)
            }
            #expect(call.isPending)
            engine.pass(seconds: 1)
            #expect(call.failure == .timedOut)
        }

        @Test func queueingIsNotSilence() throws {
            let engine = ManualEngine(isHTTP2: false, connectionLimit: 1)
            let (first, queued) = try (engine.start { $0.idleTimeout = .forever }, engine.start())
            engine.pass(seconds: 600)
            engine.respond(to: first)
            engine.pass(seconds: 59)
            engine.respond(to: queued)
            #expect(queued.response?.statusCode == 200)
        }

        @Test(arguments: [false, true]) func aSlowReaderIsNotSilence(isHTTP2: Bool) async throws {
            let engine = ManualEngine(isHTTP2: isHTTP2)
            let call = try engine.start { $0.wantsStream = true }
            let size = isHTTP2 ? HTTP2Stream.minWindow : 2 * BodyPipe.defaultBufferLimit
            let piece = String(repeating: "x", count: 16 << 10)
            engine.sendHead(to: call)
            let peer = try #require(call.peer)
            for _ in 0..<size / piece.count { engine.sendBody(piece, to: call) }
            engine.pass(seconds: 600)
            let isHeldBack =
                isHTTP2
                ? !peer.frames.contains { $0.kind == .windowUpdate && $0.stream == call.stream } : !peer.output.isEmpty
            #expect(isHeldBack)
            var pieces = try #require(call.response?.stream).makeAsyncIterator()
            var left = size / piece.count * piece.count
            while left > 0 {
                left -= try #require(try await pieces.next()).count
                engine.run()
            }
            engine.sendBody("", to: call)
            #expect(try await pieces.next() == nil)
        }

        @Test(arguments: [false, true]) func aSlowUploadStreamIsNotSilence(isHTTP2: Bool) async throws {
            let engine = ManualEngine(isHTTP2: isHTTP2)
            let call = try startUpload(on: engine)
            for piece in ["a", "b", nil] {
                engine.pass(seconds: 600)
                try #require(call.isPending)
                try await feed(piece, on: engine)
            }
            engine.respond(to: call)
            #expect(call.response?.statusCode == 200)
        }

        @Test(arguments: [false, true], [false, true])
        func anUploadMayPauseAfterItsResponseHasBegun(isHTTP2: Bool, isResponseWhole: Bool) async throws {
            let engine = ManualEngine(isHTTP2: isHTTP2)
            let call = try startUpload(on: engine)
            engine.sendHead(to: call, status: 202)
            if isResponseWhole { engine.sendBody("", to: call) }
            for piece in ["first row", "last row", nil] {
                engine.pass(seconds: 59)
                try #require(call.isPending)
                try await feed(piece, on: engine)
            }
            if !isResponseWhole { engine.sendBody("", to: call) }
            #expect(call.response?.statusCode == 202)
            #expect(engine.peers[0].input.range(of: "last row".data) != nil)
        }

        @Test(arguments: [false, true]) func anUploadThatStaysQuietAfterAWholeResponseTimesOut(isHTTP2: Bool) throws {
            let engine = ManualEngine(isHTTP2: isHTTP2)
            let call = try startUpload(on: engine)
            engine.respond(to: call, status: 202)
            engine.pass(seconds: 59)
            #expect(call.isPending)
            engine.pass(seconds: 1)
            #expect(call.failure == .timedOut)
        }

        /// The connection's window lets one frame through every 50 s, so each upload waits for minutes.
        @Test func waitingBehindAnotherUploadIsNotSilence() throws {
            let engine = ManualEngine(isHTTP2: true, connectionLimit: 1)
            let calls = try (0..<4).map { _ in try engine.start(.POST) { $0.body = .init(Data(count: 60_000)) } }
            let peer = engine.peers[0]
            for _ in 0..<12 {
                let ended = peer.frames.filter { $0.kind == .data && $0.endsStream }.map(\.stream)
                for call in calls where ended.contains(call.stream) { engine.respond(to: call) }
                engine.pass(seconds: 50)
                peer.output += H2Frame.widen(0, by: 16 << 10).bytes
                engine.run()
            }
            #expect(calls.map(\.response?.statusCode) == [200, 200, 200, 200])
        }

        @Test func aSmallUploadPassesLargeOnesThatAreStuck() throws {
            let engine = try warmEngine()
            for _ in 0..<3 { _ = try engine.start(.POST) { $0.body = .init(Data(count: 1 << 20)) } }
            let small = try engine.start(.POST) { $0.body = .init(Data(count: 1000)) }
            engine.respond(to: small)
            #expect(small.response?.statusCode == 200)
        }

        // MARK: Pings

        @Test(arguments: [(8, 2), (60, 10)] as [(Double, Double)])
        func aQuietConnectionIsPingedOnceAndKeptIfItAnswers(idleTimeout: Double, pingAfter: Double) throws {
            let engine = try warmEngine()
            let call = try engine.start { $0.idleTimeout = .seconds(idleTimeout) }
            engine.pass(seconds: pingAfter - 0.5)
            #expect(engine.peers[0].count(of: .ping) == 0)
            engine.pass(seconds: 0.5)
            #expect(engine.peers[0].count(of: .ping) == 1)
            engine.pass(seconds: idleTimeout - pingAfter - 0.5)
            #expect(engine.peers[0].count(of: .ping) == 1)
            engine.respond(to: call)
            #expect(call.response?.statusCode == 200)
            #expect(try engine.start().peer === engine.peers[0])
        }

        @Test func aGetMovesFromAConnectionThatDoesNotAnswer() throws {
            let engine = try warmEngine(answersPings: false)
            let call = try engine.start()
            engine.pass(seconds: 19)
            #expect(engine.peers.count == 1)
            engine.pass(seconds: 1)
            engine.respond(to: call)
            #expect(call.response?.statusCode == 200)
            #expect(engine.peers.map { $0.count(of: .headers) } == [2, 1])
        }

        @Test func aPostWaitsOutItsTimeoutAndIsNotResent() throws {
            let engine = try warmEngine(answersPings: false)
            let call = try engine.start(.POST)
            engine.pass(seconds: 59)
            #expect(call.isPending)
            engine.pass(seconds: 1)
            #expect(call.failure == .timedOut)
            #expect(engine.peers.map { $0.count(of: .headers) } == [2])
        }

        // MARK: Leaving a connection

        /// A deadline reaches the engine as a cancel.
        @Test(arguments: [true, false]) func aDeadlineWithNoAnswerRetiresTheConnection(hasDeadlinePassed: Bool) throws {
            let engine = try warmEngine(answersPings: false)
            let call = try engine.start { $0.deadline = hasDeadlinePassed ? .now : .now + .forever }
            engine.pass(seconds: 2)
            engine.perform(.cancel(call.transfer))
            _ = try engine.start()
            #expect(engine.peers.count == (hasDeadlinePassed ? 2 : 1))
        }

        @Test(arguments: [(0.5, 1), (1, 2)] as [(Double, Int)])
        func aConnectionIsLeftBeforeItsKeepAliveTimeout(pause: Double, connections: Int) throws {
            let engine = ManualEngine(isHTTP2: false)
            engine.respond(to: try engine.start(), http1Fields: "Keep-Alive: timeout=2, max=100\r\n")
            engine.pass(seconds: pause)
            _ = try engine.start(.POST)
            #expect(engine.peers.count == connections)
        }
    }
#endif
