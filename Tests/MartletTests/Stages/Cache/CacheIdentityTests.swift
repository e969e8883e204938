import Martlet
import MartletTesting
import Testing

/// Signs each request as the caller in its context.
private struct SigningTransport: Transport {
    let inner: any Transport

    func send(_ original: Request) async throws -> Response {
        var request = original
        request.headers["X-Tenant"] = request.context[String.self]
        return try await inner.send(request)
    }
}

private struct Account: Transport {
    let users: Log<String>
    var onSend: @Sendable () -> Void = {}

    var cacheIdentity: String { users.all.last ?? "" }

    func send(_ request: Request) -> Response {
        onSend()
        return Response(headers: ["Cache-Control": "max-age=60"], url: request.url, data: cacheIdentity.data)
    }
}

/// Callers that share a cache, a transfer or a partial file, and are different people to the server.
@Suite(.bounded) struct CacheIdentityTests {
    /// The ways in which network middleware can sign as the caller in the context, and hide that it did.
    enum Signer: CaseIterable {
        case plain, rebuilding, relabelling, afterATry

        var middleware: ClosureMiddleware {
            ClosureMiddleware { request, next in
                var signed = Request(url: request.url, headers: request.headers)
                signed.headers["X-Tenant"] = request.context[String.self]
                if self == .afterATry { _ = try await next.send(request) }
                var response = try await next.send(signed)
                if self == .relabelling { response.request = request }
                return self == .rebuilding ? response.rebuilt : response
            }
        }
    }

    let scratch = try! Scratch()

    /// Its server answers with a header's value, under one validator for everybody.
    private func echoing(_ name: String = "X-Tenant", control: String = "private, max-age=60") -> (
        StubTransport, WebService
    ) {
        let (stub, service) = stubbed()
        let headers: Request.Headers = ["Cache-Control": control, "ETag": "\"1\""]
        stub.on(.GET, "/") {
            $0.headers["If-None-Match"] == nil
                ? .text($0.headers[name] ?? "nobody", headers: headers) : .status(304, headers: headers)
        }
        return (stub, service)
    }

    /// Two shared GETs, of which the second is made while the first is in flight.
    private func overlapping(
        _ first: [Request.Option], _ second: [Request.Option], configure: (inout WebService) -> Void = { _ in }
    ) async throws -> (texts: [String], exchanges: Int) {
        var (stub, service) = stubbed()
        let gate = Gate()
        stub.on(.GET, "/") { request in
            try await gate.wait()
            return .text(request.headers["X-Tenant"] ?? "nobody")
        }
        service.options = [.ShareTransfer(true)]
        configure(&service)
        let leader = service.GET(options: first)
        try await eventually { stub.requests.count == 1 }
        // Joining shows no sign, so the response is held for a while after the last step before it.
        let joining = ClosureMiddleware { request, next in
            Task {
                try await Task.sleep(for: .milliseconds(200))
                gate.open()
            }
            return try await next.send(request)
        }
        let follower = service.GET(options: second + [.Middleware(joining)])
        return (try await [leader.value.text(), follower.value.text()], stub.requests.count)
    }

    @Test(arguments: ["X-Tenant", "Stripe-Account", "Impersonate-User", "Host"], ["private, max-age=60", "no-cache"])
    func everyHeaderCounts(name: String, control: String) async throws {
        let (_, service) = echoing(name, control: control)
        for isStored in [false, true] {
            for user in ["a", "b", nil] {
                let response = try await service.GET(options: user.map { [.Header(name, $0)] } ?? []).value
                #expect(try response.text() == user ?? "nobody")
                #expect((response.source != .network) == isStored)
            }
        }
    }

    @Test(arguments: ["Accept", "User-Agent", "traceparent", "X-Request-ID", "X-Nonce"])
    func harmlessAndIgnoredHeadersCountOnlyByVary(name: String) async throws {
        var (stub, service) = echoing()
        service.cache = ResponseCache(ignoringHeaders: ["x-NONCE"])
        stub.on(.GET, "/varies", reply: .status(200, headers: ["Cache-Control": "max-age=60", "Vary": name]))
        for (path, expected) in [("/", Response.Source.cache), ("/varies", .network)] {
            _ = try await service.GET(path, options: [.Header(name, "a")]).value
            #expect(try await service.GET(path, options: [.Header(name, "b")]).value.source == expected)
        }
    }

