#if os(Linux)
    import Martlet
    import Testing

    /// Giving up a large HTTP/2 response, of which megabytes are already on their way, harms no other request.
    @Suite(.bounded, .serialized, .needs(.tls, .files)) struct AbandonTests {
        enum Way: CaseIterable { case leftStream, cancelled, tooLarge }

        func abandon(_ way: Way, on service: WebService) async throws {
            switch way {
            case .leftStream:
                var count = 0
                for try await piece in try await service.stream(.GET, "/large.bin").bytes {
                    count += piece.count
                    if count >= 3 << 20 { break }
                }
            case .cancelled:
                let task = service.GET("/large.bin")
                task.downloadProgress(queue: .global()) { if $0.completed > 3 << 20 { task.cancel() } }
                await task.finished()
            case .tooLarge:
                let task = service.GET("/large.bin", options: [.MaxResponseSize(1 << 20)])
                #expect(await failure(of: task)?.kind == .tooLarge)
            }
        }

        @Test(arguments: Way.allCases) func theNextPostSucceeds(way: Way) async throws {
            let service = Server.tls.secure()
            for _ in 0..<12 {
                try await abandon(way, on: service)
                #expect(try await service.POST("/method", parameters: ["a": 1]).value.text() == "POST 3")
            }
        }

        @Test func aRequestOnTheSameConnectionGoesOn() async throws {
            let service = Server.tls.secure()
            _ = try await service.GET("/1k.json").value
            // The file is larger than a stream's window, so the response stays open until it is read.
            let bystander = try await service.stream(.GET, "/numbers.txt")
            try await withThrowingTaskGroup { group in
                for index in 0..<24 {
                    group.addTask { try await abandon(index < 4 ? .cancelled : .tooLarge, on: service) }
                }
                try await group.waitForAll()
            }
            #expect(try await bystander.data() == Data(contentsOf: Server.file("www/numbers.txt")))
        }
    }
#endif
