import Martlet
import MartletTesting
import Testing

/// How challenges are chosen and nonces used. Real servers check the hashes, in `DigestInteropTests`.
@Suite(.bounded) struct DigestTests {
    static func challenge(_ nonce: String = "n", _ more: String = "") -> Reply {
        let value = #"Digest realm="cam", nonce="\#(nonce)", qop="auth"\#(more)"#
        return .status(401, headers: ["WWW-Authenticate": value, "Cache-Control": "max-age=60"])
    }

    static func answer(_ request: Request) -> [String: String] {
        let fields = request.headers["Authorization"]?.dropFirst("Digest ".count).components(separatedBy: ", ") ?? []
        let pairs = fields.map { $0.split(separator: "=", maxSplits: 1).map { $0.trimmingCharacters(in: ["\""]) } }
        return Dictionary(uniqueKeysWithValues: pairs.map { ($0[0], $0[1]) })
    }

    /// A server that takes any answer with the nonce `n`.
    private func connect(_ carrier: Carrier = .stub, user: String = "ada", reply: Reply = .text("ok")) throws -> (
        Routes, WebService
    ) {
        var (routes, service) = try carrier.connect()
        routes.on(nil, "/**") { Self.answer($0)["nonce"] == "n" ? reply : Self.challenge() }
        service.middleware = [.digest(user: user, password: "pass-word")]
        return (routes, service)
    }

    private func answer(to challenges: String..., user: String = "ada") async throws -> [String: String] {
        let (routes, service) = try connect(user: user)
        var headers = Request.Headers()
        for challenge in challenges { headers.add("WWW-Authenticate", challenge) }
        routes.on(.GET, "/a", reply: .status(401, headers: headers), .status(200))
        _ = try await service.GET("/a").value
        return Self.answer(routes.requests[1])
    }