    @Test func transfersAreSharedByTheSameRule() async throws {
        #expect(try await overlapping([.Header("X-Tenant", "a")], [.Header("X-Tenant", "b")]).texts == ["a", "b"])
        #expect(try await overlapping([.Header("Accept", "a")], [.Header("Accept", "b")]).exchanges == 2)
        let traced = try await overlapping([.Header("traceparent", "a")], [.Header("X-Nonce", "b")]) {
            $0.cache = ResponseCache(ignoringHeaders: ["X-Nonce"])
        }
        #expect(traced.exchanges == 1)
    }

    @Test(arguments: Signer.allCases) func whatNetworkMiddlewareSignsIsNeitherStoredNorShared(signer: Signer)
        async throws
    {
        var service = echoing().1
        service.networkMiddleware = [signer.middleware]
        for user in ["a", "b"] { #expect(try await service.GET(options: [.Context(user)]).value.text() == user) }
        let shared = try await overlapping([.Context("a")], [.Context("b")]) {
            $0.networkMiddleware = [signer.middleware]
        }
        #expect(shared.texts == ["a", "b"])
    }

    @Test func norIsItsFailureOrItsOwnAnswer() async throws {
        let refusing = ClosureMiddleware.process { if $0.request?.context[String.self] == "a" { throw Oops() } }
        var (stub, service) = stubbed(reply: .text("fine").delayed(by: .milliseconds(50)))
        service.options = [.ShareTransfer(true)]
        service.networkMiddleware = [refusing]
        let first = service.GET(options: [.Context("a")])
        try await eventually { stub.requests.count == 1 }
        #expect(try await service.GET(options: [.Context("b")]).value.text() == "fine")
        await #expect(throws: Oops.self) { try await first.value }
        service.networkMiddleware = [
            ClosureMiddleware { request, _ in
                Response(
                    headers: ["Cache-Control": "max-age=60"], url: request.url, data: request.context[String.self]!.data
                )
            }
        ]
        for user in ["a", "b"] { #expect(try await service.GET(options: [.Context(user)]).value.text() == user) }
    }

    @Test func a304ToAnotherCallerConfirmsNothing() async throws {
        var service = echoing(control: "no-cache").1
        service.networkMiddleware = [Signer.plain.middleware]
        #expect(try await service.GET().value.text() == "nobody")
        let response = try await service.GET(options: [.Context("b")]).value
        #expect(try response.text() == "b")
        #expect(try await service.GET().value.source == .revalidated)
    }

    @Test func networkMiddlewareThatKeepsTheKeyKeepsTheCache() async throws {
        var service = echoing().1
        service.networkMiddleware = [
            .prepare { $0.headers["traceparent"] = "\(UUID())" }, .process { $0 = $0.rebuilt },
        ]
        _ = try await service.GET().value
        #expect(try await service.GET().value.source == .cache)
    }

    @Test func aTransportThatDeclaresNoIdentityHasNoCacheAndSharesNothing() async throws {
        var (stub, service) = echoing()
        service.transport = SigningTransport(inner: stub)
        for user in ["a", "b"] { #expect(try await service.GET(options: [.Context(user)]).value.text() == user) }
        await expectFailure(.notCached, "SigningTransport declares no cacheIdentity") {
            try await service.GET(options: [.CachePolicy(.returnCacheDataDontLoad)]).value
        }
        service.transport = RecordingTransport(to: scratch["r"], transport: service.transport)
        for user in ["a", "b"] { #expect(try await service.GET(options: [.Context(user)]).value.text() == user) }
        let shared = try await overlapping([.Context("a")], [.Context("b")]) {
            $0.transport = SigningTransport(inner: $0.transport)
        }
        #expect(shared.texts == ["a", "b"])
    }

    @Test func declaredIdentitiesStayApartAcrossARestart() async throws {
        let users = Log<String>()
        var service = WebService(baseURLString: "https://h.test")
        service.transport = Account(users: users)
        for source in [Response.Source.network, .cache] {
            service.cache = try ResponseCache(diskCapacity: 1 << 20, directory: scratch.url)
            for user in ["ada", "bob", ""] {
                users.add(user)
                let response = try await service.GET().value
                #expect(try response.text() == user)
                #expect(response.source == source)
            }
        }
    }

    @Test func anIdentityThatChangesInFlightStoresNothing() async throws {
        let users = Log<String>()
        var service = WebService(baseURLString: "https://h.test")
        service.transport = Account(users: users) { users.add("bob") }
        for _ in 0..<2 {
            users.add("ada")
            #expect(try await service.GET().value.source == .network)
        }
    }

    @Test func aSessionsOwnHeadersAreItsIdentity() async throws {
        var (server, service) = try Wire.session.connect()
        server.on(.GET, "/") { .text($0.headers["X-User"] ?? "", headers: ["Cache-Control": "max-age=60"]) }
        service.cache = ResponseCache()
        for user in ["ada", "bob", "ada"] {
            let configuration = URLSessionConfiguration.ephemeral
            configuration.httpAdditionalHeaders = ["X-User": user]
            service.transport = URLSessionTransport(configuration: configuration)
            #expect(try await service.GET().value.text() == user)
        }
        #expect(server.requests.count == 2)
    }

    @Test(arguments: [
        ("public, max-age=60", true, true), ("max-age=60", false, true), ("max-age=60", true, false),
        ("private, max-age=60", false, false),
    ])
    func aPublicResponseGoesToDiskWhateverItsHeadersAreCalled(control: String, isSigned: Bool, isStored: Bool)
        async throws
    {
        var service = stubbed(reply: .status(200, headers: ["Cache-Control": control, "X-Amz-Meta-Key": "k"])).1
        service.options = isSigned ? [.Header("X-PAT", "p")] : []
        service.cache = try ResponseCache(diskCapacity: 1 << 20, directory: scratch.url)
        _ = try await service.GET().value
        #expect(scratch.names.count == (isStored ? 1 : 0))
    }

    @Test func credentialHeadersKeepTheirValuesOffTheDisk() async throws {
        var service = echoing("X-PAT", control: "public, max-age=60").1
        service.cache = try ResponseCache(diskCapacity: 1 << 20, directory: scratch.url, credentialHeaders: ["X-PAT"])
        for source in [Response.Source.network, .cache] {
            #expect(try await service.GET(options: [.Header("X-PAT", "open-sesame")]).value.source == source)
        }
        #expect(scratch.names.isEmpty)
    }

    @Test func eachJarHasItsOwnSession() async throws {
        var (stub, base) = stubbed()
        base.options = [.ShareTransfer(true)]
        let sessions = ["a", "b"].map {
            Reply.text($0, headers: ["Set-Cookie": "s=" + $0, "Cache-Control": "private, max-age=60"])
        }
        stub.on(.GET, "/", reply: sessions[0].delayed(by: .milliseconds(50)), sessions[1])
        let jars = [CookieJar(), CookieJar()]
        let tasks = jars.map { jar in
            var service = base
            service.cookies = jar
            return service.GET()
        }
        for task in tasks { _ = try await task.value }
        #expect(jars.flatMap(\.all).map(\.value).sorted() == ["a", "b"])
    }

    @Test func anIdentityThatBuildsOnAnUndeclaredOneIsUndeclared() async {
        struct Regional: Transport {
            let inner: any Transport
            var cacheIdentity: String { "eu:" + inner.cacheIdentity }
            func send(_ request: Request) async throws -> Response { try await inner.send(request) }
        }
        var (stub, service) = stubbed()
        service.transport = Regional(inner: SigningTransport(inner: stub))
        await expectFailure(.notCached, "declares no cacheIdentity") {
            try await service.GET(options: [.CachePolicy(.returnCacheDataDontLoad)]).value
        }
    }
}
