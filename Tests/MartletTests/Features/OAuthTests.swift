import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct OAuthTests {
    let stub = StubTransport()
    let saved = TokenSource.Token(value: "old", refreshToken: "refresh-secret", account: "ada")

    private func client(
        answering reply: Reply, secret: String? = "s3 cr:t", _ way: OAuth2Client.Authentication = .basic
    ) -> OAuth2Client {
        stub.on(.POST, "/token", reply: reply)
        return OAuth2Client(
            tokenURL: URL(string: "https://id.test/token")!, clientID: "my app", clientSecret: secret,
            scopes: ["read", "write"],
            authentication: way, parameters: ["audience": "brew"], transport: stub)
    }

    @Test func theSecretGoesEitherWay() async throws {
        let reply = Reply.json(["access_token": "t", "token_type": "bearer"])
        _ = try await client(answering: reply).clientCredentials()
        #expect(
            stub.requests[0].headers["Authorization"] == "Basic " + "my%20app:s3%20cr%3At".data.base64EncodedString())
        #expect(
            stub.requests[0].bodyForm == [
                "grant_type": "client_credentials", "scope": "read write", "audience": "brew",
            ])
        let token = try await client(answering: reply, .body).refresh(saved)
        #expect(stub.requests[1].headers["Authorization"] == nil)
        #expect(stub.requests[1].bodyForm["client_secret"] == "s3 cr:t")
        #expect(token == TokenSource.Token(value: "t", refreshToken: "refresh-secret", account: "ada"))
    }

    @Test(
        arguments: [(3600, 3600), ("3600", 3600), (3599.9, 3600), (nil, nil), ("soon", nil), ("nan", nil), (0, nil)]
            as [(JSON, Double?)])
    func expiresInComesInManyForms(sent: JSON, life: Double?) async throws {
        let token = try await client(answering: .json(["access_token": "t", "expires_in": sent])).clientCredentials()
        #expect(token.expires.map { ($0.timeIntervalSinceNow / 600).rounded() * 600 } == life)
    }

    @Test func aRefusalIsToldFromAFailureThatMayPass() async throws {
        let refusal: JSON = ["error": "invalid_grant", "error_description": "refresh-secret was revoked"]
        for status in [200, 400] {
            let error = await expectFailure(.authentication, "invalid_grant: REDACTED was revoked") {
                try await client(answering: .json(refusal, status: status)).refresh(saved)
            }
            #expect(error?.statusCode == status)
        }
        await expectFailure(.authentication, "INVALID_GRANT") {
            try await client(answering: .json(["error": "INVALID_GRANT"], status: 400)).refresh(saved)
        }
        await expectFailure(.status, "busy") {
            try await client(answering: .json(["error": "busy"], status: 503)).refresh(saved)
        }
        await expectFailure(.status, "307") {
            try await client(answering: .redirect(to: "https://other.test", status: 307)).refresh(saved)
        }
        await expectFailure(.connection) {
            try await client(answering: .error(ServiceError(.connection, "offline"))).refresh(saved)
        }
        await expectFailure(.decoding, "access_token") {
            try await client(answering: .text("<html>Hotel Wi-Fi")).refresh(saved)
        }
        await expectFailure(.decoding, "mac") {
            try await client(answering: .json(["access_token": "t", "token_type": "mac"])).refresh(saved)
        }
        await expectFailure(.authentication, "sign in") {
            try await client(answering: .status(200)).refresh(.init(value: "t"))
        }
    }

    @Test(arguments: ["bot", "BearerToken", "", "user", nil] as [JSON]) func mostTypesMeanBearer(type: JSON)
        async throws
    {
        let reply = Reply.json(["access_token": "t", "token_type": type, "refresh_token": "rotated"])
        #expect(try await client(answering: reply).refresh(saved).refreshToken == "rotated")
    }

    @Test func aTokenThatNeedsAProofIsRefused() async {
        await expectFailure(.decoding, "DPoP") {
            try await client(answering: .json(["access_token": "t", "token_type": "DPoP"])).clientCredentials()
        }
    }

    @Test(arguments: ["application/x-www-form-urlencoded", "text/plain", "text/html"])
    func aFormIsRead(type: String) async throws {
        func answer(_ form: String) async throws -> TokenSource.Token {
            try await client(answering: .text(form, headers: ["Content-Type": type])).clientCredentials()
        }
        let token = try await answer("scope=repo%2Cgist+user&expires_in=3600&token_type=bearer&access_token=t\n")
        #expect(token.value == "t")
        #expect(token.fields == ["scope": "repo,gist user"])
        #expect(token.expires != nil)
        await expectFailure(.authentication, "bad_verification_code") {
            try await answer("error=bad_verification_code")
        }
        await expectFailure(.decoding, "nor a form") { try await answer("<a href='/?a&error=invalid_grant&b'>") }
    }

    @Test(arguments: [
        Reply.text("<html>Bad Request</html>", status: 400), .text("<html>Proxy</html>", status: 401),
        .json(["message": "Forbidden"], status: 403), .json(["error": "service_unavailable"], status: 400),
        .json(["ok": false, "error": "internal_error"]), .json(["error": "bad_gateway"], status: 400),
        .json(["error": "invalid_grant"], status: 503),
    ])
    func onlyAKnownRefusalSignsTheUserOut(reply: Reply) async {
        await expectFailure(.status) { try await client(answering: reply).refresh(saved) }
    }

    @Test func aRefreshMayNameItsScopes() async throws {
        var app = client(answering: .json(["access_token": "t"]))
        _ = try await app.refresh(saved)
        app.sendsScopeOnRefresh = true
        _ = try await app.refresh(saved)
        #expect(stub.requests.map { $0.bodyForm["scope"] } == [nil, "read write"])
    }

    @Test func aSignInIsFinishedElsewhere() async throws {
        let reply = Reply.json(["access_token": "t"])
        let login = client(answering: reply).authorization(
            at: URL(string: "https://id.test/auth")!, redirectURL: URL(string: "brew://done")!)
        let callback = URL(string: "brew://done?code=c&state=\(login.state)")!
        let stored = try JSONCoding.snakeCase.encode(login.saved)
        #expect(
            try JSON(data: stored).members.map(\.key).sorted() == [
                "client", "endpoint", "redirect", "state", "url", "verifier", "version",
            ])
        let saved = try JSONDecoder().decode(OAuth2Client.SavedAuthorization.self, from: stored)
        _ = try await client(answering: reply).authorization(resuming: saved).finish(with: callback)
        _ = try await login.finish(with: callback)
        #expect(stub.requests[0].bodyForm == stub.requests[1].bodyForm)

        var shown = "\(saved)"
        dump((saved, login), to: &shown)
        #expect(!shown.contains(try #require(stub.requests[0].bodyForm["code_verifier"])))
        let other = OAuth2Client(tokenURL: URL(string: "https://other.test/token")!, clientID: "my app")
        await expectFailure(.invalidRequest, "another client") { try other.authorization(resuming: saved) }
    }

    @Test func pkceCanBeLeftOut() async throws {
        var app = client(answering: .json(["access_token": "t"]))
        app.usesPKCE = false
        let login = app.authorization(
            at: URL(string: "https://id.test/auth")!, redirectURL: URL(string: "brew://done")!)
        #expect(!login.url.absoluteString.contains("code_challenge"))
        _ = try await login.finish(with: URL(string: "brew://done?code=c&state=\(login.state)")!)
        #expect(stub.requests[0].bodyForm["code_verifier"] == nil)
    }

    @Test func aSignInChecksItsState() async throws {
        let app = client(answering: .json(["access_token": "t"]), secret: nil)
        let login = app.authorization(
            at: URL(string: "https://id.test/auth?tenant=a%20b&state=x")!, redirectURL: URL(string: "brew://done")!)
        let query = Request(url: login.url).query
        #expect(query["tenant"] == "a b")
        #expect(query["state"] == login.state)
        #expect(query["redirect_uri"] == "brew://done")
        #expect(query["code_challenge"]?.count == 43)
        func finish(_ query: String) async throws -> TokenSource.Token {
            try await login.finish(with: URL(string: "brew://done?" + query)!, account: "ada")
        }
        for wrong in ["code=c", "code=c&state=other", "code=c&state=other&state=\(login.state)"] {
            await expectFailure(.authentication, "state") { try await finish(wrong) }
        }
        await expectFailure(.authentication, "access_denied: No thanks") {
            try await finish("error=access_denied&error_description=No+thanks&state=\(login.state)")
        }
        await expectFailure(.connection, "temporarily_unavailable") {
            try await finish("error=temporarily_unavailable&state=\(login.state)")
        }
        #expect(stub.requests.isEmpty)
        #expect(try await finish("code=c%2Fd&state=\(login.state)#_=_").account == "ada")
        #expect(stub.requests[0].bodyForm["code"] == "c/d")
        #expect(stub.requests[0].bodyForm["client_id"] == "my app")
    }
}
