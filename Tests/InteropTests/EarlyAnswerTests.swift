#if os(Linux)
    import Martlet
    import Testing

    /// Uploads that the server answers before it has read them.
    @Suite(.bounded, .serialized, .needs(.nginx, .tls, .scripted, .scriptedPlain, .files)) struct EarlyAnswerTests {
        static let body = Request.Option.Body(Data(count: 20_000_000))

        @Test(arguments: [
            (Server.nginx, "/method"), (.tls, "/method"), (.tlsHTTP1, "/"), (.scripted, "/early?status=413"),
            (.scriptedPlain, "/too-large"),
        ])
        func aRefusalIsItsStatus(server: Server, path: String) async throws {
            let service = server.secure()
            for _ in 0..<10 {
                for task in (0..<4).map({ _ in service.POST(path, options: [Self.body]) }) {
                    let error = await failure(of: task)
                    #expect(error?.response?.statusCode == 413, "\(error?.description ?? "")")
                }
            }
        }

        @Test func aRefusedUploadLeavesOtherResponsesWhole() async throws {
            let service = Server.tls.secure()
            let whole = try await service.GET("/numbers.txt").value.data
            for round in 0..<30 {
                let reads = (0..<3).map { _ in service.GET("/numbers.txt") }
                let writes = (0..<6).map { _ in
                    service.POST("/1k.json", options: [.Body(Data(count: 1 + round * 2000))])
                }
                for task in writes { #expect(await failure(of: task)?.statusCode == 405) }
                for task in reads { #expect(try await task.value.data == whole) }
            }
        }

        @Test func aSuccessNeedNotWaitForTheBody() async throws {
            let service = Server.scripted.secure()
            for _ in 0..<10 {
                #expect(try await service.POST("/early?status=200", options: [Self.body]).value.text() == "early")
            }
        }

        @Test(arguments: [10, 100_000, 1_000_000, 5_000_000]) func aServerMayAnswerAndThenReadOn(size: Int) async throws
        {
            let service = Server.scripted.secure()
            for _ in 0..<3 {
                let task = service.POST("/early?status=200&reads=1", options: [.Body(Data(count: size))])
                #expect(try await task.value.text() == "early")
            }
        }

        @Test func manyAreAnsweredBeforeTheyAreRead() async throws {
            let service = Server.scripted.secure()
            for round in 0..<10 {
                let other = service.GET("/ok?delay=0.05")
                let body = Request.Option.Body(Data(count: 1 + round * 6000))
                for task in (0..<8).map({ _ in service.POST("/early?status=200&reads=1", options: [body]) }) {
                    #expect(try await task.value.text() == "early")
                }
                #expect(try await other.value.statusCode == 200)
            }
        }

        @Test(arguments: [false, true]) func aStreamMayEndAfterItsWholeAnswer(statesLength: Bool) async throws {
            let (outgoing, continuation) = AsyncStream<Data>.makeStream()
            let body: Request.Option = statesLength ? .BodyStream(outgoing, length: 4) : .BodyStream(outgoing)
            let stream = try await Server.scripted.secure().stream(.POST, "/early?status=200&reads=1", options: [body])
            try await Task.sleep(for: .milliseconds(50))
            continuation.yield(Data("late".utf8))
            continuation.finish()
            #expect(try await stream.data() == Data("early".utf8))
        }

        @Test(arguments: [10, 100_000, 1_000_000]) func anEarlyAnswerThatIsCutIsAnError(size: Int) async {
            let service = Server.scripted.secure()
            for _ in 0..<10 {
                let task = service.POST("/early?status=200&cut=2", options: [.Body(Data(count: size))])
                #expect(await failure(of: task)?.kind == .connection)
            }
        }

        @Test func nginxAnswersUploadsWithoutReadingThem() async throws {
            let service = Server.tls.secure()
            for task in (0..<8).map({ _ in service.POST("/method", options: [.Body(Data(count: 500_000))]) }) {
                #expect(try await task.value.text() == "POST 500000")
            }
        }

        @Test(arguments: ["/ok", "/no-expectations"]) func aServerNeedNotKnowExpect(path: String) async throws {
            let task = Server.scriptedPlain.secure().POST(path, options: [Self.body])
            #expect(try await task.value.headers["X-Received"] == "20000000")
        }
    }
#endif
