import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct DiscoveryTests {
    let stub = StubTransport()
    let callback = URL(string: "brew://done")!

    private func discover(_ issuer: String = "https://id.test/tenant", changing changes: JSON = [:]) async throws
        -> OAuth2Client
    {
        var metadata: JSON = [
            "issuer": "https://id.test/tenant", "token_endpoint": "https://tokens.test/token",
            "authorization_endpoint": "https://id.test/auth?p=1",
            "device_authorization_endpoint": "https://id.test/device",
        ]
        for (name, value) in changes.members { metadata[name] = value }
        stub.on(.GET, "/tenant/.well-known/openid-configuration", reply: .json(metadata))
        stub.on(.POST, "/token", reply: .json(["access_token": "t", "id_token": "i"]))
        return try await OAuth2Client(
            issuer: URL(string: issuer)!, clientID: "cli", clientSecret: "secret", scopes: ["openid"], transport: stub)
    }

    @Test(arguments: ["", "/"], ["", "/"]) func theEndpointsAreFound(asked: String, named: String) async throws {
        let client = try await discover(
            "https://id.test/tenant" + asked, changing: ["issuer": "https://id.test/tenant\(named)"])
        let login = try client.authorization(redirectURL: callback)
        #expect(login.url.absoluteString.hasPrefix("https://id.test/auth?p=1&client_id=cli"))
        #expect(try await login.finish(with: URL(string: "brew://done?code=c&state=\(login.state)")!).idToken == "i")
        stub.on(.POST, "/device", reply: .json(DeviceGrantTests.grant))
        #expect(try await client.deviceAuthorization().userCode == "WDJB-MJHT")
        #expect(stub.requests.map(\.url.host) == ["id.test", "tokens.test", "id.test"])
    }

    @Test(
        arguments: [
            ["issuer": "https://id.test/other"], ["issuer": "https://id.test/{tenantid}"],
            ["issuer": "http://id.test/tenant"],
            ["issuer": nil], ["token_endpoint": nil], ["token_endpoint": "http://tokens.test/token"],
            ["authorization_endpoint": "javascript://id.test/%0Aalert(1)"],
            ["device_authorization_endpoint": "/device"],
        ] as [JSON])
    func wrongMetadataIsRefused(change: JSON) async {
        await expectFailure(.decoding, change.members[0].key) { try await discover(changing: change) }
    }

    @Test func aWrongCallSaysWhatToWrite() async throws {
        for issuer in ["https://id.test/tenant?a=b", "https://id.test/tenant/.well-known/openid-configuration"] {
            await expectFailure(.invalidRequest, "issuer") { try await discover(issuer) }
        }
        let client = try await discover(changing: ["device_authorization_endpoint": nil])
        await expectFailure(.invalidRequest, "deviceAuthorization(at:)") { try await client.deviceAuthorization() }
        let plain = OAuth2Client(tokenURL: callback, clientID: "cli")
        await expectFailure(.invalidRequest, "not made from an issuer") {
            try plain.authorization(redirectURL: callback)
        }
    }

    @Test func aSignInIsRecordedWithoutItsCodeAndReplayed() async throws {
        func signIn(_ transport: any Transport) async throws -> TokenSource.Token {
            try await OAuth2Client(
                issuer: URL(string: "https://id.test/tenant")!, clientID: "cli", transport: transport
            )
            .deviceAuthorization().finish(clock: InstantClock())
        }
        let scratch = try Scratch()
        _ = try await discover()
        stub.on(.POST, "/device", reply: .json(DeviceGrantTests.grant))
        _ = try await signIn(RecordingTransport(to: scratch["r"], transport: stub))
        #expect(scratch["r"].contents?.contains("device-code-1234") == false)
        #expect(try await signIn(ReplayTransport(from: scratch["r"])).value == "REDACTED")
    }

    @Test func theSecretGoesAsTheProviderLists() async throws {
        for methods in [["client_secret_post"], ["client_secret_post", "client_secret_basic"], nil] as [JSON] {
            _ = try await discover(changing: ["token_endpoint_auth_methods_supported": methods]).clientCredentials()
        }
        #expect(
            stub.requests.filter { $0.method == .POST }.map { $0.bodyForm["client_secret"] } == ["secret", nil, nil])
    }

    @Test(arguments: [true, false]) func aCallbackMustNameTheIssuer(isPromised: Bool) async throws {
        let client = try await discover(changing: ["authorization_response_iss_parameter_supported": JSON(isPromised)])
        let login = try client.authorization(redirectURL: callback)
        func finish(_ more: String) async throws -> TokenSource.Token {
            try await login.finish(with: URL(string: "brew://done?code=c&state=\(login.state)\(more)")!)
        }
        await expectFailure(.authentication, "another provider") { try await finish("&iss=https://other.test") }
        #expect(try await finish("&iss=https%3A%2F%2Fid.test%2Ftenant").value == "t")
        #expect((try? await finish(""))?.value == (isPromised ? nil : "t"))
    }
}
