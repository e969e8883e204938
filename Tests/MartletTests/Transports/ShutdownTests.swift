#if os(Linux)
    import Martlet
    import MartletTesting
    import Testing

    @Suite(.bounded) struct ShutdownTests {
        let server: TestServer
        let transport = CurlTransport(maxConnectionsPerHost: 2)
        let gate = Gate()
        var service: WebService

        init() throws {
            server = try TestServer()
            service = WebService(baseURL: server.url)
            service.transport = transport
            server.on(.GET, "/now", reply: .text("now"))
            server.on(.GET, "/watch", reply: .chunks(["a"]).stalled(after: 1))
            server.on(nil, "/held") { [gate] _ in
                try await gate.wait()
                return .text("held")
            }
        }

        var counts: [Int] { [transport.statistics].flatMap { [$0.open, $0.idle, $0.queued] } }

        /// Begins a shutdown, and returns once it refuses requests.
        func beginShutdown(grace: Duration) async throws -> Task<Void, Never> {
            let shutdown = Task { [transport] in await transport.shutdown(grace: grace) }
            while true {
                do { _ = try await service.GET("http://127.0.0.1:1").value } catch {
                    if error.failure == .invalidRequest { return shutdown }
                }
            }
        }

        @Test func statisticsFollowTheRequests() async throws {
            #expect(counts == [0, 0, 0])
            _ = try await service.GET("/now").value
            #expect(counts == [1, 1, 0])
            let tasks = (0..<5).map { _ in service.GET("/held") }
            try await eventually { counts == [2, 0, 3] }
            gate.open()
            var queued: [Bool] = []
            for task in tasks { queued.append(try await task.value.metrics?.queued ?? .zero > .zero) }
            #expect(queued == [false, false, true, true, true])
            #expect(counts == [2, 2, 0])
            await transport.shutdown(grace: .seconds(600))
            #expect(counts == [0, 0, 0])
        }

        @Test func runningAndQueuedRequestsEndAndNewOnesAreRefused() async throws {
            let tasks = (0..<4).map { _ in service.POST("/held") }
            let shutdown = try await beginShutdown(grace: .seconds(600))
            let refusal = await expectFailure(.invalidRequest, "shut down") { try await service.GET("/now").value }
            #expect(refusal?.isUnsent == true)
            gate.open()
            await shutdown.value
            #expect(counts == [0, 0, 0])
            for task in tasks { #expect(try await task.value.text() == "held") }
        }

        @Test func whatOutlastsTheGraceIsCancelled() async throws {
            let closeCodes = Log<Int?>()
            server.on(
                .GET, "/socket",
                reply: .webSocket { socket in
                    for try await _ in socket.messages {}
                    closeCodes.add(socket.closeCode)
                })
            let socket = try await service.webSocket("/socket")
            let stream = try await service.stream(.GET, "/watch", options: [.IdleTimeout(nil)])
            let tasks = (0..<3).map { _ in service.POST("/held") }
            try await eventually { counts == [4, 0, 1] && server.requests.count == 4 }
            let patient = try await beginShutdown(grace: .seconds(600))
            await transport.shutdown(grace: .milliseconds(20))
            await patient.value
            #expect(counts == [0, 0, 0])
            var unsent: [Bool?] = []
            for task in tasks {
                unsent.append(await expectFailure(.cancelled, "shut down") { try await task.value }?.isUnsent)
            }
            #expect(unsent == [false, false, true])
            await expectFailure(.cancelled, "shut down") { try await stream.data() }
            for try await _ in socket.messages {}
            #expect(socket.closeCode == 1001)
            try await eventually { closeCodes.all == [1001] }
            gate.open()
        }

        @Test func aRedirectIsNotFollowedAndIsNotCalledUnsent() async throws {
            server.on(.POST, "/moved") { [gate] _ in
                try await gate.wait()
                return .redirect(to: "/now", status: 303)
            }
            let task = service.POST("/moved")
            let shutdown = try await beginShutdown(grace: .seconds(600))
            gate.open()
            #expect(await expectFailure(.cancelled, "shut down") { try await task.value }?.isUnsent == false)
            await shutdown.value
        }

        @Test func anUnusedTransportShutsDownAtOnce() async {
            await transport.shutdown(grace: .seconds(Int64.max))
            await transport.shutdown(grace: .seconds(-1))
            await expectFailure(.invalidRequest, "shut down") { try await service.GET("/now").value }
        }

        @Test func everyDescriptorIsClosedOnReturn() async {
            await #expect(processExitsWith: .success) {
                func sockets() throws -> Int {
                    try FileManager.default.contentsOfDirectory(atPath: "/proc/self/fd").count {
                        (try? FileManager.default.destinationOfSymbolicLink(atPath: "/proc/self/fd/" + $0))?.hasPrefix(
                            "socket") == true
                    }
                }
                let holder = try TestServer()
                let port = holder.url.port!
                let ports = [SilentPort("127.0.0.2", port), SilentPort("127.0.0.3", port, isFull: false)]
                let (before, transport) = (try sockets(), CurlTransport())
                var service = WebService()
                service.transport = transport
                for host in ["127.0.0.2", "127.0.0.3"] { service.GET("http://\(host):\(port)").responseError { _ in } }
                try await eventually { transport.statistics.open == 1 }
                await transport.shutdown(grace: .zero)
                #expect(try sockets() == before)
                withExtendedLifetime((holder, ports)) {}
            }
        }
    }
#endif
