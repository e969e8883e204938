import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct RecordingTests {
    let scratch = try! Scratch()

    func session(_ service: WebService, secret: String) async throws -> [String] {
        var service = service
        service.options = [.Query(["api_key": secret]), .Header("X-Customer", secret)]
        service.middleware = [.bearer(token: secret)]
        let login = try await service.POST("/login", parameters: ["user": "ada", "password": secret]).value.json()
        let items = try await service.pages("/items", parameters: ["q": "private-words"]).items(Int.self).collected()
        let counts = try await [service.GET("/count").value.text(), service.GET("/count").value.text()]
        return try await ["\(login["expires"])", "\(items)", "\(Array(service.GET("/binary").value.data))"] + counts
    }

    @Test func recordsWithoutSecretsAndReplaysOffline() async throws {
        let server = try TestServer()
        server.on(.POST, "/login") {
            .json(
                ["access_token": "issued-hunter2", "expires": 60, "echo": JSON($0.headers["Authorization"] ?? "")],
                headers: ["Set-Cookie": "sid=hunter2; Path=/"])
        }
        server.on(.GET, "/items", reply: .json([1], headers: ["Link": "</items?page=2&api_key=hunter2-x>; rel=next"]))
        server.on(.GET, "/items?page=2", reply: .json([2]))
        server.on(.GET, "/count", reply: .text("one"), .text("two"))
        server.on(.GET, "/binary", reply: .data(Data([0xFF, 0])))
        var service = WebService(baseURL: server.url)
        service.transport = RecordingTransport(to: scratch["new/r.json"], redacting: ["X-Customer"])
        let live = try await session(service, secret: "hunter2-x")
        server.stop()
        let text = try String(contentsOf: scratch["new/r.json"], encoding: .utf8)
        #expect(!text.contains("hunter2") && !text.contains("private-words") && text.contains("\"version\": 4"))

        service = WebService(baseURLString: "http://127.0.0.1:1")
        service.transport = try ReplayTransport(from: scratch["new/r.json"])
        #expect(try await session(service, secret: "another") == live)
        #expect(live == ["60", "[1, 2]", "[255, 0]", "one", "two"])
        let miss = await expectFailure(.invalidRequest, "The nearest is POST") {
            try await service.POST("/login").value
        }
        #expect(try #require(miss).message.hasSuffix("differs in its query and body"))
    }

    /// A file as version 1 wrote it, which every later Martlet must read. The digest is SHA-256's of "abc".
    @Test func readsVersion1() async throws {
        let text = """
            {"version": 1, "rules": {"openNames": ["page"], "secretNames": []}, "exchanges": [{
              "request": {"method": "GET", "url": "https://h.test/a?page=2&q=REDACTED-ba7816bf", "headers": []},
              "response": {"status": 201, "headers": ["A: b"], "text": "hi"}}]}
            """
        var service = WebService(baseURLString: "https://h.test")
        service.transport = try ReplayTransport(from: scratch.file("r.json", text.data))
        let response = try await service.GET("/a?q=abc&page=2").value
        #expect(response.statusCode == 201 && response.headers == ["A": "b"] && response.data == "hi".data)
    }

    @Test func nestedSecretsGoAndKeptNamesStay() async throws {
        var (stub, service) = stubbed(reply: .json(["token": ["value": "hunter2"], "key": "PROJ-1"]))
        service.transport = RecordingTransport(to: scratch["r"], transport: stub, keeping: ["key"])
        _ = try await service.GET("/?key=A").value
        service.transport = try ReplayTransport(from: scratch["r"])
        #expect(try await service.GET("/?key=A").value.json() == ["token": ["value": "REDACTED"], "key": "PROJ-1"])
        await expectFailure(.invalidRequest, "query") { try await service.GET("/?key=B").value }
    }

    @Test func badFilesAreNamed() async {
        await expectFailure(.file, "absent.json") { try ReplayTransport(from: scratch["absent.json"]) }
        await expectFailure(.decoding, "version 2") {
            try ReplayTransport(from: scratch.file("r", #"{"version":2}"#.data))
        }
    }
}
