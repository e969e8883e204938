#if os(Linux)
    import Martlet
    import Testing

    /// Uploads over HTTP/2 at a round trip of 50 ms, where a connection's window of 64 KiB bounds them all.
    @Suite(.bounded, .serialized, .needs(.distant, .files)) struct DistantUploadTests {
        let id = UUID().uuidString

        @Test func largeUploadsSpreadOverConnectionsAndASmallOneJoinsNone() async throws {
            let service = Server.distant.secure()
            let large = (0..<16).map { _ in service.POST("/held?id=\(id)", options: [.Body(Data(count: 100 << 10))]) }
            try await eventually { try await Server.timesSeen(id) == large.count }
            let small = try await service.POST("/ok", options: [.Body(Data(count: 1000))]).connection
            try await Server.release(id)
            let numbers = try await connections(of: large)
            #expect(numbers.count == large.count)
            #expect(!numbers.contains(small))
        }

        @Test func uploadsTakeTurnsAtOneConnectionsWindow() async throws {
            let service = Server.distant.secure(connections: 1)
            let tasks = (0..<4).map { _ in service.POST("/ok", options: [.Body(Data(count: 70 << 10))]) }
            #expect(try await connections(of: tasks).count == 1)
        }
    }
#endif
