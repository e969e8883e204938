#if os(Linux)
    import Martlet
    import Testing

    /// Which connection a request takes over TLS, and what it never has to wait for.
    @Suite(.bounded, .serialized, .needs(.tls, .tlsHTTP1, .scripted, .files)) struct ConnectionTests {
        let id = UUID().uuidString

        @Test(arguments: [2, 20]) func batchesNeverStall(size: Int) async throws {
            var service = Server.tls.secure()
            service.options.append(.IdleTimeout(.seconds(20)))
            for _ in 0..<150 {
                for task in (0..<size).map({ _ in service.GET("/1k.json") }) {
                    #expect(try await task.value.data.count == 1024)
                }
            }
        }

        @Test(arguments: [Request.Method.GET, .POST]) func aBurstTakesOneConnection(method: Request.Method) async throws
        {
            let service = Server.scripted.secure()
            let tasks = (0..<90).map { _ in service.request(method, "/ok?delay=0.05") }
            #expect(try await connections(of: tasks).count == 1)
        }

        @Test(arguments: [Server.tlsHTTP1, .scripted], [Request.Method.GET, .POST])
        func aQuickRequestDoesNotWaitForASlowOne(server: Server, method: Request.Method) async throws {
            let service = server.secure()
            let slow = service.GET("/ok?delay=100")
            defer { slow.cancel() }
            for task in (0..<3).map({ _ in service.request(method, "/ok") }) {
                #expect(try await task.value.statusCode == 200)
            }
        }

        @Test func aCancelledFirstRequestHoldsUpNoOther() async throws {
            let service = Server.scripted.secure()
            let tasks = (0..<10).map { _ in service.GET("/ok") }
            tasks[0].cancel()
            for task in tasks.dropFirst() { #expect(try await task.value.statusCode == 200) }
        }

        @Test func aFailedHandshakeFailsEveryRequestThatWaitedForIt() async throws {
            let service = Server.scripted.service(CurlTransport())
            for task in (0..<10).map({ _ in service.GET("/ok") }) { #expect(await failure(of: task)?.kind == .tls) }
        }

        @Test func aSilentConnectionIsLeft() async throws {
            let service = Server.scripted.secure(connections: 1)
            let first = try await service.GET("/ok").connection
            let silent = service.GET("/mute", options: [.IdleTimeout(.milliseconds(200))])
            #expect(await failure(of: silent)?.kind == .timedOut)
            #expect(try await service.GET("/ok").connection != first)
        }

        @Test func healthyRequestsGoOnBesideASilentOne() async throws {
            let service = Server.scripted.secure()
            let first = try await service.GET("/ok").connection
            let stream = try await service.stream(.GET, "/held?head=1&id=\(id)")
            let healthy = service.GET("/held?id=\(id)")
            try await eventually { try await Server.timesSeen(id) == 2 }
            let silent = service.GET("/hang", options: [.IdleTimeout(.milliseconds(200))])
            #expect(await failure(of: silent)?.kind == .timedOut)
            #expect(try await service.GET("/ok").connection != first)
            try await Server.release(id)
            #expect(try await healthy.connection == first)
            #expect(try await stream.data() == Data("\(first)".utf8))
            #expect(try await Server.timesSeen(id) == 2)
        }

        @Test func eventsReconnectOnANewConnection() async throws {
            try await withShortTimeout { limit in
                // The deadline ends an attempt whose every reconnection times out.
                let options: [Request.Option] = [.IdleTimeout(limit), .Timeout(limit * 10)]
                let events = Server.scripted.secure().events("/ticks?every=100", options: options)
                let connections = try await events.prefix(2).reduce(into: Set()) { $0.insert($1.data) }
                #expect(connections.count == 2)
            }
        }

        @Test func streamsMadeOneAfterAnotherReuseAConnection() async throws {
            let service = Server.scripted.secure()
            var numbers: Set<String> = []
            for _ in 0..<10 {
                for try await line in try await service.stream(.GET, "/ok").lines { numbers.insert(line) }
                numbers.insert(try await service.GET("/ok").value.text())
            }
            #expect(numbers.count == 1)
        }

        @Test func openStreamsHoldUpNoRequest() async throws {
            let service = Server.scripted.secure()
            var streams: [ResponseStream] = []
            for _ in 0..<110 { streams.append(try await service.stream(.GET, "/ticks?every=100")) }
            #expect(try await service.GET("/ok").value.statusCode == 200)
            #expect(streams.allSatisfy { $0.response.statusCode == 200 })
        }

        @Test func streamsShareAConnectionToKeepALimitThatWasSet() async throws {
            let service = Server.scripted.secure(connections: 1)
            var streams: [ResponseStream] = []
            for _ in 0..<5 { streams.append(try await service.stream(.GET, "/ticks")) }
            let number = try await service.GET("/ok").value.text()
            for stream in streams { #expect(try await stream.events.first { _ in true }?.data == number) }
        }

        @Test func aCompressedDownloadIsWholeThoughItsDecoderFallsBehind() async throws {
            let service = Server.scripted.secure()
            let first = try await service.GET("/ok").connection
            let bomb = service.GET("/bomb?megabytes=4000", options: [.MaxResponseSize(100 << 20)])
            let whole = service.GET("/bomb?megabytes=50")
            #expect(try await service.GET("/ok").connection == first)
            #expect(await failure(of: bomb)?.kind == .tooLarge)
            #expect(try await whole.value.data == Data(count: 50 << 20))
        }
    }
#endif
