import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct AuthenticationTests {
    let refreshes = Log<String>()

    /// A service whose server accepts only token B.
    func guarded() -> (StubTransport, WebService) {
        let (stub, service) = stubbed()
        stub.on(.GET, "/") { .status($0.headers["Authorization"] == "Bearer B" ? 200 : 401) }
        return (stub, service)
    }

    @Test func fiftyRequestsShareOneRefresh() async throws {
        var (stub, service) = guarded()
        let (early, late, issue) = (Gate(), Gate(), Gate())
        stub.on(.GET, "/") { request in
            try await (request.query["late"] == "true" ? late : early).wait()
            return .status(request.headers["Authorization"] == "Bearer B" ? 200 : 401)
        }
        service.middleware = [
            .bearer(token: "A") { expired in
                refreshes.add(expired)
                try await issue.wait()
                return "B"
            }
        ]
        let tasks = (0..<50).map { service.GET(parameters: ["late": $0 >= 25]) }
        try await eventually { stub.requests.count == 50 }
        early.open()
        try await eventually { refreshes.all.count == 1 }
        tasks[0].cancel()
        issue.open()
        for task in tasks[1..<25] { #expect(try await task.value.statusCode == 200) }
        late.open()
        for task in tasks[25...] { #expect(try await task.value.statusCode == 200) }
        #expect(refreshes.all == ["A"] && stub.requests.count == 99)
    }

    @Test func aSecond401IsReturned() async {
        var (stub, service) = guarded()
        service.middleware = [.bearer(token: "A") { _ in "C" }]
        await expectFailure(.status, "401") { try await service.GET().value }
        #expect(stub.requests.map { $0.headers["Authorization"] } == ["Bearer A", "Bearer C"])
    }

    @Test func theRefreshMayCallTheSameService() async throws {
        var (stub, service) = guarded()
        let same = Log<WebService>()
        stub.on(.POST, "/token", reply: .status(401), .text("B"))
        service.middleware = [.bearer(token: "A") { _ in try await same.all[0].POST("/token").value.text() }]
        same.add(service)
        await expectFailure(.status, "POST") { try await service.GET().value }
        #expect(try await service.GET().value.statusCode == 200)
        #expect(stub.requests.filter { $0.method == .POST }.allSatisfy { $0.headers["Authorization"] == nil })
    }

    @Test func aFailedRefreshReachesAllAndIsTriedAgain() async throws {
        var (stub, service) = guarded()
        let gate = Gate()
        stub.on(.GET, "/") { request in
            try await gate.wait()
            return .status(request.headers["Authorization"] == "Bearer B" ? 200 : 401)
        }
        service.middleware = [
            .bearer(token: "A") { expired in
                refreshes.add(expired)
                if refreshes.all.count == 1 { throw Oops() }
                return "B"
            }
        ]
        let tasks = (0..<10).map { _ in service.GET() }
        try await eventually { stub.requests.count == 10 }
        gate.open()
        for task in tasks { await #expect(throws: Oops.self) { try await task.value } }
        #expect(try await service.GET().value.statusCode == 200 && refreshes.all == ["A", "A"])
    }

    @Test func credentialsStayWithTheirOrigin() async throws {
        var (stub, service) = stubbed(reply: .status(401))
        stub.on(.GET, "/away", reply: .redirect(to: "https://cdn.test/"))
        service.middleware = [.bearer(token: "A") { _ in throw Oops() }, .basic(user: "u", password: "p")]
        for path in ["https://cdn.test/", "https://h.test.evil.test/", "/away"] {
            await expectFailure(.status, "401") { try await service.GET(path).value }
        }
        await expectFailure(.status) { try await service.GET(options: [.Header("Authorization", "mine")]).value }
        #expect(stub.requests.map { $0.headers["Authorization"] } == [nil, nil, "Bearer A", nil, "mine"])
    }

    @Test func aPlainTokenWithNoRefreshGetsIts401() async {
        var (stub, service) = guarded()
        service.middleware = [.bearer(token: "A")]
        await expectFailure(.status, "401") { try await service.GET().value }
        #expect(stub.requests.count == 1)
    }

    @Test func basic() async throws {
        var (stub, service) = stubbed()
        service.middleware = [.basic(user: "é", password: "a:b")]
        _ = try await service.GET().value
        #expect(stub.requests[0].headers["Authorization"] == "Basic w6k6YTpi")
        service.middleware = [.basic(user: "a:b", password: "")]
        await expectFailure(.invalidRequest, "colon") { try await service.GET().value }
    }
}
