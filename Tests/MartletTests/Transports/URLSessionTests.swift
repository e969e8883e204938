import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct URLSessionTests {
    struct Scripted: SessionDataTaskDataSource {
        let script: @Sendable (URLResponse?, @escaping @Sendable (Data?, URLResponse?, (any Error)?) -> Void) -> Void

        func dataTaskWithRequest(
            _ request: URLRequest, completion: @escaping @Sendable (Data?, URLResponse?, (any Error)?) -> Void
        ) -> URLSessionDataTask? {
            script(HTTPURLResponse(url: request.url!, statusCode: 200, httpVersion: nil, headerFields: [:]), completion)
            return nil
        }

        func run() async throws -> String {
            var service = stubbed().1
            service.dataTaskSource = self
            return try await service.GET().value.text()
        }
    }

    @Test func aDataSourceGivesOneOutcomeWhateverItDoes() async throws {
        let twice = Scripted { response, complete in
            complete("first".data, response, nil)
            complete(nil, nil, Oops())
        }
        #expect(try await twice.run() == "first")
        await expectFailure(.invalidRequest, "no task") { try await Scripted { _, _ in }.run() }
        await expectFailure(.connection, "neither") { try await Scripted { $1(nil, nil, nil) }.run() }
        await expectFailure(.timedOut) { try await Scripted { $1(nil, nil, URLError(.timedOut)) }.run() }
        await #expect(throws: Oops.self) { try await Scripted { $1(nil, nil, Oops()) }.run() }
    }

    @Test func aSessionIsADataSource() async throws {
        var (server, service) = try Wire.session.connect()
        server.on(.POST, "/") { .text($0.bodyText) }
        server.on(.GET, "/", reply: .text("hello").stalled(after: 1))
        service.dataTaskSource = URLSession(configuration: .ephemeral)
        #expect(try await service.POST(parameters: ["a": 1]).value.text() == "a=1")
        await expectFailure(.timedOut) { try await service.GET(options: [.IdleTimeout(.milliseconds(100))]).value }
        try await eventually { server.openConnectionCount == 0 }
    }

    @Test func usesTheGivenConfiguration() async throws {
        var (server, service) = try Wire.session.connect()
        server.on(.GET, "/") { .text($0.headers["X-Extra"] ?? "") }
        let configuration = URLSessionConfiguration.ephemeral
        configuration.httpAdditionalHeaders = ["X-Extra": "yes"]
        service.transport = URLSessionTransport(configuration: configuration)
        #expect(try await service.GET().value.text() == "yes")
        await expectFailure(.invalidRequest, "GET") { try await service.GET(options: [.Body(Data([1]))]).value }
    }

    #if os(Linux)
        @Test func aChallengeHandlerIsNeverIgnored() async throws {
            let server = try TestServer()
            var service = WebService(baseURLString: "https://127.0.0.1:\(server.url.port!)")
            service.transport = URLSessionTransport { _ in (.cancelAuthenticationChallenge, nil) }
            await expectFailure(.invalidRequest, "CurlTransport") { try await service.GET().value }
            #expect(server.connectionCount == 0)
        }
    #endif
}
