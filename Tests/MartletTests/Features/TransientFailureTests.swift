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
