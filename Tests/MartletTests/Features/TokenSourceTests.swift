import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct TokenSourceTests {
    typealias Token = TokenSource.Token

    let changes = Log<String?>()
    let refreshes = Log<String?>()
    let late = Gate()

    /// Its sleeps end when a gate opens.
    private struct GatedClock: Clock {
        let gate: Gate
        let instant = InstantClock()
        var now: ContinuousClock.Instant { instant.now }
        var minimumResolution: Duration { .zero }

        func sleep(until deadline: ContinuousClock.Instant, tolerance: Duration?) async throws {
            try await gate.wait()
            try await instant.sleep(until: deadline)
        }
    }

    /// A service whose server accepts only token B, and answers 403 to a request with none.
    private func guarded(_ tokens: TokenSource) -> (StubTransport, WebService) {
        var (stub, service) = stubbed()
        stub.on(nil, "/") { .status(["Bearer B": 200, nil: 403][$0.headers["Authorization"]] ?? 401) }
        service.middleware = [.bearer(tokens)]
        return (stub, service)
    }

    private func source(_ token: Token?, refresh: @escaping @Sendable () async throws -> Token = { Token(value: "B") })
        -> TokenSource
    {
        TokenSource(token: token, onChange: { changes.add($0?.value) }) { old in
            refreshes.add(old?.value)
            return try await refresh()
        }
    }

    private func signatures(_ stub: StubTransport) -> [String?] { stub.requests.map { $0.headers["Authorization"] } }

    @Test(arguments: [nil, Token(value: "A", expires: Date() + 10), Token(value: "A", expires: .distantPast)])
    func noRequestGoesOutWithAMissingOrDyingToken(saved: Token?) async throws {
        let (stub, service) = guarded(source(saved))
        for task in (0..<50).map({ _ in service.GET() }) { _ = try await task.value }
        #expect(signatures(stub) == Array(repeating: "Bearer B", count: 50))
        #expect(refreshes.all == [saved?.value])
        #expect(changes.all == ["B"])
    }

    @Test func a401RefreshesOnceAndKeepsWhatIsNotReplaced() async throws {
        let tokens = source(Token(value: "A", refreshToken: "r", account: "ada"))
        let (_, service) = guarded(tokens)
        for task in (0..<50).map({ _ in service.GET() }) { _ = try await task.value }
        #expect(refreshes.all == ["A"])
        #expect(tokens.token == Token(value: "B", refreshToken: "r", account: "ada"))
        #expect(try JSONDecoder().decode(Token.self, from: JSONEncoder().encode(tokens.token)) == tokens.token)
    }

    @Test(arguments: [29, -100]) func aShortLifeOrAWrongClockMakesNoStorm(life: Double) async throws {
        let (_, service) = guarded(source(nil) { Token(value: "B", expires: Date() + life) })
        let start = Date()
        for _ in 0..<3 { _ = try await service.GET().value }
        // On a busy machine, half of the token's life may really have passed.
        #expect(refreshes.all.count <= 1 + Int(Date().timeIntervalSince(start) / 14))
    }

    @Test func aTokenThatStillWorksOutlivesAFailedRefresh() async throws {
        let expires = Date() + 29
        let (_, service) = guarded(source(Token(value: "B", expires: expires)) { throw Oops() })
        for _ in 0..<3 { _ = try await service.GET().value }
        #expect(refreshes.all.count == 1 || Date() >= expires)
        #expect(changes.all == [])
    }

    @Test(arguments: [nil, Token(value: "A"), Token(value: "A", expires: .distantPast)])
    func aFailedRefreshIsTheErrorAndIsTriedAgain(saved: Token?) async throws {
        let (_, service) = guarded(
            source(saved) { if refreshes.all.count == 1 { throw Oops() } else { Token(value: "B") } })
        await #expect(throws: Oops.self) { try await service.GET().value }
        #expect(try await service.GET().value.statusCode == 200)
    }

    @Test func aSignOutDuringARefreshSavesAndReplaysNothing() async throws {
        let gate = Gate()
        let finished = Log<Bool>()
        let tokens = source(Token(value: "A")) {
            try await Task { try await gate.wait() }.value
            finished.add(true)
            return Token(value: "B")
        }
        let (stub, service) = guarded(tokens)
        let challenged = service.GET()
        try await eventually { refreshes.all.count == 1 }
        tokens.signOut()
        #expect(changes.all == [nil])
        await expectFailure(.status, "401") { try await challenged.value }
        gate.open()
        try await eventually { finished.all.count == 1 }
        await expectFailure(.status, "403") { try await service.GET().value }
        #expect(signatures(stub) == ["Bearer A", nil])
        #expect(changes.all == [nil])
        #expect(tokens.token == nil)
        tokens.set(Token(value: "B"))
        #expect(try await service.GET().value.statusCode == 200)
    }

    @Test(arguments: [true, false]) func aRetryIsNeverSentForTheNextUser(retryIsOutermost: Bool) async throws {
        let tokens = source(Token(value: "A", account: "ada"))
        var (stub, service) = guarded(tokens)
        service.middleware =
            retryIsOutermost
            ? [.retry(clock: InstantClock()), .bearer(tokens)] : [.bearer(tokens), .retry(clock: InstantClock())]
        stub.on(.PUT, "/") { _ in
            tokens.set(Token(value: "B", account: "bob"))
            return .status(503)
        }
        await expectFailure(.authentication, "signed out") { try await service.PUT().value }
        #expect(signatures(stub) == ["Bearer A"])
    }

    @Test func whatOneUserBeganIsNeverSentForTheNext() async throws {
        let tokens = source(Token(value: "A", account: "ada"))
        var (stub, service) = guarded(tokens)
        let gate = Gate()
        stub.on(.GET, "/list", reply: .json([1], headers: ["Link": "</list?page=2>; rel=next"]))
        var pages = service.pages("/list").makeAsyncIterator()
        _ = try await pages.next()
        service.middleware.insert(.prepare { _ in try await gate.wait() }, at: 0)
        let slow = service.POST()
        tokens.signOut()
        tokens.set(Token(value: "B", account: "bob"))
        gate.open()
        await expectFailure(.authentication) { try await slow.value }
        await expectFailure(.authentication) { try await pages.next() }
        #expect(signatures(stub) == ["Bearer A"])
    }

    @Test(arguments: Wire.allCases) func aRequestThatWaitsForAConnectionIsWithdrawn(wire: Wire) async throws {
        var (server, service) = try wire.connect()
        let tokens = source(Token(value: "A"))
        let gate = Gate()
        service.transport = wire.transport(connections: 1)
        service.middleware = [.bearer(tokens)]
        server.on(.GET, "/") { _ in
            try await gate.wait()
            return .status(200)
        }
        let tasks = (0..<5).map { _ in service.GET() }
        try await eventually { server.requests.count == 1 }
        tokens.signOut()
        gate.open()
        for task in tasks { await task.finished() }
        #expect(server.requests.count == 1)
    }

    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    private final class QueueExecutor: TaskExecutor {
        let queue = DispatchQueue(label: "executor")

        func enqueue(_ job: UnownedJob) { queue.async { job.runSynchronously(on: self.asUnownedTaskExecutor()) } }
    }

    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    @Test(arguments: Wire.allCases, [false, true])
    func requestsThatOutwaitTheirTokenGoWithTheNext(wire: Wire, isExpiryKnown: Bool) async throws {
        var (server, service) = try wire.connect()
        service.transport = wire.transport(connections: 1)
        let tokens = TokenSource(token: Token(value: "A", account: "ada")) { [service] _ in
            Token(value: try await service.POST("/token").value.text())
        }
        let (gate, signed, executor) = (Gate(), Log<Bool>(), QueueExecutor())
        service.middleware = [.bearer(tokens)]
        service.networkMiddleware = [
            ClosureMiddleware { request, next in
                try await withTaskExecutorPreference(executor) {
                    signed.add(true)
                    return try await next.send(request)
                }
            }
        ]
        server.on(.POST, "/token", reply: .text("B"))
        server.on(.GET, "/") { request in
            try await gate.wait()
            return .status(request.headers["Authorization"] == "Bearer B" ? 200 : 401).delayed(by: .milliseconds(2))
        }
        let tasks = (0..<200).map { _ in service.GET() }
        try await eventually { signed.all.count == 200 && server.requests.count == 1 }
        // Each is in the transport's queue once its job has ended.
        executor.queue.sync {}
        if isExpiryKnown { tokens.set(Token(value: "A", expires: .distantPast, account: "ada")) }
        gate.open()
        for task in tasks { #expect(try await task.value.request?.headers["Authorization"] == "Bearer B") }
        #expect(server.requests.count(where: { $0.path == "/token" }) == 1)
        // With no expiry, some more go out before the first 401 has started the refresh.
        let refused = server.requests.count(where: { $0.headers["Authorization"] == "Bearer A" })
        #expect(refused < (isExpiryKnown ? 2 : 200))
    }

    @Test func aRequestLeavesTheRateLimitWithTheTokenOfThatTime() async throws {
        let tokens = source(Token(value: "A", account: "ada"))
        var (stub, service) = guarded(tokens)
        let waiting = Log<Bool>()
        stub.on(.GET, "/", reply: .status(200))
        service.networkMiddleware = [
            .prepare { _ in waiting.add(true) }, .rateLimit(1, per: .seconds(15), clock: GatedClock(gate: late)),
        ]
        _ = try await service.GET().value
        let second = service.GET()
        try await eventually { waiting.all.count == 2 }
        tokens.set(Token(value: "expired in the line", expires: .distantPast, account: "ada"))
        late.open()
        _ = try await second.value
        #expect(signatures(stub) == ["Bearer A", "Bearer B"])
    }

    @Test func a401LeavesTheAccountsOfflineData() async throws {
        let (stub, service) = guarded(source(Token(value: "A", account: "ada")) { throw Oops() })
        stub.on(.GET, "/", reply: .text("mine", headers: ["ETag": "1", "Cache-Control": "max-age=0"]), .status(401))
        _ = try await service.GET().value
        await #expect(throws: Oops.self) { try await service.GET().value }
        #expect(try await service.GET(options: [.CachePolicy(.returnCacheDataDontLoad)]).value.text() == "mine")
    }

    @Test func changesAreReportedInOrder() async throws {
        let tokens = source(nil)
        try await concurrently(400, width: 8) {
            if $0 % 5 == 0 { tokens.signOut() } else { tokens.set(Token(value: "\($0)")) }
        }
        #expect(changes.all.last == .some(tokens.token?.value))
        #expect(changes.all.compactMap { $0 }.count == 320)
    }

    @Test func theCacheIsKeptByAccount() async throws {
        let folder = try Scratch()
        func read(_ token: Token, isOffline: Bool = false) async throws -> String {
            var (stub, service) = guarded(source(token) { throw ServiceError(.connection, "offline") })
            let cache = try ResponseCache(memoryCapacity: 0, diskCapacity: 1 << 20, directory: folder.url)
            service.cache = cache
            let reply = Reply.text(
                token.account ?? "nobody", headers: ["Cache-Control": "max-age=999", "Vary": "Authorization"])
            stub.on(.GET, "/", reply: isOffline ? .error(ServiceError(.connection, "offline")) : reply)
            let text = try await service.GET().value.text()
            _ = await cache.diskSize
            return text
        }
        #expect(try await read(Token(value: "1", account: "ada")) == "ada")
        #expect(try await read(Token(value: "2", expires: .distantPast, account: "ada"), isOffline: true) == "ada")
        await expectFailure(.connection) { try await read(Token(value: "1", account: "bob"), isOffline: true) }
        await expectFailure(.connection) { try await read(Token(value: "1"), isOffline: true) }
    }

    @Test func aRequestCanGoWithoutCredentials() async throws {
        var (stub, service) = guarded(source(Token(value: "A")))
        service.middleware += [.bearer(token: "A") { _ in throw Oops() }, .basic(user: "u", password: "p")]
        stub.on(.POST, "/login", reply: .status(401))
        await expectFailure(.status, "401") { try await service.POST("/login", options: [.Authenticate(false)]).value }
        #expect(signatures(stub) == [nil])
        #expect(refreshes.all == [])
    }

    @Test(
        arguments: [(nil, nil), ("ada", nil), (nil, "bob"), ("ada", "bob"), ("", ""), ("ada", "ada")]
            as [(String?, String?)])
    func a401IsResentOnlyForTheSameAccount(old: String?, new: String?) async throws {
        let tokens = source(Token(value: "A", account: old))
        let (stub, service) = guarded(tokens)
        stub.on(.POST, "/") { request in
            guard request.headers["Authorization"] == "Bearer A" else { return .status(200) }
            tokens.set(Token(value: "B", account: new))
            return .status(401)
        }
        let isSame = old == "ada" && new == "ada"
        #expect(try await service.POST(options: [.AcceptStatus(0...)]).value.statusCode == (isSame ? 200 : 401))
        #expect(signatures(stub) == (isSame ? ["Bearer A", "Bearer B"] : ["Bearer A"]))
    }

    @Test func norWhenTheRefreshGivesAnotherAccount() async throws {
        let (stub, service) = guarded(source(Token(value: "A", account: "ada")) { Token(value: "B", account: "bob") })
        await expectFailure(.status, "401") { try await service.POST().value }
        #expect(try await service.POST().value.statusCode == 200)
        #expect(signatures(stub) == ["Bearer A", "Bearer B"])
    }

    @Test(arguments: [true, false]) func aRequestWaitsForARefreshUntilItsIdleTimeout(isSource: Bool) async throws {
        @Sendable func fetch() async throws -> String {
            try await late.wait()
            return "B"
        }
        var (stub, service) = guarded(source(Token(value: "A")) { Token(value: try await fetch()) })
        if !isSource {
            service.middleware = [
                .bearer(token: "A") { old in
                    refreshes.add(old)
                    return try await fetch()
                }
            ]
        }
        let first = service.POST()
        try await eventually { refreshes.all.count == 1 }
        let patient = service.POST()
        await expectFailure(.timedOut, ".Authenticate(false)") {
            try await service.POST(options: [.IdleTimeout(.milliseconds(30))]).value
        }
        late.open()
        _ = try await (first.value, patient.value)
        #expect(signatures(stub) == ["Bearer A", "Bearer B", "Bearer B"])
    }

    @Test func aDetachedRefreshPassesThoseWhoWaitForItInARateLimit() async throws {
        let same = Log<WebService>()
        let tokens = source(Token(value: "A", account: "ada")) {
            let call = Task.detached { try await same.all[0].POST("/token", options: [.Authenticate(false)]).value }
            return Token(value: try await call.value.text())
        }
        var (stub, service) = guarded(tokens)
        let waiting = Log<Bool>()
        stub.on(.POST, "/token", reply: .text("B"))
        service.networkMiddleware = [
            .prepare { _ in waiting.add(true) }, .rateLimit(1, per: .seconds(15), clock: GatedClock(gate: late)),
        ]
        same.add(service)
        _ = try await service.GET("/first").value
        let second = service.GET()
        try await eventually { waiting.all.count == 2 }
        tokens.set(Token(value: "expired in the line", expires: .distantPast, account: "ada"))
        late.open()
        _ = try await second.value
        #expect(signatures(stub) == ["Bearer A", nil, "Bearer B"])
    }

    @Test func nothingPrintsASecret() {
        let token = Token(value: "sesame", refreshToken: "sesame")
        let client = OAuth2Client(tokenURL: URL(string: "https://h.test")!, clientID: "id", clientSecret: "sesame")
        var text = "\(token) \(client) \(String(reflecting: token))"
        dump((token, client, TokenSource(client, token: token)), to: &text)
        #expect(!text.contains("sesame"))
    }

    @Test func aRefreshThatSetsItsTokenIsTheSameSignIn() async throws {
        let source = Log<TokenSource>()
        source.add(
            TokenSource(token: Token(value: "A")) { _ in
                source.all[0].set(Token(value: "B"))
                return Token(value: "B")
            })
        #expect(try await guarded(source.all[0]).1.POST().value.statusCode == 200)
    }
}
