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
