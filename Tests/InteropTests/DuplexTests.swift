#if os(Linux)
    import Martlet
    import Testing

    /// So many megabytes, made as they are asked for.
    private final class Source: @unchecked Sendable {
        private let lock = NSLock()
        private var count = 0
        let megabytes: Int

        init(megabytes: Int) { self.megabytes = megabytes }

        var taken: Int { lock.withLock { count } }

        var pieces: AsyncStream<Data> {
            AsyncStream { [self] in
                lock.withLock {
                    count += 1
                    return count <= megabytes ? Data(count: 1 << 20) : nil
                }
            }
        }
    }

    /// Streamed uploads against servers that answer while they are open, over HTTP/2 and HTTP/1.1.
    @Suite(.bounded, .needs(.scripted, .scriptedPlain, .tls), .serialized) struct DuplexTests {
        static let servers: [Server] = [.scripted, .scriptedPlain]

        @Test(arguments: servers) func eachPieceIsAnsweredBeforeTheNext(server: Server) async throws {
            let service = server.secure()
            for _ in 0..<3 {
                let (outgoing, continuation) = AsyncStream<Data>.makeStream()
                let stream = try await service.stream(.POST, "/echo", options: [.BodyStream(outgoing)])
                var lines = stream.lines.makeAsyncIterator()
                for round in 0..<50 {
                    continuation.yield(Data("\(round)\n".utf8))
                    try #require(try await lines.next() == "\(round)")
                }
                continuation.finish()
                #expect(try await lines.next() == nil)
            }
        }

        @Test(arguments: servers) func anUnreadResponseHoldsTheUploadBack(server: Server) async throws {
            let source = Source(megabytes: 100)
            let stream = try await server.secure().stream(.POST, "/echo", options: [.BodyStream(source.pieces)])
            #expect(try await settled { source.taken } < 70)
            #expect(try await stream.bytes.reduce(0) { $0 + $1.count } == 100 << 20)
        }

        @Test(arguments: servers) func anErrorOfTheUploadEndsTheResponse(server: Server) async throws {
            struct Broken: Error {}
            let (outgoing, continuation) = AsyncThrowingStream<Data, any Error>.makeStream()
            let stream = try await server.secure().stream(.POST, "/echo", options: [.BodyStream(outgoing)])
            continuation.finish(throwing: Broken())
            await #expect(throws: Broken.self) { try await stream.data() }
        }

        @Test(arguments: servers, [401, 413]) func aRefusalEndsAnUploadThatIsWaiting(server: Server, status: Int)
            async throws
        {
            let service = server.secure()
            for _ in 0..<5 {
                let (outgoing, continuation) = AsyncStream<Data>.makeStream()
                continuation.yield(Data("start".utf8))
                let error = await failure(of: service.POST("/early?status=\(status)", options: [.BodyStream(outgoing)]))
                #expect(error?.response?.statusCode == status, "\(error.debugDescription)")
                continuation.finish()
                #expect(try await service.GET("/ok").value.statusCode == 200)
            }
        }

        @Test(arguments: servers) func anEarlySuccessIsKeptThoughTheUploadGoesOn(server: Server) async throws {
            let (outgoing, continuation) = AsyncStream<Data>.makeStream()
            let stream = try await server.secure().stream(.POST, "/early?status=200", options: [.BodyStream(outgoing)])
            continuation.yield(Data("late".utf8))
            continuation.finish()
            #expect(try await stream.data() == Data("early".utf8))
        }

        /// NO_ERROR and then STREAM_CLOSED, or CANCEL and then NO_ERROR.
        @Test(arguments: [("0,5", true), ("8,0", false)])
        func theFirstResetThatCrossesAnUploadsEndDecides(codes: String, succeeds: Bool) async throws {
            let (outgoing, continuation) = AsyncStream<Data>.makeStream()
            let stream = try await Server.scripted.secure().stream(
                .POST, "/early?status=200&late=\(codes)", options: [.BodyStream(outgoing)])
            continuation.finish()
            #expect((try? await stream.data()) == (succeeds ? Data("early".utf8) : nil))
        }

        @Test(arguments: ["status=200", "chunked=1"])
        func anUploadThatStaysQuietAfterAWholeResponseIsNoSuccess(query: String) async {
            let (outgoing, continuation) = AsyncStream<Data>.makeStream()
            defer { continuation.finish() }
            let options: [Request.Option] = [.BodyStream(outgoing), .IdleTimeout(.milliseconds(200))]
            let error = await failure(of: Server.scriptedPlain.secure().POST("/early?" + query, options: options))
            #expect(error?.message.contains("silent") == true)
        }

        @Test func aServerThatHangsUpOnAQuietUploadIsNoticed() async {
            let (outgoing, continuation) = AsyncStream<Data>.makeStream()
            defer { continuation.finish() }
            continuation.yield(Data("start".utf8))
            let task = Server.scriptedPlain.secure().POST("/hang-up", options: [.BodyStream(outgoing)])
            #expect(await failure(of: task)?.kind == .connection)
        }

        @Test(arguments: [Server.nginx, .tls]) func uploadsThatWaitForOtherRequestsDoNotHoldThemUp(server: Server)
            async throws
        {
            let service = server.secure()
            let start = Task { try await Task.sleep(for: .milliseconds(300)) }
            let uploads = (0..<110).map { _ in
                let pages = AsyncThrowingStream<Data, any Error> { continuation in
                    Task {
                        try await start.value
                        continuation.yield(try await service.GET("/1k.json").value.data)
                        continuation.finish()
                    }
                }
                return service.POST("/upload", options: [.BodyStream(pages)])
            }
            for upload in uploads { #expect(try await upload.value.headers["X-Received"] == "1024") }
        }

        @Test func manyUploadsThroughNginxAndItsGoAways() async throws {
            let service = Server.tls.secure()
            try await withThrowingTaskGroup { group in
                for lane in 0..<2 {
                    group.addTask {
                        for round in 0..<1100 {
                            let size = round + lane + 1
                            let body = AsyncStream<Data> { continuation in
                                continuation.yield(Data(count: size))
                                continuation.finish()
                            }
                            let response = try await service.POST("/upload", options: [.BodyStream(body)]).value
                            try #require(response.headers["X-Received"] == "\(size)")
                        }
                    }
                }
                try await group.waitForAll()
            }
        }

        @Test func aSessionAnswersInTurnToo() async throws {
            let (outgoing, continuation) = AsyncStream<Data>.makeStream()
            let service = Server.scriptedPlain.service(URLSessionTransport())
            var lines = try await service.stream(.POST, "/echo", options: [.BodyStream(outgoing)]).lines
                .makeAsyncIterator()
            #expect(try await service.GET("/ok").value.statusCode == 200)
            continuation.yield(Data("hello\n".utf8))
            #expect(try await lines.next() == "hello")
        }
    }
#endif
