#if os(Linux)
    import Martlet
    import Testing

    /// An HTTP/2 connection that is quiet under a request is pinged after a quarter of the idle timeout.
    @Suite(.bounded, .needs(.scripted, .files)) struct PingTests {
        let id = UUID().uuidString
        let service = Server.scripted.secure()

        @Test func aConnectionThatAnswersIsKept() async throws {
            let first = try await service.GET("/ok").connection
            #expect(try await service.GET("/after-ping", options: [.IdleTimeout(.seconds(10))]).connection == first)
            #expect(try await service.GET("/ok").connection == first)
        }

        @Test func aGetMovesFromAConnectionThatDoesNotAnswer() async throws {
            let first = try await service.GET("/ok").connection
            let task = service.GET("/mute-once?id=\(id)", options: [.IdleTimeout(.seconds(8))])
            #expect(try await task.connection != first)
            #expect(try await Server.timesSeen(id) == 2)
        }

        @Test func aPostWaitsOutItsTimeoutAndIsNotResent() async throws {
            _ = try await service.GET("/ok").value
            let task = service.POST("/mute-once?id=\(id)", options: [.IdleTimeout(.seconds(3))])
            #expect(await failure(of: task)?.kind == .timedOut)
            try await eventually { try await Server.timesSeen(id) > 0 }
            #expect(try await Server.timesSeen(id) == 1)
        }
    }
#endif
