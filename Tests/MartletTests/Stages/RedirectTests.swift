import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct RedirectTests {
    @Test(arguments: [
        ("c?x=1%202", "/a/c?x=1%202"), ("../c", "/c"), ("../../../c/./d/..", "/c/"), ("?y", "/a/b?y"),
        ("/é d", "/%C3%A9%20d"),
        ("//h.test/z", "/z"), ("https://u:p@h.test/z#f", "/z#f"), (".", "/a/"),
    ])
    func resolves(location: String, expected: String) async throws {
        let (stub, service) = stubbed()
        stub.on(.GET, "/a/b?q=1", reply: .redirect(to: location))
        #expect(try await service.GET("/a/b?q=1").value.url.absoluteString == "https://h.test" + expected)
        #expect(stub.requests.last?.headers.isEmpty == true)
    }

    @Test(arguments: Wire.allCases) func methodsAndBodies(wire: Wire) async throws {
        let (server, service) = try wire.connect()
        server.on(nil, "/to", reply: .status(200))
        let cases = [
            (302, "POST", "GET"), (303, "PUT", "GET"), (301, "PUT", "PUT"), (302, "PROPFIND", "PROPFIND"),
            (302, "REPORT", "REPORT"),
            (307, "POST", "POST"),
            (308, "PATCH", "PATCH"), (303, "HEAD", "HEAD"),
        ]
        for (status, method, expected) in cases {
            server.on(nil, "/from", reply: .redirect(to: "to", status: status))
            _ = try await service.request(
                .init(method), "/from", parameters: ["a": 1], options: [.Header("X-Key", "k")]
            ).value
            let last = try #require(server.requests.last)
            let hasBody = expected != "GET" && expected != "HEAD"
            #expect(last.path == "/to" && last.method.rawValue == expected && last.headers["X-Key"] == "k")
            #expect(last.bodyText == (hasBody ? "a=1" : "") && (last.headers["Content-Type"] != nil) == hasBody)
        }
    }

    @Test(arguments: ["http://other.test/to", "http://h.test:81/to", "https://h.test:444/to"])
    func credentialsStayBehind(location: String) async throws {
        let (stub, service) = stubbed("http://h.test")
        stub.on(nil, "/from", reply: .redirect(to: location, status: 307))
        let names = ["Authorization", "Cookie", "X-Anything", "Accept", "Range"]
        _ = try await service.POST("/from", parameters: ["a": 1], options: names.map { .Header($0, "v") }).value
        #expect(stub.requests.last?.headers.map(\.name) == ["Accept", "Range", "Content-Type"])
    }

    @Test(arguments: [("http://h.test/", "https to http"), ("file:///etc/passwd", "file"), ("https://", "no host")])
    func unsafeTargetsAreRefused(location: String, cause: String) async {
        let (stub, service) = stubbed(reply: .redirect(to: location))
        await expectFailure(.status, cause) { try await service.GET().value }
        #expect(stub.requests.count == 1)
    }

    @Test func limitAndOptOut() async throws {
        let (stub, service) = stubbed(reply: .redirect(to: "/again"))
        await expectFailure(.tooManyRedirects, "20") { try await service.GET().value }
        #expect(stub.requests.count == 21)
        #expect(try await service.GET(options: [.FollowRedirects(false)]).value.statusCode == 302)
    }

    @Test(arguments: [(302, "DELETE"), (302, "PUT"), (302, "PATCH"), (302, "MOVE"), (301, "POST")])
    func anAmbiguousRedirectOfAWriteIsAnError(status: Int, method: String) async {
        let (stub, service) = stubbed(reply: .redirect(to: "/parent?key=sesame", status: status))
        let error = await expectFailure(.status, "https://h.test/parent?key=REDACTED") {
            try await service.request(.init(method), "/parent/child").value
        }
        #expect(error?.statusCode == status)
        #expect(stub.requests.count == 1)
    }

    @Test(arguments: [302, 303, 307], [false, true]) func onlyTheRefusedHopIsResent(status: Int, isRebuilt: Bool)
        async throws
    {
        var (stub, service) = stubbed()
        stub.on(.POST, "/orders", reply: .redirect(to: "/orders/1", status: status))
        stub.on(nil, "/orders/1") { .status($0.headers["Authorization"] == "Bearer B" ? 200 : 401) }
        service.middleware = [
            .retry(), .bearer(token: "A") { _ in "B" }, .process { if isRebuilt { $0 = $0.rebuilt } },
        ]
        #expect(try await service.POST("/orders", parameters: ["a": 1]).value.url.path == "/orders/1")
        #expect(stub.requests.map(\.path) == ["/orders", "/orders/1", "/orders/1"])
        #expect(stub.requests[2].method == (status == 307 ? .POST : .GET))
        #expect(stub.requests[2].bodyText == (status == 307 ? "a=1" : ""))
    }

    @Test(arguments: [Request.Method.POST, .DELETE]) func aRetryRepeatsNoRedirectedWriteAndLeaksNothing(
        method: Request.Method
    ) async throws {
        var (stub, service) = stubbed()
        stub.on(nil, "/orders", reply: .redirect(to: "https://cdn.test/receipt", status: 303))
        stub.on(.GET, "/receipt", reply: .status(503), .status(200), .status(503), .status(200))
        service.middleware = [
            .retry(clock: InstantClock()) { _, outcome in (try? outcome.get())?.statusCode == 503 },
            .prepare { $0.headers["X-Key"] = "k" },
        ]
        _ = try await service.request(method, "/orders").value
        #expect(stub.requests.map(\.path) == ["/orders", "/receipt", "/receipt"])
        #expect(stub.requests.map { $0.headers["X-Key"] } == ["k", nil, nil])
        _ = try await service.GET("/orders").value
        #expect(stub.requests.dropFirst(3).map(\.path) == ["/orders", "/receipt", "/orders", "/receipt"])
    }

    @Test func aProxysCredentialsGoOnlyWhereAProxyCanReadThem() async throws {
        var (stub, service) = stubbed("http://h.test")
        let seen = Log<String?>()
        stub.on(.GET, "/", reply: .redirect(to: "https://h.test/secure"))
        service.transport = Wrapper(inner: stub)
        service.options = [.Header("Proxy-Authorization", "Basic c2VzYW1l")]
        service.networkMiddleware = [.process { seen.add($0.request?.headers["Proxy-Authorization"]) }]
        _ = try await service.GET().value
        _ = try await service.GET("https://h.test/secure").value
        _ = try? await service.webSocket("/socket")
        #expect(seen.all == ["Basic c2VzYW1l", nil, nil, nil])
    }
}
