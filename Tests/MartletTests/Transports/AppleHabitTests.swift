import Martlet
import MartletTesting
import Testing

/// What matters on Apple's platforms, as far as it can be tried on any.
@Suite(.bounded) struct AppleHabitTests {
    struct Failing: SessionDataTaskDataSource {
        let error: NSError

        func dataTaskWithRequest(
            _ request: URLRequest, completion: @escaping @Sendable (Data?, URLResponse?, (any Error)?) -> Void
        ) -> URLSessionDataTask? {
            completion(nil, nil, error)
            return nil
        }
    }

    @Test(arguments: [
        ("kCFErrorDomainCFNetwork", 310, ServiceError.Kind.connection), ("kCFErrorDomainCFNetwork", 303, .connection),
        ("kCFErrorDomainCFNetwork", -1001, .timedOut), (NSOSStatusErrorDomain, -9806, .tls),
        ("kNWErrorDomainPOSIX", 54, .connection), ("Brewery", 303, nil),
    ])
    func theSystemsErrorsAreTranslated(domain: String, code: Int, kind: ServiceError.Kind?) async {
        var service = WebService(baseURLString: "https://h.test")
        service.dataTaskSource = Failing(error: NSError(domain: domain, code: code))
        let error = await #expect(throws: (any Error).self) { try await service.GET().value }
        #expect(error?.failure == kind)
    }

    @Test func aTransportForPinningIsNotHeldToSixRequests() async throws {
        let server = try TestServer()
        server.on(.GET, "/", reply: .status(200).delayed(by: .seconds(50)))
        var service = WebService(baseURL: server.url)
        service.transport = URLSessionTransport { _ in (.performDefaultHandling, nil) }
        let tasks = (0..<8).map { _ in service.GET() }
        try await eventually { server.requests.count == 8 }
        for task in tasks { task.cancel() }
    }

    @Test func aChallengeHandlerHasItsOwnShareOfTheCache() async throws {
        let server = try TestServer()
        server.on(.GET, "/", reply: .text("mine", headers: ["Cache-Control": "max-age=600"]))
        let cache = ResponseCache()
        let handler: URLSessionTransport.ChallengeHandler = { _ in (.performDefaultHandling, nil) }
        let unnamed = URLSessionTransport(challengeHandler: handler)
        let named = ["ada", "ada", "bob"].map { URLSessionTransport(cacheIdentity: $0, challengeHandler: handler) }
        var hits: [Bool] = []
        for transport in [unnamed, unnamed, URLSessionTransport(challengeHandler: handler)] + named {
            var service = WebService(baseURL: server.url)
            service.transport = transport
            service.cache = cache
            hits.append(try await service.GET().value.source == .cache)
        }
        #expect(hits == [false, true, false, false, true, false])
    }
}
