#if os(Linux)
    import Martlet
    import Testing

    /// A server that `.ci/web-servers/run.py` starts.
    enum WebServer: String, CaseIterable {
        case nginx, node, caddy, apache, haproxy

        /// HTTP/2 is spoken over TLS, and HTTP/1.1 in the clear.
        enum Version: String, CaseIterable {
            case http2 = "HTTP/2"
            case http1 = "HTTP/1.1"
        }

        func service(_ version: Version) async throws -> WebService {
            let addresses: [String: String] = try await Server.webServers.secure().GET("/" + rawValue).value.decode()
            var service = Server.secure(at: try #require(addresses[version == .http2 ? "tls" : "plain"]))
            service.cache = nil
            service.options.append(.ShareTransfer(false))
            return service
        }

        /// Returns once the reload has taken effect.
        func reload() async throws { _ = try await Server.webServers.secure().POST("/" + rawValue).value }
    }

    /// A file of random bytes that every web server serves, and that the tests also post.
    private struct Sample {
        /// The sizes lie around those of a frame and of the first window.
        static let all = Result { try [0, 1, 1000, 16384, 65535, 65537, 300_000, 1_000_000].map(Sample.init) }

        let data: Data
        let adler32: Int

        init(size: Int) throws {
            data = try Data(contentsOf: Server.file("www/sized/\(size)"))
            var (low, high) = (1, 0)
            for byte in data {
                low = (low + Int(byte)) % 65521
                high = (high + low) % 65521
            }
            adler32 = high << 16 | low
        }
    }

    /// Makes GETs and POSTs in several lanes, checks each response, and keeps count for a check against the log.
    private actor Traffic {
        private static let lanes = 12

        private let service: WebService
        private let version: WebServer.Version
        private let samples: [Sample]
        private let prefix = UUID().uuidString
        private var started = 0
        private var acceptedPosts: [String] = []
        private var isStopped = false
        private(set) var successes = 0
        private(set) var errors: [ServiceError] = []

        init(_ server: WebServer, _ version: WebServer.Version) async throws {
            service = try await server.service(version)
            samples = try Sample.all.get()
            self.version = version
        }

        /// Makes `count` more requests, or fewer if it is stopped. With `cancels`, it cancels a third of them.
        func run(count: Int, cancels: Bool = false) async throws {
            let end = started + count
            isStopped = false
            try await withThrowingTaskGroup { group in
                for _ in 0..<Self.lanes { group.addTask { try await self.runLane(until: end, cancels: cancels) } }
                try await group.waitForAll()
            }
        }

        func stop() { isStopped = true }

        private func runLane(until end: Int, cancels: Bool) async throws {
            while started < end, !isStopped {
                started += 1
                do {
                    try await exchange(number: started, isCancelled: cancels && started % 3 == 0)
                    successes += 1
                } catch let error as ServiceError {
                    errors.append(error)
                }
            }
        }

        private func exchange(number: Int, isCancelled: Bool) async throws {
            let (sample, id, isPost) = (samples[number / 2 % samples.count], "\(prefix)-\(number)", number % 2 == 0)
            let task =
                isPost
                ? service.POST("/post?id=\(id)", options: [.Body(sample.data)])
                : service.GET("/sized/\(sample.data.count)")
            if isCancelled {
                // The delays are scattered over 20 ms, so that the cancels meet every stage of an exchange.
                try await Task.sleep(for: .microseconds(number * 7919 % 20_000))
                task.cancel()
            }
            let response = try await task.value
            #expect(response.metrics?.protocolName == version.rawValue)
            if isPost {
                #expect(try response.text() == "\(id) \(sample.data.count) \(sample.adler32)")
                acceptedPosts.append(id)
            } else {
                #expect(response.data == sample.data, "\(id)")
            }
        }

        /// The backend logs a POST when its head arrives, so the log also has those that failed later.
        func checkLog() throws {
            let log = try String(contentsOf: Server.file("web-servers/posts.log"), encoding: .utf8)
            let ids = log.split(separator: "\n").filter { $0.hasPrefix(prefix) }.map { (String($0), 1) }
            let counts = Dictionary(ids, uniquingKeysWith: +)
            let doubled = counts.filter { $0.value > 1 }
            let lost = acceptedPosts.filter { counts[$0] == nil }
            #expect(doubled.isEmpty)
            #expect(lost.isEmpty)
        }
    }

    /// Five web servers with their defaults. No other suite uses them, since this one reloads them.
    @Suite(.bounded, .serialized, .needs(.webServers, .files)) struct WebServerTests {
        @Test(arguments: WebServer.allCases, WebServer.Version.allCases)
        func everyBodyIsRightAndEveryPostArrivesOnce(server: WebServer, version: WebServer.Version) async throws {
            let traffic = try await Traffic(server, version)
            try await traffic.run(count: 160)
            #expect(await traffic.errors.map(\.description) == [])
            try await traffic.checkLog()
        }

        @Test(arguments: WebServer.allCases, WebServer.Version.allCases)
        func cancelsHarmNoOtherRequest(server: WebServer, version: WebServer.Version) async throws {
            let traffic = try await Traffic(server, version)
            try await traffic.run(count: 192, cancels: true)
            let errors = await traffic.errors.filter { !$0.isCancellation }
            // mod_http2 drops its connection if a reset comes just before it would send that stream's head.
            let excused = errors.filter { server == .apache && $0.message.contains("connection with INTERNAL_ERROR") }
            #expect(errors.count == excused.count, "\(errors)")
            #expect(await traffic.successes >= 128 - excused.count)
            try await traffic.checkLog()
        }

        @Test(arguments: WebServer.allCases, WebServer.Version.allCases)
        func reloadsCorruptNoBodyAndDoubleNoPost(server: WebServer, version: WebServer.Version) async throws {
            let traffic = try await Traffic(server, version)
            async let running: Void = traffic.run(count: 5000, cancels: true)
            for _ in 0..<2 {
                let before = await traffic.successes
                try await eventually { await traffic.successes >= before + 24 }
                try await server.reload()
            }
            await traffic.stop()
            try await running
            try await traffic.run(count: 48)
            let errors = await traffic.errors.filter { !$0.isCancellation }
            #expect(errors.filter { $0.kind != .connection }.map(\.description) == [])
            // A server may close a connection just as a POST goes out, which then has to fail. nginx's GOAWAY always
            // says which requests it took.
            #expect(errors.count <= (server == .nginx && version == .http2 ? 0 : 48), "\(errors)")
            try await traffic.checkLog()
        }

        @Test func uploadsThatNodeRefusesUnreadHarmNoResponse() async throws {
            let service = try await WebServer.node.service(.http2)
            let samples = try Sample.all.get().filter { (1000...65537).contains($0.data.count) }
            try await withThrowingTaskGroup { group in
                for lane in 0..<16 {
                    group.addTask {
                        for round in 0..<40 {
                            let expected = samples[(lane + round) % samples.count].data
                            try #require(try await service.GET("/sized/\(expected.count)").value.data == expected)
                            let body = Data(count: (17 + (lane * 3 + round) % 48) << 10)
                            let id = "\(lane)-\(round)"
                            let error = await failure(of: service.POST("/refuse?id=\(id)", options: [.Body(body)]))
                            try #require(error?.statusCode == 413, "\(error?.description ?? "")")
                            try #require(try error?.response?.text() == "refused \(id)")
                        }
                    }
                }
                try await group.waitForAll()
            }
        }
    }
#endif
