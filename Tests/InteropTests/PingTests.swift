#if os(Linux)
    import Martlet
    import Testing

    /// An HTTP/2 connection that is quiet under a request is pinged after a quarter of the idle timeout.
    @Suite(.bounded, .needs(.scripted, .files)) struct PingTests {
        let id = UUID().uuidString
        let service = Server.scripted.secure()

        @Test func aGetMovesFromAConnectionThatDoesNotAnswer() async throws {
            try await withShortTimeout { limit in
                let id = UUID().uuidString
                let first = try await service.GET("/ok").connection
                let second = try await service.GET("/mute-once?id=\(id)", options: [.IdleTimeout(limit)]).connection
                #expect(second != first)
                #expect(try await Server.timesSeen(id) == 2)
            }
        }

        @Test func aPostWaitsOutItsTimeoutAndIsNotResent() async throws {
            _ = try await service.GET("/ok").value
            let task = service.POST("/mute-once?id=\(id)", options: [.IdleTimeout(.milliseconds(200))])
            #expect(await failure(of: task)?.kind == .timedOut)
            // A busy server may read the request together with its reset, and then never counts it.
            #expect(try await Server.timesSeen(id) <= 1)
        }
    }
#endif
