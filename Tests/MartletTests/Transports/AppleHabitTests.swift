import Martlet
import MartletTesting
import Testing

/// What matters on Apple's platforms, as far as it can be tried on any.
@Suite(.bounded) struct AppleHabitTests {
    struct Failing: SessionDataTaskDataSource {
        let error: NSError
        let requests = Log<URLRequest>()

        func dataTaskWithRequest(
            _ request: URLRequest, completion: @escaping @Sendable (Data?, URLResponse?, (any Error)?) -> Void
        ) -> URLSessionDataTask? {
            requests.add(request)
            completion(nil, nil, error)
            return nil
        }
    }

    @Test(arguments: [
        ("kCFErrorDomainCFNetwork", 310, ServiceError.Kind.connection), ("kCFErrorDomainCFNetwork", 303, .connection),
        ("kCFErrorDomainCFNetwork", -1001, .timedOut), (NSOSStatusErrorDomain, -9806, .connection),
        (NSOSStatusErrorDomain, -9807, .tls), (NSURLErrorDomain, -1200, .tls), (NSURLErrorDomain, -1202, .tls),
        ("kNWErrorDomainPOSIX", 54, .connection), ("Brewery", 303, nil),
    ])
    func theSystemsErrorsAreTranslated(domain: String, code: Int, kind: ServiceError.Kind?) async {
        var service = WebService(baseURLString: "https://h.test")
        service.dataTaskSource = Failing(error: NSError(domain: domain, code: code))
        let error = await #expect(throws: (any Error).self) { try await service.GET().value }
        #expect(error?.failure == kind)
    }

    /// How a request with `.retry` ends, and how often it was sent.
    private func retried(after error: NSError) async -> (kind: ServiceError.Kind?, count: Int) {
        var service = WebService(baseURLString: "https://h.test")
        let source = Failing(error: error)
        service.dataTaskSource = source
        service.middleware = [.retry(clock: InstantClock())]
        let failure = await #expect(throws: ServiceError.self) { try await service.GET().value }
        return (failure?.kind, source.requests.all.count)
    }

    private func handshakeFailure(_ info: [String: Any]) -> NSError {
        let text = "An SSL error has occurred and a secure connection to the server cannot be made."
        return NSError(
            domain: NSURLErrorDomain, code: -1200, userInfo: info.merging([NSLocalizedDescriptionKey: text]) { $1 })
    }

    @Test(arguments: [-9805, -9806, -9816, -9802, -9824, -9836]) func onlyACutHandshakeIsTriedAgain(status: Int) async {
        let stream: [String: Any] = ["_kCFStreamErrorDomainKey": 3, "_kCFStreamErrorCodeKey": NSNumber(value: status)]
        let inner = NSError(domain: "kCFErrorDomainCFNetwork", code: -1200, userInfo: stream)
        for info in [stream, [NSUnderlyingErrorKey: inner]] {
            let wasCut = [-9805, -9806, -9816].contains(status)
            #expect(await retried(after: handshakeFailure(info)) == (wasCut ? (.connection, 3) : (.tls, 1)))
        }
    }

    @Test func eventsOutliveACutHandshake() async throws {
        let (cut, calls) = (handshakeFailure(["_kCFStreamErrorCodeKey": -9816]), Log<Int>())
        var service = WebService(baseURLString: "https://h.test")
        let head = HTTPURLResponse(
            Response(headers: ["Content-Type": "text/event-stream"], url: try #require(service.baseURL)))
        service.dataTaskSource = URLSessionTests.Scripted { _, complete in
            calls.add(0)
            let count = calls.all.count
            if count == 2 { complete(nil, nil, cut) } else { complete("data: \(count)\n\n".data, head, nil) }
        }
        let events = service.events(clock: InstantClock()).prefix(2)
        #expect(try await events.reduce(into: []) { $0.append($1.data) } == ["1", "3"])
    }

    @Test(arguments: [
        (-1015, ServiceError.Kind.decoding), (-1016, .decoding), (-1007, .tooManyRedirects), (-1022, .invalidRequest),
    ])
    func whatWouldFailAgainIsSentOnce(code: Int, kind: ServiceError.Kind) async {
        #expect(await retried(after: NSError(domain: NSURLErrorDomain, code: code)) == (kind, 1))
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
