import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct RateLimitTests {
    @Test func noWindowHoldsMoreThanTheLimit() async throws {
        let clock = InstantClock()
        let start = clock.now
        let times = Log<Duration>()
        var (_, service) = stubbed()
        service.networkMiddleware = [
            .rateLimit(3, per: .seconds(10), clock: clock), .prepare { _ in times.add(clock.now - start) },
        ]
        for pause in [0, 9, 0, 0, 0, 0, 0, 30] {
            try await clock.sleep(for: .seconds(pause))
            _ = try await service.GET().value
        }
        _ = try await service.GET("https://other.test").value
        #expect(times.all == [0, 9, 9, 10, 19, 19, 20, 50, 50].map { .seconds($0) })
    }

    @Test func manyAtOnceTakeTheirWindows() async throws {
        let clock = InstantClock()
        let start = clock.now
        var (_, service) = stubbed()
        service.networkMiddleware = [.rateLimit(10, per: .seconds(1), clock: clock)]
        for task in (0..<95).map({ _ in service.GET() }) { _ = try await task.value }
        #expect(clock.now - start == .seconds(9))
    }

    #if os(Linux)
        /// Here a request starts on its caller's thread, so the order of the calls is that of their arrival.
        @Test func theFirstToComeIsServedFirstAndACancelTakesNoTurn() async throws {
            var (server, service) = try Wire.curl.connect()
            server.on(.GET, "/*", reply: .status(200))
            // A log, or a middleware of the user's, would move each start to another thread.
            service.networkMiddleware = [.rateLimit(1, per: .milliseconds(400))]
            let tasks = (0..<6).map { service.GET("/\($0)") }
            for index in [2, 4] { tasks[index].cancel() }
            for task in tasks { await task.finished() }
            #expect(server.requests.map(\.path).filter { $0 != "/2" && $0 != "/4" } == ["/0", "/1", "/3", "/5"])
        }
    #endif

    @Test func aRetryAfterHoldsTheOthersBack() async throws {
        let clock = InstantClock()
        var (stub, service) = stubbed()
        stub.on(.GET, "/", reply: .status(429, headers: ["Retry-After": "30"]), .status(200))
        service.networkMiddleware = [.rateLimit(100, per: .seconds(1), clock: clock)]
        await expectFailure(.status, "429") { try await service.GET().value }
        _ = try await service.GET("https://other.test").value
        #expect(clock.sleeps == [])
        _ = try await service.GET().value
        #expect(clock.sleeps == [.seconds(30)])
    }

    @Test func pastTheLongestWaitRequestsFailAndSayUntilWhen() async throws {
        let clock = InstantClock()
        var (stub, service) = stubbed()
        let end = Int(Date().timeIntervalSince1970) + 7200
        stub.on(.GET, "/", reply: .text("for ada", status: 429, headers: ["Retry-After": "\(end)"]), .status(200))
        service.middleware = [.retry(clock: clock)]
        service.networkMiddleware = [.rateLimit(100, per: .seconds(1), clock: clock)]
        await expectFailure(.status, "for ada") { try await service.GET().value }

        let error = try #require(await expectFailure(.status, "maxDelay of 60 s") { try await service.GET().value })
        let stamp = try #require(error.message.split(separator: " ").first { $0.hasSuffix("Z,") }).dropLast()
        let until = try #require(ISO8601DateFormatter().date(from: String(stamp)))
        #expect(abs(until.timeIntervalSince1970 - Double(end)) < 300)
        #expect(error.statusCode == 429)
        #expect(error.response?.data == Data())
        #expect(stub.requests.count == 1)
        #expect(clock.sleeps == [])

        try await clock.sleep(for: .seconds(7140))
        #expect(try await service.GET().value.statusCode == 200)
    }

    @Test func thoseThatAreQueuedFailToo() async throws {
        var (stub, service) = stubbed(reply: .status(429, headers: ["Retry-After": "86400"]))
        service.networkMiddleware = [.rateLimit(1, per: .milliseconds(200), maxDelay: .seconds(3600))]
        for task in (0..<1000).map({ _ in service.GET() }) { await expectFailure(.status) { try await task.value } }
        #expect(stub.requests.count < 1000)
    }

    @Test func aWaitEndsWithACancelOrADeadline() async throws {
        var (stub, service) = stubbed()
        service.networkMiddleware = [.rateLimit(1, per: .seconds(1000))]
        _ = try await service.GET().value
        let waiting = service.GET()
        await expectFailure(.timedOut) { try await service.GET(options: [.Timeout(.milliseconds(200))]).value }
        waiting.cancel()
        await expectFailure(.cancelled) { try await waiting.value }
        #expect(stub.requests.count == 1)
        service.networkMiddleware = [.rateLimit(0, per: .seconds(1))]
        await expectFailure(.invalidRequest, "more than zero") { try await service.GET().value }
    }
}
