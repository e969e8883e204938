import Martlet
import MartletTesting
import Testing

/// The conversions to and from Foundation's types, and the networks that a request may use.
@Suite(.bounded) struct FoundationTypeTests {
    let url = URL(string: "https://h.test/x")!

    /// What a session is given for a call.
    private func native(defaults: [Request.Option] = [], _ call: (WebService) -> ServiceTask) async throws -> URLRequest
    {
        let source = AppleHabitTests.Failing(error: NSError(domain: "Brewery", code: 1))
        var service = WebService(baseURL: url)
        service.options = defaults
        service.dataTaskSource = source
        _ = try? await call(service).value
        return try #require(source.requests.all.last)
    }

    @Test func aURLRequestKeepsItsNetworksAndSettings() async throws {
        var original = URLRequest(url: url)
        original.allowsCellularAccess = false
        original.networkServiceType = .video
        original.mainDocumentURL = url
        let seen = try await native { $0.request(Request(original)) }
        #expect(!seen.allowsCellularAccess)
        #expect(seen.networkServiceType == .video)
        #expect(seen.mainDocumentURL == url)
        var request = Request(original)
        #expect(request.avoidedNetworks == .cellular)
        let both = try await sent(defaults: [.AvoidNetworks(.constrained)]) { $0.request(request) }
        #expect(both.avoidedNetworks == [.cellular, .constrained])
        request.avoidedNetworks = []
        #expect(URLRequest(request).allowsCellularAccess)
    }

    @Test func theyOutlastARedirectAndItsHeadersDoNot() async throws {
        let (stub, service) = stubbed()
        stub.on(.POST, "/x", reply: .redirect(to: "https://other.test/y", status: 303))
        var original = URLRequest(url: url)
        (original.httpMethod, original.httpBody, original.allowsCellularAccess) = ("POST", "a".data, false)
        original.setValue("sesame", forHTTPHeaderField: "X-Key")
        _ = try await service.request(Request(original)).value
        let hop = URLRequest(try #require(stub.requests.last))
        #expect(hop.url?.absoluteString == "https://other.test/y")
        #expect(hop.httpMethod == "GET")
        #expect(hop.httpBody == nil)
        #expect(hop.allHTTPHeaderFields ?? [:] == [:])
        #expect(!hop.allowsCellularAccess)
    }

    @Test func avoidNetworksIsAnOptionLikeAnyOther() async throws {
        let all: [Request.Option] = [.AvoidNetworks([.cellular, .expensive, .constrained])]
        #expect(try await native { $0.GET() }.allowsCellularAccess)
        #expect(try await !native(defaults: all) { $0.request(Request(URLRequest(url: url))) }.allowsCellularAccess)
        #expect(try await native(defaults: all) { $0.GET(options: [.AvoidNetworks([])]) }.allowsCellularAccess)
        let seen = try await native { $0.GET(options: all) }
        #expect(!seen.allowsCellularAccess)
        #if !os(Linux)
            #expect(Request(seen).avoidedNetworks == [.cellular, .expensive, .constrained])
        #endif
        #expect(try await sent { $0.GET(options: all) }.related(url: url).avoidedNetworks.contains(.constrained))
    }

    @Test(arguments: Wire.allCases) func theLoopbackIsNoneOfThem(wire: Wire) async throws {
        let (server, service) = try wire.connect()
        server.on(.GET, "/", reply: .text("here"))
        let task = service.GET(options: [.AvoidNetworks([.cellular, .expensive, .constrained])])
        #expect(try await task.value.text() == "here")
    }

    @Test func requestsForOtherNetworksShareNoTransfer() async throws {
        var (stub, service) = stubbed()
        let gate = Gate()
        stub.on(.GET, "/") { _ in
            try await gate.wait()
            return .status(200)
        }
        service.options = [.ShareTransfer(true)]
        let tasks = [service.GET(), service.GET(options: [.AvoidNetworks(.cellular)])]
        try await eventually { stub.requests.count == 2 }
        gate.open()
        for task in tasks { _ = try await task.value }
    }

    @Test func aRequestSurvivesTheRoundTrip() throws {
        let options: [Request.Option] = [
            .BodyText("hé"), .Header("X-A", "1"), .IdleTimeout(.seconds(5)), .CachePolicy(.returnCacheDataElseLoad),
        ]
        let native = URLRequest(try WebService(baseURL: url).makeRequest(.PUT, options: options))
        #expect(native.httpBody == "hé".data)
        let back = Request(native)
        #expect(back.method == .PUT)
        #expect(back.url == url)
        #expect(back.headers == ["Content-Type": Request.ContentType.text, "X-A": "1"])
        #expect(back.idleTimeout == .seconds(5))
        #expect(back.cachePolicy == .returnCacheDataElseLoad)
        #expect(
            URLRequest(try WebService().makeRequest(.GET, "http://[::1]:8/a")).url?.absoluteString == "http://[::1]:8/a"
        )
    }

    @Test func aSessionSendsEachBodyWholeOrFails() async throws {
        let (server, service) = try Wire.session.connect()
        server.on(.PUT, "/") { .text($0.bodyText) }
        let scratch = try Scratch()
        let file = try scratch.file("cask", "0123456789".data)
        let session = URLSession(configuration: .ephemeral)
        defer { session.finishTasksAndInvalidate() }
        func echo(_ request: Request) async throws -> String {
            let (data, response) = try await session.data(for: URLRequest(request))
            return try Response(#require(response as? HTTPURLResponse), data: data).text()
        }
        let whole = try service.makeRequest(.PUT, options: [.BodyFile(file)])
        #expect(URLRequest(whole).httpBody == nil)
        #expect(try await echo(whole) == "0123456789")
        let part = try service.makeRequest(.PUT, options: [.BodyFile(file, range: 2..<5)])
        #expect(try await echo(part) == "234")
        let stream = try service.makeRequest(.PUT, options: [.BodyStream(pieces("a", "b"))])
        try FileManager.default.removeItem(at: file)
        for unreadable in [stream, part, whole] {
            await #expect(throws: (any Error).self) { try await echo(unreadable) }
        }
        #expect(try await echo(stream.withWholeBody()) == "ab")
        #expect(server.requests.count == 3)
        #expect(
            server.requests.allSatisfy { $0.headers["Content-Length"] == nil || $0.headers["Transfer-Encoding"] == nil }
        )
    }

    @Test func aHeadAtTheLimitIsConvertedWhole() {
        var headers = Request.Headers()
        for index in 0..<20_000 { headers.add("x-\(index)", "a") }
        headers.add("X-7", "b")
        let native = HTTPURLResponse(Response(headers: headers, url: url))
        #expect(native.allHeaderFields.count == 20_000)
        #expect(native.value(forHTTPHeaderField: "x-7") == "a, b")
    }

    @Test func aResponseSurvivesTheRoundTrip() throws {
        let cookies = ["a=1; Expires=Wed, 21 Oct 2099 07:28:00 GMT", "b=2"]
        let headers: Request.Headers = [
            "Content-Type": "application/json", "Set-Cookie": cookies[0], "set-cookie": cookies[1], "X-Name": "hé",
        ]
        let native = HTTPURLResponse(Response(statusCode: 201, headers: headers, url: url))
        #expect(native.statusCode == 201)
        #expect(native.mimeType == "application/json")
        let back = Response(native, data: #"{"name":"Heron"}"#.data)
        #expect(back.statusCode == 201)
        #expect(back.url == url)
        #expect(back.headers.values(for: "Set-Cookie") == cookies)
        #expect(back.headers["X-Name"] == "hé")
        #expect(try back.decode() == Brewer(name: "Heron"))
    }
}
