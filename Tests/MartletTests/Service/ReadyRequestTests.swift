import Martlet
import MartletTesting
import Testing

/// Requests that are made first and sent later.
@Suite(.bounded) struct ReadyRequestTests {
    @Test func aRequestIsResolvedOnceAndSentAnyNumberOfTimes() async throws {
        var (stub, service) = stubbed("https://h.test/v2", reply: .text("hi"))
        service.options = [.Header("A", "default"), .Timeout(.seconds(100))]
        var request = try service.makeRequest(.GET, "/x", parameters: ["a": 1])
        #expect(request.url.absoluteString == "https://h.test/v2/x?a=1")
        #expect(request.deadline == nil)
        #expect(stub.requests.isEmpty)
        request.headers["A"] = nil
        let response = try await service.request(request).value
        _ = try await service.request(#require(response.request)).value
        #expect(try await service.stream(request).data() == "hi".data)
        #expect(stub.requests.map { $0.headers["A"] } == [nil, nil, nil])
        #expect(Set(stub.requests.compactMap(\.deadline)).count == 3)
    }

    @Test func aBodyStreamGoesWholeWithOneRequest() async throws {
        let (stub, service) = stubbed()
        var native = URLRequest(url: URL(string: "https://h.test/x")!)
        native.httpMethod = "POST"
        native.httpBodyStream = InputStream(data: Data(count: 300_000))
        let requests = (0..<5).map { _ in Request(native) }
        var sent = 0
        for task in requests[1...].map({ service.request($0) }) where (try? await task.value) != nil { sent += 1 }
        #expect(sent == 1)
        await expectFailure(.file, "a new one") { try await service.request(requests[0]).value }
        #expect(stub.requests.map(\.bodyText.utf8.count) == [300_000])
        withExtendedLifetime(requests) {}
    }

    @Test func aURLRequestGetsTheServicesDefaults() async throws {
        var (stub, service) = stubbed()
        service.options = [.Header("A", "default"), .Header("B", "default"), .Query(["k": 1]), .MaxResponseSize(7)]
        service.middleware = [.bearer(token: "t")]
        var native = URLRequest(url: URL(string: "https://h.test/x")!, timeoutInterval: 5)
        native.httpMethod = "POST"
        native.httpBodyStream = InputStream(data: "body".data)
        native.setValue("own", forHTTPHeaderField: "A")
        _ = try await service.request(Request(native)).value
        let seen = try #require(stub.requests.last)
        #expect(seen.headers == ["A": "own", "B": "default", "Authorization": "Bearer t"])
        #expect(seen.query == ["k": "1"])
        #expect(seen.bodyText == "body")
        #expect(seen.idleTimeout == .seconds(5))
        #expect(seen.maxResponseSize == 7)
        await expectFailure(.file, "httpBodyStream") { try await service.request(Request(native)).value }
        service.options = [.CompressBody(true)]
        native.httpBody = "body".data
        _ = try await service.request(Request(native)).value
        #expect(stub.requests.last?.headers["Content-Encoding"] == "gzip")
        native.url = nil
        await expectFailure(.invalidRequest, "http") { try await service.request(Request(native)).value }
    }

    @Test func credentialsStayWithTheServiceThatSends() async throws {
        var (stub, service) = stubbed()
        service.options = [.Header("X-Key", "secret")]
        service.middleware = [.bearer(token: "t")]
        _ = try await service.request(WebService(baseURLString: "https://other.test").makeRequest()).value
        _ = try await service.request(Request(url: URL(string: "https://other.test")!)).value
        #expect(stub.requests.map(\.headers.count) == [0, 0])
    }

    @Test func aServiceWithNoBaseTakesWholeURLs() async throws {
        let stub = stubbed().0
        stub.on(.GET, "/first", reply: .status(200, headers: ["Link": "<https://other.test/second>; rel=next"]))
        var service = WebService()
        service.transport = stub
        service.options = [.Header("X-Key", "secret"), .Query(["k": 1])]
        _ = try await service.pages("https://h.test/first").collected()
        #expect(stub.requests.map(\.url.absoluteString) == ["https://h.test/first?k=1", "https://other.test/second"])
        #expect(stub.requests.map { $0.headers["X-Key"] } == ["secret", nil])
        #expect(service.baseURL == nil)
        await expectFailure(.invalidRequest, "no base URL") { try await service.GET("/x").value }
    }

    @Test func aHandMadeRequestKeepsWhatItSetsAndGetsTheRest() async throws {
        var (stub, service) = stubbed()
        service.options = [
            .MaxDownloadSize(1), .MaxMessageSize(2), .MaxResponseSize(3), .FollowRedirects(false), .Authenticate(false),
            .IdleTimeout(.seconds(4)),
        ]
        let url = URL(string: "https://h.test")!
        for request in [Request(url: url), Request(URLRequest(url: url))] {
            let seen = try #require(try await service.request(request).value.request)
            #expect([seen.maxDownloadSize, seen.maxMessageSize, seen.maxResponseSize] == [1, 2, 3])
            #expect(!seen.followsRedirects)
            #expect(seen.idleTimeout == .seconds(4))
        }
        var request = Request(url: url)
        (request.followsRedirects, request.authenticates, request.idleTimeout) = (true, true, .seconds(60))
        stub.on(.GET, "/", reply: .redirect(to: "/there"))
        let seen = try #require(try await service.request(request).value.request)
        #expect(seen.path == "/there")
        #expect(seen.authenticates)
        #expect(seen.idleTimeout == .seconds(60))
    }

    @Test(arguments: [false, true]) func aURLRequestMayRefuseCookies(usesSession: Bool) async throws {
        var (server, service) = try Wire.session.connect()
        server.on(.GET, "/*") {
            .text($0.headers["Cookie"] ?? "none", headers: ["Set-Cookie": "a=\($0.path.dropFirst())"])
        }
        if usesSession {
            service.dataTaskSource = URLSession(configuration: .ephemeral)
        } else {
            service.cookies = CookieJar()
        }
        _ = try await service.GET("/1").value
        var native = URLRequest(url: server.url.appendingPathComponent("2"))
        native.httpShouldHandleCookies = false
        if usesSession, Wire.session.isLimited {
            await expectFailure(.invalidRequest, "adds cookies") { try await service.request(Request(native)).value }
        } else {
            #expect(try await service.request(Request(native)).value.text() == "none")
        }
        // Whether a session stores them is its own affair.
        if !usesSession { #expect(try await service.GET("/3").value.text() == "a=1") }
    }
}
