import Martlet
import MartletTesting
import Testing

/// `.retry`, `events`, `webSockets` and `.rateLimit` agree on what is worth waiting for, and for how long.
@Suite(.bounded) struct TransientFailureTests {
    enum Feature: CaseIterable {
        case retry, events, webSockets, rateLimit
    }

    /// The waits of a feature whose first request gets `reply`, and whose next gets a 404.
    func waits(of feature: Feature, after reply: Reply) async -> [Duration] {
        var (stub, service) = stubbed()
        let clock = InstantClock()
        stub.on(.GET, "/", reply: reply, .status(404))
        await expectFailure(.status) {
            switch feature {
            case .retry: _ = try await service.GET(options: [.Middleware(.retry(clock: clock))]).value
            case .events: _ = try await service.events(clock: clock).collected()
            case .webSockets: for try await _ in service.webSockets(clock: clock) {}
            case .rateLimit:
                service.middleware = [.rateLimit(10, per: .seconds(1), clock: clock)]
                _ = try? await service.GET().value
                _ = try await service.GET().value
            }
        }
        return clock.sleeps
    }

    @Test(arguments: Feature.allCases, [403, 408, 429, 500, 502, 503, 504])
    func eachWaitsAsLongAsTheServerAsks(feature: Feature, status: Int) async {
        #expect(await waits(of: feature, after: .status(status, headers: ["Retry-After": "7"])) == [.seconds(7)])
    }

    @Test(arguments: Feature.allCases, [400, 401, 404, 501]) func noneWaitsForALastingFailure(
        feature: Feature, status: Int
    ) async {
        #expect(await waits(of: feature, after: .status(status, headers: ["Retry-After": "7"])).isEmpty)
    }

    /// The server's clock stands at 1,700,000,000 in Unix time.
    static let date = "Tue, 14 Nov 2023 22:13:20 GMT"

    static let halfAMinute: [Request.Headers] = [
        ["Retry-After": "1700000030"], ["Retry-After": "1700000030000"], ["Retry-After": "2023-11-14T22:13:50Z"],
        ["Retry-After": "Tue, 14 Nov 2023 22:13:50 GMT"], ["Retry-After": "30s"],
        ["retry-after-ms": "30000", "Retry-After": "31"], ["x-ms-retry-after-ms": "30000"],
        ["retry-after-ms": "soon", "Retry-After": "30", "RateLimit": "remaining=0, reset=50"],
        ["Retry-After": "30, 30"], ["X-RateLimit-Remaining": "9, 0;w=60", "X-RateLimit-Reset": "1419704, 30"],
        ["X-RateLimit-Reset": "2023-11-14T22:14Z", "Date": "Tue, 14 Nov 2023 22:13:30 GMT"],
        ["RateLimit": #""default";r=0;t=30"#], ["RateLimit": "limit=100, remaining=0, reset=30"],
        ["RateLimit": #""day";r=9;t=9000, "a,b";r=0;t=5"#, "RateLimit": #""minute"; r=0; t=30; pk=:YQ==:"#],
        ["x-ratelimit-reset-requests": "30s"], ["X-RateLimit-Reset": "2023-11-14T23:13:50.000+01:00"],
        ["X-RateLimit-Reset": "Tue, 14 Nov 2023 22:13:50 GMT"],
        ["X-RateLimit-Reset-Ms": "30000", "X-RateLimit-Remaining": "0.0"],
        ["X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1700000045", "X-RateLimit-Reset-After": "30"],
        [
            "x-ratelimit-remaining-requests": "59", "x-ratelimit-reset-requests": "6m0s",
            "x-ratelimit-remaining-tokens": "0", "x-ratelimit-reset-tokens": "0h0m29.5s500ms",
        ],
        [
            "acme-ratelimit-requests-remaining": "0", "acme-ratelimit-requests-reset": "2023-11-14T22:13:50Z",
            "acme-ratelimit-week-reset": "1700500000",
        ],
    ]

    @Test(arguments: Feature.allCases, halfAMinute) func eachReadsEveryWayToSayIt(
        feature: Feature, said: Request.Headers
    ) async {
        var headers = said
        headers["Date"] = said["Date"] ?? Self.date
        #expect(await waits(of: feature, after: .status(429, headers: headers)) == [.seconds(30)])
    }

    @Test(arguments: Feature.allCases) func aSpentQuotaMakesA403Transient(feature: Feature) async {
        var headers: Request.Headers = ["Date": Self.date, "x-ratelimit-reset": "1700000030"]
        #expect(await waits(of: feature, after: .status(403, headers: headers)).isEmpty)
        headers["x-ratelimit-remaining"] = "4"
        #expect(await waits(of: feature, after: .status(403, headers: headers)).isEmpty)
        headers["x-ratelimit-remaining"] = "0"
        #expect(await waits(of: feature, after: .status(403, headers: headers)) == [.seconds(30)])
    }

    @Test(arguments: ["1700000000", "1600000000", "nan", "-5", "1e9", "30 s", "s", "30x", ""])
    func theBackoffIsTheFloor(reset: String) async throws {
        let reply = Reply.status(429, headers: ["Date": Self.date, "X-RateLimit-Reset": reset])
        let wait = try #require(await waits(of: .retry, after: reply).first)
        #expect((Duration.milliseconds(250) ... .milliseconds(500)).contains(wait))
    }

    @Test(arguments: ["3601", String(repeating: "9", count: 400)]) func aFeedDoesNotSitOutALongWait(wait: String) async
    {
        let service = stubbed(reply: .status(503, headers: ["Retry-After": wait])).1
        await expectFailure(.status, "no requests until 20") { try await service.events().collected() }
        await expectFailure(.status, "no requests until 20") { try await service.webSockets().collected() }
    }

    @Test func aFailureThatIsThrownCountsAsOneThatIsReturned() async {
        let response = Response(statusCode: 429, headers: ["Retry-After": "7"], url: URL(fileURLWithPath: "/"))
        #expect(
            await waits(of: .retry, after: .error(ServiceError(.status, "busy", response: response))) == [.seconds(7)])
    }

    @Test func eventsThatGiveUpSayWhy() async {
        let service = stubbed(reply: .status(429, headers: ["Retry-After": "3600"])).1
        let error = await expectFailure(.timedOut, "status 429") {
            try await service.events(options: [.Timeout(.seconds(100))]).collected()
        }
        #expect(error?.statusCode == 429)
    }

    @Test(arguments: [Feature.retry, .events, .webSockets]) func aWaitOfZeroStillBacksOff(feature: Feature) async throws
    {
        let wait = try #require(await waits(of: feature, after: .status(503, headers: ["Retry-After": "0"])).first)
        #expect(wait >= .milliseconds(250))
    }
}
