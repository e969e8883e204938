import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct RoutesTests {
    @Test func anUnmatchedRequestSaysWhatWasExpected() async throws {
        let stub = StubTransport()
        stub.on(.POST, "/brewers", reply: .status(201))
        var service = WebService(baseURLString: "https://h.test")
        service.transport = stub
        await expectFailure(.invalidRequest, "GET /brewers. Expected one of: POST /brewers") {
            try await service.GET("/brewers").value
        }
        let (server, live) = try Wire.session.connect()
        server.on(.GET, "/throws") { _ in throw Oops() }
        let missing = await expectFailure(.status, "404") { try await live.GET("/x").value }
        #expect(try missing?.response?.text().contains("GET /throws") == true)
        await expectFailure(.status, "500") { try await live.GET("/throws").value }
    }

    @Test func sequencesRepeatTheirLastReply() async throws {
        let (stub, service) = stubbed()
        stub.on(.GET, "/", reply: .error(Oops()), .status(503), .model(Brewer(name: "a")))
        await #expect(throws: Oops.self) { try await service.GET().value }
        await expectFailure(.status, "503") { try await service.GET().value }
        for _ in 0..<2 { #expect(try await service.GET().value.decode() == Brewer(name: "a")) }
    }

    @Test func patterns() async throws {
        let (stub, service) = stubbed(reply: .text("other"))
        for pattern in ["/u/*", "/u/é a", "/u/*?page=2", "/files/**"] { stub.on(.GET, pattern, reply: .text(pattern)) }
        let cases = [
            "/u/1": "/u/*", "/u/é a": "/u/é a", "/u/1?a=b&page=2": "/u/*?page=2", "/u/1/2": "other",
            "/files/a/b": "/files/**",
        ]
        for (path, expected) in cases { #expect(try await service.GET(path).value.text() == expected) }
    }

    @Test(arguments: [Request.Method.GET, .HEAD]) func aServerAnnouncesThatItCloses(method: Request.Method) async throws
    {
        let (server, service) = try Wire.session.connect()
        server.on(nil, "/", reply: .text("bye"))
        let response = try await service.request(method, options: [.Header("Connection", "close")]).value
        #expect(response.headers["Connection"] == "close")
        try await eventually { server.openConnectionCount == 0 }
    }

    @Test func aStubImitatesWireFaults() async {
        let (stub, service) = stubbed()
        stub.on(.GET, "/", reply: .text("hello").cut(after: 2), .text("hello").stalled(after: 2), .raw("x"))
        await expectFailure(.connection) { try await service.GET().value }
        await expectFailure(.timedOut) { try await service.GET(options: [.IdleTimeout(.milliseconds(10))]).value }
        await expectFailure(.invalidRequest, "TestServer") { try await service.GET().value }
    }
}
