import Martlet
import MartletTesting
import Testing

/// `urlRequest(for:)`
@Suite(.bounded) struct DryRunTests {
    struct Upload: Endpoint {
        typealias Output = Brewer
        let method = Request.Method.PUT
        let path = "/label"
        var options: [Request.Option] = []
    }

    @Test func itIsWhatWouldGoOut() async throws {
        var (stub, service) = stubbed(reply: .json(["name": "Heron"], headers: ["Set-Cookie": "a=1"]))
        service.options = [.Header("X-Client", "app"), .Query(["v": 2])]
        service.cookies = CookieJar()
        service.middleware = [.retry(), .bearer(token: "t"), .prepare { $0.headers["X-Outer"] = "1" }]
        service.networkMiddleware = [.prepare { $0.headers["X-Signature"] = $0.headers["Cookie"] }]
        _ = try await service.GET().value
        let endpoint = Upload(options: [.BodyText("ale"), .Middleware(.prepare { $0.headers["X-Own"] = "1" })])
        let native = try await service.urlRequest(for: endpoint, options: [.AvoidNetworks(.cellular)])
        #expect(stub.requests.count == 1)
        _ = try await service.send(endpoint).value
        let sent = try #require(stub.requests.last)
        #expect(native.url == sent.url)
        #expect(native.httpMethod == "PUT")
        #expect(
            native.allHTTPHeaderFields == Dictionary(uniqueKeysWithValues: sent.headers.map { ($0.name, $0.value) }))
        #expect(native.value(forHTTPHeaderField: "X-Signature") == "a=1")
        #expect(native.value(forHTTPHeaderField: "Authorization") == "Bearer t")
        #expect(native.httpBody == "ale".data)
        #expect(!native.httpShouldHandleCookies)
        #expect(!native.allowsCellularAccess)
    }

    @Test(arguments: [false, true]) func itHasNoProxyCredentialsForTheOrigin(setsThemLast: Bool) async throws {
        var service = WebService(baseURLString: "https://brewhapi.test")
        let proxy: [any Middleware] = [.prepare { $0.headers["Proxy-Authorization"] = "Basic cDpx" }]
        if setsThemLast { service.networkMiddleware = proxy } else { service.middleware = proxy }
        #expect(try await service.urlRequest(for: Upload()).value(forHTTPHeaderField: "Proxy-Authorization") == nil)
    }

    @Test func itLeavesTheCacheAndTheDiskAlone() async throws {
        var (stub, service) = stubbed(reply: .text("old", headers: ["Cache-Control": "max-age=600", "ETag": "\"1\""]))
        service.options = [.ShareTransfer(true)]
        let scratch = try Scratch()
        _ = try await service.GET().value
        for options: [Request.Option] in [
            [], [.CachePolicy(.reloadRevalidatingCacheData)], [.Download(to: scratch["a"])],
        ] {
            let native = try await service.urlRequest(for: service.makeRequest(options: options))
            #expect(native.value(forHTTPHeaderField: "If-None-Match") == nil)
        }
        _ = try await service.urlRequest(for: service.makeRequest(.DELETE))
        #expect(try await service.GET().value.source == .cache)
        #expect(stub.requests.count == 1)
        #expect(scratch.names == [])
    }

    @Test func itIsNotLoggedCountedLimitedOrRetried() async throws {
        var (stub, service) = stubbed()
        let lines = Log<String>()
        service.middleware = [
            .retry(baseDelay: .seconds(3600), maxDelay: .seconds(3600)) { _, _ in true }, .log { lines.add($0) },
        ]
        service.networkMiddleware = [.rateLimit(1, per: .seconds(3600)), .observe { _ in lines.add("exchange") }]
        for _ in 0..<3 { _ = try await service.urlRequest(for: Upload()) }
        #expect(lines.all == [])
        service.middleware = []
        _ = try await service.GET().value
        #expect(stub.requests.count == 1)
    }

    @Test func aTokenThatIsDueIsFetched() async throws {
        var (stub, service) = stubbed(reply: .json(["access_token": "new", "token_type": "Bearer"]))
        let client = OAuth2Client(tokenURL: URL(string: "https://h.test/token")!, clientID: "app", transport: stub)
        service.middleware = [
            .bearer(TokenSource(client, token: .init(value: "old", refreshToken: "r", expires: .distantPast))),
            ClosureMiddleware { original, next in
                var request = original
                let nonce = request.related(url: URL(string: "https://h.test/nonce")!)
                request.headers["X-Nonce"] = "\(try await next.send(nonce).statusCode)"
                return try await next.send(request)
            },
        ]
        let native = try await service.urlRequest(for: Upload())
        #expect(native.value(forHTTPHeaderField: "Authorization") == "Bearer new")
        #expect(native.value(forHTTPHeaderField: "X-Nonce") == "200")
        #expect(stub.requests.map(\.path) == ["/token", "/nonce"])
    }

    @Test func nothingIsSentWhateverAMiddlewareDoes() async throws {
        var (stub, service) = stubbed()
        let mirror = service
        service.middleware = [ClosureMiddleware { request, _ in try await mirror.request(request).value }]
        #expect(try await service.urlRequest(for: Upload()).url?.path == "/label")
        service.middleware = [ClosureMiddleware { try await $1.send(Request(.POST, url: $0.url)) }]
        await expectFailure(.invalidRequest, "related") { try await service.urlRequest(for: Upload()) }
        service.middleware = [ClosureMiddleware { request, _ in Response(statusCode: 404, url: request.url) }]
        await expectFailure(.invalidRequest, "has answered") { try await service.urlRequest(for: Upload()) }
        service.middleware = [.prepare { $0.headers["X"] = "a\nb" }]
        await expectFailure(.invalidRequest, "line break") { try await service.urlRequest(for: Upload()) }
        service.middleware = [.prepare { _ in throw Oops() }]
        await #expect(throws: Oops.self) { try await service.urlRequest(for: Upload()) }
        #expect(stub.requests.isEmpty)
    }

    @Test(arguments: [true, false]) func aFallbackIsNotSent(canStartInline: Bool) async throws {
        var (stub, service) = stubbed()
        let (mirror, ends) = (service, Log<Int>())
        service.middleware = [
            ClosureMiddleware(canStartInline: canStartInline) { request, next in
                defer { ends.add(0) }
                if let response = try? await next.send(request) { return response }
                if let response = try? await next.send(request.related(.DELETE, url: request.url)) { return response }
                return try await mirror.DELETE().value
            }
        ]
        for _ in 0..<300 { _ = try await service.urlRequest(for: Upload()) }
        try await eventually { ends.all.count == 300 }
        #expect(stub.requests.isEmpty)
    }

    @Test func itEndsOnTimeOrOnACancel() async throws {
        var service = stubbed().1
        let stalled = AsyncStream<Data> { _ in }
        await expectFailure(.timedOut) {
            try await service.urlRequest(for: Upload(), options: [.BodyStream(stalled), .Timeout(.milliseconds(50))])
        }
        service.middleware = [.prepare { _ in try await Task.sleep(for: .seconds(3600)) }]
        await expectFailure(.timedOut) {
            try await service.urlRequest(for: Upload(), options: [.Timeout(.milliseconds(50))])
        }
        let preparing = Task { [service] in try await service.urlRequest(for: Upload()) }
        preparing.cancel()
        await expectFailure(.cancelled) { try await preparing.value }
    }

    @Test func aWholeFileStaysOnDiskAndAnyOtherBodyIsRead() async throws {
        let service = stubbed().1
        let scratch = try Scratch()
        let file = try scratch.file("label.png", "0123456789".data)
        let whole = try await service.urlRequest(for: Upload(options: [.BodyFile(file)]))
        #expect(whole.httpBody == nil)
        #expect(whole.value(forHTTPHeaderField: "Content-Type") == "image/png")
        #expect(try await Request(whole).body?.pieces.data() == "0123456789".data)
        #expect(
            try await service.urlRequest(for: Upload(options: [.BodyFile(file, range: 0..<3)])).httpBody == "012".data)
        #expect(
            try await service.urlRequest(for: Upload(options: [.BodyStream(pieces("a", "b"))])).httpBody == "ab".data)
        await #expect(throws: Oops.self) {
            try await service.urlRequest(for: Upload(options: [.BodyStream(pieces("a", failingWith: Oops()))]))
        }
    }

    /// Linux has no background sessions, so an ordinary one runs the samples of "Background transfers".
    @Test(arguments: [false, true]) func aSessionOfOnesOwnUploadsAndDownloads(compresses: Bool) async throws {
        var (server, service) = try Wire.session.connect()
        service.middleware = [.bearer(token: "t")]
        service.options = [.CompressBody(compresses)]
        server.on(.PUT, "/photos/label", reply: .status(201))
        server.on(.GET, "/videos/tour", reply: .text("frames"))
        let (scratch, failures) = (try Scratch(), Log<Int?>())
        let delegate = TransferDelegate(folder: scratch.url) { failures.add($0.statusCode) }
        let session = URLSession(configuration: .ephemeral, delegate: delegate, delegateQueue: nil)
        defer { session.finishTasksAndInvalidate() }
        try await upload(scratch.file("label.png", "pixels".data), with: service, in: session)
        for name in ["tour", "missing"] { try await download(name, with: service, in: session) }
        try await eventually {
            server.requests.count == 3 && failures.all == [404] && scratch["tour"].contents == "frames"
        }
        #expect(scratch.names == (compresses ? ["label.png", "label.png.body", "tour"] : ["label.png", "tour"]))
        #expect(server.requests.allSatisfy { $0.headers["Authorization"] == "Bearer t" })
        let put = try #require(server.requests.first { $0.method == .PUT })
        #expect(put.body?.inMemory?.starts(with: [0x1F, 0x8B]) == compresses)
        #expect(try put.body?.inMemory == (compresses ? Data(contentsOf: scratch["label.png.body"]) : "pixels".data))
        #expect(put.headers["Content-Type"] == "image/png")
    }
}
