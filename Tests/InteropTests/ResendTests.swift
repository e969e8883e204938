#if os(Linux)
    import Martlet
    import Testing

    /// What the server refused is sent again. What it may have read is not, unless that is harmless.
    @Suite(.bounded, .serialized, .needs(.tls, .scripted, .narrow, .files)) struct ResendTests {
        let id = UUID().uuidString

        @Test(arguments: [8, 64]) func nginxGoesAwayAndNoPostIsLostOrDoubled(inFlight: Int) async throws {
            let service = Server.tls.secure()
            let each = 3200 / inFlight
            let opened = try await withThrowingTaskGroup(of: Int.self) { group in
                for lane in 0..<inFlight {
                    group.addTask {
                        var opened = 0
                        for index in 0..<each {
                            let task = service.POST("/counted?id=\(id)-\(lane)-\(index)", parameters: ["a": 1])
                            if try await task.value.metrics?.reusedConnection == false { opened += 1 }
                        }
                        return opened
                    }
                }
                return try await group.reduce(0, +)
            }
            func logged() throws -> [Substring] {
                let log = try String(contentsOf: Server.file("counted.log"), encoding: .utf8)
                return log.split(separator: "\n").filter { $0.hasPrefix(id) }
            }
            try await eventually { try Set(logged()).count == 3200 }
            #expect(try logged().count == 3200)
            #expect(opened >= 4)
        }

        @Test(
            .needs(.proxy), arguments: [(Request.Method.GET, "/1k.json"), (.GET, "/gzip/1k.json"), (.POST, "/method")])
        func nginxGoesAwayBehindAProxy(method: Request.Method, path: String) async throws {
            let proxy = try #require(URL(string: Server.proxy.address.replacing("//", with: "//ada:lovelace@")))
            let service = Server.tls.service(
                CurlTransport(tls: .init(caFile: Server.file("ca.pem")), route: .proxy(proxy)))
            try await withThrowingTaskGroup { group in
                for _ in 0..<20 {
                    group.addTask {
                        for _ in 0..<150 {
                            let response = try await service.request(method, path).value
                            #expect(response.data.count == (method == .GET ? 1024 : 6))
                        }
                    }
                }
                try await group.waitForAll()
            }
        }

        @Test(arguments: [false, true], [1, 200_000]) func aRefusedPostIsResent(isReused: Bool, size: Int) async throws
        {
            let service = Server.scripted.secure()
            if isReused { _ = try await service.GET("/ok").value }
            _ = try await service.POST("/refuse?times=3&id=\(id)", options: [.Body(Data(count: size))]).value
            #expect(try await Server.timesSeen(id) == 1)
        }

        @Test func aStreamThatANewConnectionRefusesIsResent() async throws {
            _ = try await Server.scripted.secure().POST("/refuse?by=reset&id=\(id)").value
            #expect(try await Server.timesSeen(id) == 1)
        }

        @Test func endlessRefusalIsAnError() async throws {
            let error = await failure(of: Server.scripted.secure().POST("/refuse?times=1000&id=\(id)"))
            #expect(error?.kind == .connection)
            #expect(error?.message.contains("did not act") == true)
        }

        @Test func aBurstThatIsRefusedOutrightGivesUpSoon() async throws {
            let service = Server.scripted.secure()
            let tasks = (0..<20).map { service.POST("/refuse?by=reset&times=6&id=\(id)-\($0)") }
            for task in tasks { #expect(await failure(of: task)?.message.contains("did not act") == true) }
        }

        @Test func aHeadThatNginxFindsTooLargeFailsNoOtherRequest() async throws {
            let service = Server.tls.secure()
            // The file is larger than a stream's window, so the response stays open until it is read.
            let bystander = try await service.stream(.GET, "/numbers.txt")
            let large = service.GET("/1k.json", options: [.Header("X-Large", String(repeating: "~", count: 12_000))])
            #expect(await failure(of: large) != nil)
            #expect(try await bystander.data() == Data(contentsOf: Server.file("www/numbers.txt")))
        }

        static let endings = [
            "read-and-close?", "read-and-reset?", "read-and-go-away?", "read-and-reset-stream?code=0&",
            "read-and-reset-stream?code=2&", "read-and-reset-stream?code=8&",
        ]

        @Test(arguments: endings, [false, true]) func aPostThatWasReadIsNot(ending: String, isReused: Bool) async throws
        {
            let service = Server.scripted.secure()
            if isReused { _ = try await service.GET("/ok").value }
            #expect(await failure(of: service.POST("/\(ending)id=\(id)", parameters: ["a": 1]))?.kind == .connection)
            #expect(try await service.GET("/ok").value.statusCode == 200)
            #expect(try await Server.timesSeen(id) == 1)
        }

        @Test func aRefusalSaysNothingOfAnEarlierStreamOrAnotherConnection() async throws {
            let service = Server.scripted.secure()
            _ = try await service.GET("/ok").value
            let earlier = service.POST("/held?id=\(id)")
            try await eventually { try await Server.timesSeen(id) == 1 }
            let moved = try await service.POST("/refuse?id=\(id)-refused").connection
            for _ in 0..<5 { _ = try await service.GET("/ok").value }
            #expect(await failure(of: service.POST("/read-and-close?id=\(id)-later"))?.kind == .connection)
            try await Server.release(id)
            #expect(try await earlier.connection != moved)
            for suffix in ["", "-refused", "-later"] { #expect(try await Server.timesSeen(id + suffix) == 1) }
        }

        @Test(arguments: endings[..<3]) func getsOutliveAConnectionThatDiesUnderThem(ending: String) async throws {
            let service = Server.scripted.secure()
            let first = try await service.GET("/ok").connection
            let gets = (0..<10).map { _ in service.GET("/second-time?count=10&id=\(id)") }
            try await eventually { try await Server.timesSeen(id) == 10 }
            #expect(await failure(of: service.POST("/\(ending)"))?.kind == .connection)
            #expect(try await !connections(of: gets).contains(first))
        }

        static let cuts = ["close", "reset", "go_away"]

        @Test(arguments: cuts) func aGetThatIsCutShortStartsOver(cut: String) async throws {
            let response = try await Server.scripted.secure().GET("/cut?times=1&by=\(cut)&id=\(id)").value
            #expect(try response.text() == "first half, second half")
            #expect(try await Server.timesSeen(id) == 2)
        }

        @Test(arguments: cuts, [Request.Method.GET, .POST])
        func aGetStartsOverOnceAndAPostNever(cut: String, method: Request.Method) async throws {
            let error = await failure(of: Server.scripted.secure().request(method, "/cut?times=9&by=\(cut)&id=\(id)"))
            #expect(error?.kind == .connection)
            #expect(try await Server.timesSeen(id) == (method == .GET ? 2 : 1))
        }

        @Test(arguments: cuts) func aStreamThatIsCutShortFails(cut: String) async throws {
            let service = Server.scripted.secure()
            let error = await #expect(throws: ServiceError.self) {
                for try await _ in try await service.stream(.GET, "/cut?times=1&by=\(cut)&id=\(id)").lines {}
            }
            #expect(error?.kind == .connection)
            #expect(try await Server.timesSeen(id) == 1)
        }

        @Test(arguments: [(Request.Method.GET, 2), (.GET, 64), (.POST, 1)])
        func aServerThatAllowsFewStreams(method: Request.Method, limit: Int) async throws {
            let service = Server.narrow.secure(connections: limit)
            if method == .POST { _ = try await service.GET("/ok").value }
            let tasks = (0..<60).map { _ in service.request(method, "/ok?delay=0.02&id=\(id)") }
            for task in tasks { #expect(try await task.value.statusCode == 200) }
            if method == .POST { #expect(try await Server.timesSeen(id) == 60) }
        }

        @Test func aGetFallsBackWhenHTTP1IsRequired() async throws {
            let service = Server.scripted.secure(connections: 1)
            let response = try await service.GET("/read-and-reset-stream?code=13").value
            #expect(response.metrics?.protocolName == "HTTP/1.1")
            #expect(try await service.GET("/ok").value.statusCode == 200)
        }
    }
#endif