    /// With no `qop` there is nothing random, and the hashes are those of Python's hashlib.
    @Test func anOldServerIsAnswered() async throws {
        let md5 = try await answer(to: #"Digest realm="cam", nonce="n", opaque="o""#)
        #expect(
            md5 == [
                "username": "ada", "realm": "cam", "nonce": "n", "uri": "/a", "opaque": "o",
                "response": "c5c5914e7b70822c3cea5107f7a0ade7",
            ])
        let hashed = try await answer(to: #"Digest realm="cam", nonce="n", algorithm=SHA-256, userhash=true"#)
        #expect(hashed["response"] == "1dd9cabaec35a718c0cfbed8d4a09480634db405c76c8d946a9b90c49083b345")
        #expect(hashed["username"] == "9422452a2043b12d4019604697d4c4bedba21c2a62edcc9c18f388a3fa7e8e52")
    }

    @Test func theStrongestChallengeIsChosen() async throws {
        let chosen = try await answer(
            to: #"Negotiate, Basic realm="a, Digest nonce=b", Digest nonce="weak", qop="auth""#,
            #"Digest nonce="odd", algorithm=SHA-512-256, digest qop=auth,auth-int, nonce = "good", algorithm="SHA-256", Bearer nonce=c"#
        )
        #expect(chosen["nonce"] == "good")
        #expect(chosen["qop"] == "auth")
        #expect(chosen["algorithm"] == "SHA-256")
    }

    @Test func aUserNameStaysText() async throws {
        #expect(try await answer(to: "Digest nonce=n", user: #"a"b\c"#)["username"] == #"a\"b\\c"#)
        #expect(try await answer(to: "Digest nonce=n", user: "Jäs")["username"] == "Jäs")
        #expect(try await answer(to: "Digest nonce=n, charset=UTF-8", user: "Jäs")["username*"] == "UTF-8''J%C3%A4s")
        await expectFailure(.invalidRequest, "control") { try await answer(to: "Digest nonce=n", user: "a\r\nb") }
    }

    @Test(arguments: [
        #"Basic realm="cam""#, "Digest nonce=n, algorithm=SHA-512-256", #"Digest nonce=n, qop="other""#,
        "Digest realm=a", "",
    ])
    func nothingElseIsAnswered(challenge: String) async throws {
        let (routes, service) = try connect()
        routes.on(.GET, "/", reply: .status(401, headers: ["WWW-Authenticate": challenge]))
        let error = await expectFailure(.status, "no Digest challenge") { try await service.GET().value }
        #expect(error?.statusCode == 401)
        #expect(try await service.GET(options: [.AcceptStatus(401...401)]).value.statusCode == 401)
        #expect(routes.requests.map { $0.headers["Authorization"] } == [nil, nil])
    }

    @Test(arguments: Carrier.allCases) func aNonceIsReusedUntilItIsStale(carrier: Carrier) async throws {
        let (routes, service) = try connect(carrier)
        let next = Reply.status(200, headers: ["Authentication-Info": #"qop=auth, nextnonce="c""#])
        routes.on(
            .GET, "/", reply: Self.challenge("a"), .status(200), .status(200), Self.challenge("b", ", stale=TRUE"),
            next,
            .status(200))
        for _ in 0..<4 { _ = try await service.GET().value }
        let uses = routes.requests.map(Self.answer).map { "\($0["nonce"] ?? "-") \($0["nc"] ?? "-")" }
        #expect(uses == ["- -", "a 00000001", "a 00000002", "a 00000003", "b 00000001", "c 00000001"])
    }

    @Test func aWrongPasswordIsTriedOnceForEachCall() async throws {
        let (routes, service) = try connect()
        routes.on(.GET, "/") { _ in Self.challenge(UUID().uuidString) }
        for _ in 0..<2 { await expectFailure(.status, "401") { try await service.GET().value } }
        #expect(routes.requests.map { $0.headers["Authorization"] != nil } == [false, true, false, true])
        routes.on(.GET, "/stale", reply: Self.challenge("n", ", stale=true"))
        await expectFailure(.status, "401") { try await service.GET("/stale").value }
        #expect(routes.requests.count == 10)
    }

    @Test func aServerMayTakeEachNonceOnceAndNotCallItStale() async throws {
        var (routes, service) = try connect()
        service.middleware.append(.retry(clock: InstantClock()))
        let failures = Log<Void>()
        routes.on(.GET, "/**") { request in
            guard Self.answer(request)["nc"] == "00000001" else { return Self.challenge(UUID().uuidString) }
            guard failures.all.isEmpty else {
                return request.url.query == nil ? .redirect(to: "/?again") : .status(200).delayed(by: .milliseconds(5))
            }
            failures.add(())
            return .status(503)
        }
        _ = try await service.GET().value
        for task in (0..<20).map({ _ in
            service.GET("/?a", options: [.ShareTransfer(true), .CachePolicy(.reloadIgnoringLocalCacheData)])
        }) {
            _ = try await task.value
        }
    }

    @Test func aStreamThatWasRefusedSaysToTryAgain() async throws {
        let (routes, service) = try connect()
        routes.on(.HEAD, "/", reply: .status(404))
        await expectFailure(.status, "next try") { try await service.PUT(options: [.BodyStream(pieces("a"))]).value }
        #expect(try await service.PUT(options: [.BodyStream(pieces("a"))]).value.statusCode == 200)
    }

    @Test func manyAtOnceNeverRepeatACount() async throws {
        let (routes, service) = try connect()
        for task in (0..<200).map({ service.GET("/\($0 % 50)", options: [.ShareTransfer(true)]) }) {
            _ = try await task.value
        }
        let counts = routes.requests.compactMap { Self.answer($0)["nc"] }
        #expect(Set(counts).count == counts.count)
    }

    @Test func eachHopIsSignedAndAWriteIsNotRepeated() async throws {
        let (routes, service) = try connect()
        routes.on(.POST, "/order", reply: .redirect(to: "/first", status: 303))
        routes.on(.GET, "/first") { Self.answer($0).isEmpty ? Self.challenge() : .redirect(to: "/second?a=b%20c") }
        _ = try await service.POST("/order").value
        #expect(routes.requests.map(\.path) == ["/order", "/first", "/first", "/second"])
        #expect(routes.requests.map { Self.answer($0)["uri"] } == [nil, nil, "/first", "/second?a=b%20c"])
    }

    @Test func onlyItsOwnOriginIsAnswered() async throws {
        let (routes, service) = try connect()
        _ = try await service.GET().value
        routes.on(.GET, "/away", reply: .redirect(to: "https://other.test/a"))
        routes.on(.GET, "/back", reply: .redirect(to: "https://h.test/a"))
        routes.on(.GET, "/trip", reply: .redirect(to: "https://other.test/back"))
        for path in ["/away", "/trip", "https://other.test/a", "https://h.test:8443/a"] {
            await expectFailure(.status, "401") { try await service.GET(path).value }
        }
        await expectFailure(.status, "401") { try await service.GET("/a", options: [.Authenticate(false)]).value }
        #expect(routes.requests.filter { !Self.answer($0).isEmpty }.map(\.path) == ["/", "/away", "/trip"])
    }

    @Test func theCacheKeepsAUsersResponses() async throws {
        var (routes, service) = try connect(reply: .text("ok", headers: ["Cache-Control": "max-age=60"]))
        _ = try await service.GET().value
        service.middleware = [.digest(user: "ada", password: "pass-word")]
        #expect(try await service.GET().value.source == .cache)
        #expect(routes.requests.count == 2)
        service.middleware = [.digest(user: "ada", password: "guess")]
        #expect(try await service.GET().value.source == .network)
        service.middleware = []
        await expectFailure(.status, "401") { try await service.GET().value }
    }

    @Test(arguments: Carrier.allCases) func aStreamAsksForItsNonceFirst(carrier: Carrier) async throws {
        let (routes, service) = try connect(carrier)
        for text in ["a", "b"] { _ = try await service.PUT(options: [.BodyStream(pieces(text))]).value }
        #expect(routes.requests.map { $0.method.rawValue + $0.bodyText } == ["HEAD", "PUTa", "PUTb"])
    }

    @Test func aPreparedRequestIsSigned() async throws {
        let (routes, service) = try connect()
        let prepared = try await service.urlRequest(for: service.makeRequest(.PUT, "/a"))
        #expect(Self.answer(Request(prepared))["uri"] == "/a")
        #expect(routes.requests.map(\.method) == [.HEAD])
    }

    @Test(arguments: Carrier.withSockets) func aWebSocketIsSigned(carrier: Carrier) async throws {
        let (routes, service) = try connect(carrier, reply: .webSocket { await $0.close() })
        #expect(try await service.webSocket().texts() == [])
        #expect(routes.requests.count == 2)
    }

    @Test func aRetryGetsANewCount() async throws {
        var (routes, service) = try connect()
        service.middleware.append(.retry(clock: InstantClock()))
        routes.on(.GET, "/", reply: Self.challenge(), .status(503), .status(200))
        _ = try await service.GET().value
        #expect(routes.requests.map { Self.answer($0)["nc"] } == [nil, "00000001", "00000002"])
    }
}
