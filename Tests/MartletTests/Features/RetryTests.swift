import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct RetryTests {
    let clock = InstantClock()

    /// How many requests it takes when the first gets `reply` and the rest succeed.
    func attempts(_ reply: Reply, _ method: Request.Method = .GET, _ options: Request.Option...) async -> Int {
        var (stub, service) = stubbed()
        stub.on(nil, "/", reply: reply, .status(200))
        service.middleware = [.retry(clock: clock)]
        await service.request(method, options: options).finished()
        return stub.requests.count
    }

    @Test func whatIsRetried() async {
        for status in [408, 429, 500, 502, 503, 504] { #expect(await attempts(.status(status)) == 2) }
        for status in [200, 400, 403, 404, 501] { #expect(await attempts(.status(status)) == 1) }
        #expect(await attempts(.text("cut").cut(after: 1), .PUT) == 2)
        #expect(await attempts(.error(ServiceError(.tls, "bad"))) == 1)
        #expect(await attempts(.error(Oops())) == 1)
        #expect(await attempts(.status(503), .POST) == 1)
        #expect(await attempts(.status(503), .POST, .Header("Idempotency-Key", "k")) == 2)
    }

    @Test func backoffIsCappedAndJittered() async {
        var (stub, service) = stubbed(reply: .status(503))
        service.middleware = [.retry(maxAttempts: 200, baseDelay: .seconds(1), maxDelay: .seconds(8), clock: clock)]
        await expectFailure(.status, "503") { try await service.GET().value }
        #expect(stub.requests.count == 200 && Set(clock.sleeps).count > 100)
        for (index, sleep) in clock.sleeps.enumerated() {
            let ceiling = Duration.seconds(1 << min(index, 3))
            #expect((ceiling / 2...ceiling).contains(sleep))
        }
    }

    @Test(arguments: [
        ["Retry-After": "7"], ["Retry-After": "Fri, 01 Mar 2024 10:00:07 GMT"],
        ["Retry-After": "Friday, 01-Mar-24 10:00:07 GMT"],
        ["Retry-After": "Fri Mar  1 10:00:07 2024"], ["RateLimit-Reset": "7"], ["X-Rate-Limit-Reset": "1709287207000"],
        ["X-RateLimit-Reset": "1709287207", "X-RateLimit-Remaining": "0"],
    ])
    func theServerSetsTheWait(fields: [String: String]) async {
        var headers = Request.Headers(fields)
        headers["Date"] = "Fri, 01 Mar 2024 10:00:00 GMT"
        #expect(await attempts(.status(429, headers: headers)) == 2)
        #expect(clock.sleeps == [.seconds(7)])
    }

    @Test func aResetCountsOnlyOnceTheQuotaIsSpent() async {
        #expect(await attempts(.status(403, headers: ["X-RateLimit-Reset": "7", "X-RateLimit-Remaining": "0"])) == 2)
        #expect(await attempts(.status(403, headers: ["X-RateLimit-Reset": "7", "X-RateLimit-Remaining": "9"])) == 1)
        #expect(
            await attempts(.status(500, headers: ["X-RateLimit-Reset": "3000", "X-RateLimit-Remaining": "9"])) == 2)
    }

    @Test(arguments: ["soon", "-5", "nan", "inf", "1e9", ""]) func nonsenseMeansBackoff(value: String) async {
        #expect(await attempts(.status(503, headers: ["Retry-After": value])) == 2)
        #expect(clock.sleeps.allSatisfy { (.milliseconds(250) ... .milliseconds(500)).contains($0) })
    }

    @Test func aWaitPastTheCapOrTheDeadlineReturnsAtOnce() async {
        for value in ["61", String(repeating: "9", count: 400)] {
            #expect(await attempts(.status(429, headers: ["Retry-After": value])) == 1)
        }
        #expect(await attempts(.status(429, headers: ["Retry-After": "50"]), .GET, .Timeout(.seconds(40))) == 1)
        #expect(clock.sleeps.isEmpty)
    }

    @Test func cancelDuringBackoff() async throws {
        var (stub, service) = stubbed(reply: .status(503, headers: ["Retry-After": "50"]))
        let log = Log<String>()
        service.middleware = [.log { log.add($0) }, .retry()]
        let task = service.GET()
        try await eventually { stub.requests.count == 1 }
        task.cancel()
        try await eventually { log.all.count == 2 }
        #expect(stub.requests.count == 1)
    }

    @Test func aPredicateReplacesTheRule() async throws {
        var (stub, service) = stubbed()
        stub.on(.POST, "/", reply: .status(409), .status(503))
        service.middleware = [.retry(clock: clock) { _, outcome in (try? outcome.get().statusCode) == 409 }]
        await expectFailure(.status, "503") { try await service.POST().value }
        #expect(stub.requests.count == 2)
        service.middleware = [.retry(maxAttempts: 0)]
        await expectFailure(.invalidRequest, "maxAttempts") { try await service.GET().value }
    }
}
