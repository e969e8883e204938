#if os(Linux)
    import Martlet
    import TestResolver
    import Testing

    /// How a connection begins, and when it is left.
    @Suite(.bounded, .serialized, .needs(.scripted, .scriptedPlain, .files)) struct ConnectionLifeTests {
        let id = UUID().uuidString

        @Test func aSlowNameHoldsUpNoOther() async {
            await #expect(processExitsWith: .success) {
                let service = Server.scriptedPlain.service(CurlTransport(route: .direct))
                let slow = (0..<30).map { service.GET(Server.scriptedPlain.address(host: "a.slow.test") + "/ok?\($0)") }
                try await eventually { test_resolver_stalled() > 0 }
                for host in ["a.test", "b.test", "c.test"] {
                    let url = Server.scriptedPlain.address(host: host) + "/ok"
                    #expect(try await service.GET(url, options: [.Timeout(.seconds(20))]).value.statusCode == 200)
                }
                #expect(test_resolver_stalled() > 0)
                test_resolver_release()
                for task in slow { #expect(try await task.value.statusCode == 200) }
            }
        }

        @Test(arguments: ["close", "reset"]) func aHangUpInTheHandshakeIsAConnectionError(way: String) async throws {
            let service = try await Server.listen("hang_up=1&by=\(way)")
            #expect(await failure(of: service.GET("/ok"))?.kind == .connection)
        }

        /// Linux's URLSession meets a reset only in a process of its own.
        @Test func soItIsThroughURLSession() async {
            await #expect(processExitsWith: .success) {
                for way in ["close", "reset"] {
                    var service = try await Server.listen("hang_up=1&by=\(way)")
                    service.transport = URLSessionTransport()
                    #expect(await failure(of: service.GET("/ok"))?.kind == .connection)
                }
            }
        }

        @Test(arguments: ["close", "reset"]) func eventsOutliveAHangUpInTheHandshake(way: String) async throws {
            let service = try await Server.listen("hang_up=2&by=\(way)")
            let events = service.events("/last-tick")
            #expect(try await events.prefix(2).reduce(into: Set()) { $0.insert($1.data) }.count == 2)
        }

        @Test(arguments: ["h2", "http/1.1"], ["1.2", "1.3"])
        func laterConnectionsResumeTheSession(alpn: String, version: String) async throws {
            let service = try await Server.listen("alpn=\(alpn)&tls=\(version)")
            for expected in ["full", "resumed", "resumed"] {
                #expect(try await service.GET("/handshake").value.text() == expected)
            }
        }

        @Test(.needs(.tlsHTTP1)) func soDoThoseToNginx() async throws {
            let service = Server.tlsHTTP1.secure()
            for expected in [".", "r", "r"] { #expect(try await service.GET("/resumed").value.text() == expected) }
        }

        @Test func aServerThatAllowsOneStreamGetsMoreConnections() async throws {
            let service = try await Server.listen("streams=1")
            let tasks = (0..<200).map { service.GET("/ok?delay=0.05&number=\($0)") }
            var answers: [Int: Int] = [:]
            for task in tasks { answers[try await task.connection, default: 0] += 1 }
            #expect(answers.count >= 4)
            #expect(answers.values.allSatisfy { $0 < 100 })
        }

        @Test func aConnectionIsReusedWellWithinItsKeepAliveTimeout() async throws {
            let service = Server.scriptedPlain.secure()
            let first = try await service.GET("/keep-alive?timeout=60").connection
            #expect(try await service.POST("/ok").connection == first)
        }
    }
#endif
