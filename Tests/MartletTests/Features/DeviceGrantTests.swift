import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct DeviceGrantTests {
    static let grant: JSON = [
        "device_code": "device-code-1234", "user_code": "WDJB-MJHT", "verification_uri": "https://id.test/go",
        "expires_in": 1800,
    ]
    let pending = Reply.json(["error": "authorization_pending"], status: 400)
    let granted = Reply.json(["access_token": "t"])
    let stub = StubTransport()
    let clock = InstantClock()

    private func begin(changing changes: JSON = [:]) async throws -> OAuth2Client.DeviceAuthorization {
        var grant = Self.grant
        for (name, value) in changes.members { grant[name] = value }
        stub.on(.POST, "/device", reply: .json(grant))
        let client = OAuth2Client(
            tokenURL: URL(string: "https://id.test/token")!, clientID: "cli", scopes: ["a", "b"],
            parameters: ["audience": "brew"], transport: stub)
        return try await client.deviceAuthorization(at: URL(string: "https://id.test/device")!)
    }

    @Test func itPollsAsOftenAsTheServerAllows() async throws {
        stub.on(
            .POST, "/token", reply: pending, .json(["error": "slow_down"], status: 403),
            .json(["error": "authorization_pending"], status: 428), .text("error=slow_down&interval=22"),
            .json(["error": "slow_down"], status: 429, headers: ["Retry-After": "40"]), granted)
        let token = try await begin().finish(account: "ada", clock: clock)
        #expect(token == TokenSource.Token(value: "t", account: "ada"))
        #expect(clock.sleeps == [5, 5, 10, 10, 22, 40].map { .seconds($0) })
        #expect(stub.requests[0].bodyForm == ["client_id": "cli", "scope": "a b", "audience": "brew"])
        #expect(stub.requests[1].bodyForm["device_code"] == "device-code-1234")
        #expect(stub.requests[1].bodyForm["grant_type"] == "urn:ietf:params:oauth:grant-type:device_code")
    }

    @Test(arguments: [(2, 2), ("7", 7), (0, 1), (-1, 5), ("nan", 5)] as [(JSON, Int)])
    func theIntervalComesInManyForms(sent: JSON, seconds: Int) async throws {
        stub.on(.POST, "/token", reply: granted)
        _ = try await begin(changing: ["interval": sent]).finish(clock: clock)
        #expect(clock.sleeps == [.seconds(seconds)])
    }

    @Test func itBacksOffAfterATransientFailure() async throws {
        stub.on(.POST, "/token", reply: .error(ServiceError(.connection, "down")), .status(503), pending, granted)
        _ = try await begin().finish(clock: clock)
        try #require(clock.sleeps.count == 4)
        #expect(clock.sleeps[1] >= .seconds(10))
        #expect(clock.sleeps[2] >= .seconds(20))
        #expect(clock.sleeps[3] == .seconds(5))
    }

    @Test func itStopsWhenTheCodeExpires() async throws {
        stub.on(.POST, "/token", reply: pending)
        await expectFailure(.authentication, "expired") {
            try await begin(changing: ["interval": 500]).finish(clock: clock)
        }
        #expect(clock.sleeps.count == 3)
        stub.on(.POST, "/token", reply: .error(ServiceError(.connection, "no route")))
        await expectFailure(.authentication, "no route") { try await begin().finish(clock: clock) }
    }

    @Test(arguments: ["access_denied", "expired_token", "authorization_declined"]) func aRefusalEndsIt(code: String)
        async
    {
        stub.on(.POST, "/token", reply: pending, .json(["error": JSON(code)], status: 400))
        await expectFailure(.authentication, code) { try await begin().finish(clock: clock) }
        #expect(clock.sleeps.count == 2)
    }

    @Test func aCancelEndsTheWait() async throws {
        let device = try await begin(changing: ["interval": 1000])
        let task = Task { try await device.finish() }
        task.cancel()
        await expectFailure(.cancelled) { try await task.value }
        #expect(stub.requests.count == 1)
    }

    @Test func whatIsShownIsSafe() async throws {
        let device = try await begin(changing: [
            "verification_uri": nil, "verification_url": "https://id.test/old", "user_code": "A\u{1B}B",
            "verification_uri_complete": "https://id.test/go?c=AB",
        ])
        #expect(device.url.path == "/old")
        #expect(device.completeURL?.query == "c=AB")
        #expect(device.userCode == "A B")
        stub.on(.POST, "/token", reply: .json(["error": "odd", "message": "no device-code-1234"], status: 400))
        let error = await expectFailure(.status, "no REDACTED") { try await device.finish(clock: clock) }
        var shown = "\(device) " + stub.requests[1].curlCommand()
        dump((device, error), to: &shown)
        #expect(!shown.contains("device-code-1234"))
    }

    @Test(arguments: [["verification_uri": "file:///etc"], ["device_code": nil], ["user_code": ""]] as [JSON])
    func anUnusableGrantIsAnError(change: JSON) async {
        await expectFailure(.decoding, change.members[0].key) { try await begin(changing: change) }
    }
}
