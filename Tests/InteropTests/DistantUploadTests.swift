#if os(Linux)
    import Martlet
    import Testing

    /// Uploads over HTTP/2 at a round trip of 50 ms, where a connection's window of 64 KiB bounds them all.
    @Suite(.bounded, .serialized, .needs(.distant, .files)) struct DistantUploadTests {
        func upload(size: Int, on service: WebService) -> ServiceTask {
            service.POST("/ok", options: [.Body(Data(count: size)), .IdleTimeout(.seconds(3))])
        }

        @Test func largeUploadsSpreadOverConnectionsAndASmallOnePassesThem() async throws {
            let service = Server.distant.secure()
            _ = try await service.GET("/ok").value
            let large = (0..<16).map { _ in upload(size: 1 << 20, on: service) }
            let tasks = large + [upload(size: 1000, on: service)]
            let order = await withTaskGroup { group in
                for (index, task) in tasks.enumerated() {
                    group.addTask {
                        await task.finished()
                        return index
                    }
                }
                return await group.reduce(into: []) { $0.append($1) }
            }
            #expect(try await connections(of: tasks).count >= 8)
            #expect(order.prefix(8).contains(large.count))
        }

        /// Together they need 80 round trips or more, which is longer than the idle timeout.
        @Test func waitingBehindASiblingIsNoSilence() async throws {
            let service = Server.distant.secure(connections: 1)
            let tasks = (0..<16).map { _ in upload(size: 320 << 10, on: service) }
            #expect(try await connections(of: tasks).count == 1)
        }
    }
#endif
