import Martlet
import MartletTesting
import Testing

/// Against Django OAuth Toolkit and Django REST Framework.
@Suite(.bounded, .needs(.oauth), .serialized)
struct OAuthInteropTests {
    private struct Number: Decodable { let id: Int }

    private final class Tally: @unchecked Sendable {
        private let lock = NSLock()
        private var count = 0

        @discardableResult func add(_ more: Int = 1) -> Int {
            lock.withLock {
                count += more
                return count
            }
        }
    }

    private let calls = Tally()

    private func client(_ id: String, secret: String? = nil, _ way: OAuth2Client.Authentication = .basic)
        -> OAuth2Client
    {
        OAuth2Client(
            tokenURL: URL(string: Server.oauth.address + "/o/token/")!, clientID: id, clientSecret: secret,
            scopes: ["read"],
            authentication: way, transport: Spy(next: transports[0]) { [calls] _, _ in calls.add() })
    }

    private func service(_ tokens: TokenSource) -> WebService {
        var service = Server.oauth.service(transports[0])
        service.middleware = [.bearer(tokens)]
        return service
    }

    /// What a browser does with a sign-in page.
    private func callback(for login: OAuth2Client.Authorization) async throws -> URL {
        let response = try await WebService().GET(login.url.absoluteString, options: [.FollowRedirects(false)]).value
        return try #require(response.headers["Location"].flatMap(URL.init(string:)))
    }

    private func begin(_ client: OAuth2Client) -> OAuth2Client.Authorization {
        client.authorization(
            at: URL(string: Server.oauth.address + "/o/authorize/")!,
            redirectURL: URL(string: "http://127.0.0.1/callback")!)
    }

    @Test(arguments: [OAuth2Client.Authentication.basic, .body]) func clientCredentials(
        way: OAuth2Client.Authentication
    ) async throws {
        let tokens = TokenSource(clientCredentials: client("machine", secret: "open sesame:+/%", way))
        #expect(try await service(tokens).GET("/me").value.statusCode == 200)
        #expect(try #require(tokens.token?.expires).timeIntervalSinceNow > 35000)
        let refused = await failure(
            of: service(TokenSource(clientCredentials: client("machine", secret: "wrong", way))).GET("/me"))
        #expect(refused?.kind == .authentication)
        #expect(refused?.message.contains("invalid_client") == true)
    }

    @Test(arguments: [true, false]) func fiftyRequestsShareARefreshThatRotates(knowsExpiry: Bool) async throws {
        let app = client("app")
        let login = begin(app)
        var first = try await login.finish(with: callback(for: login))
        _ = try await service(TokenSource(app, token: first)).POST("/expire").value
        if knowsExpiry { first.expires = Date() }
        let tokens = TokenSource(app, token: first)
        let service = service(tokens)
        for task in (0..<50).map({ _ in service.GET("/me") }) { #expect(try await task.value.json()["user"] == "ada") }
        #expect(calls.add(0) == 2)
        #expect(tokens.token?.refreshToken != first.refreshToken)

        let stale = await failure(of: self.service(TokenSource(app, token: first)).GET("/me"))
        #expect(stale?.kind == .authentication)
        #expect(stale?.message.contains("invalid_grant") == true)
        _ = try await service.POST("/expire").value
        #expect(try await service.GET("/me").value.statusCode == 200)
    }

    @Test func aCodeIsWorthlessWithoutItsVerifier() async throws {
        let (mine, other) = (begin(client("app")), begin(client("app")))
        let stolen = try await callback(for: other).absoluteString.replacingOccurrences(
            of: other.state, with: mine.state)
        let error = await #expect(throws: ServiceError.self) { try await mine.finish(with: URL(string: stolen)!) }
        #expect(error?.message.contains("invalid_grant") == true)
    }

    private func discover(
        _ id: String, secret: String? = nil, scopes: [String], transport: any Transport = transports[0]
    ) async throws -> OAuth2Client {
        try await OAuth2Client(
            issuer: URL(string: Server.oauth.address + "/o")!, clientID: id, clientSecret: secret, scopes: scopes,
            transport: transport)
    }

    @Test func aDiscoveredSignInIsSavedAndFinished() async throws {
        let scopes = ["openid", "read"]
        let login = try await discover("app", scopes: scopes).authorization(
            redirectURL: URL(string: "http://127.0.0.1/callback")!)
        let saved = try JSONDecoder().decode(
            OAuth2Client.SavedAuthorization.self, from: JSONEncoder().encode(login.saved))
        var client = try await discover("app", scopes: scopes)
        let token = try await client.authorization(resuming: saved).finish(with: callback(for: login))
        #expect(token.idToken?.split(separator: ".").count == 3)
        #expect(token.fields["scope"] == "openid read")

        client.sendsScopeOnRefresh = true
        let renewed = try await client.refresh(token)
        #expect(renewed.idToken != nil)
        #expect(try await service(TokenSource(token: renewed)).GET("/me").value.json()["user"] == "ada")
    }

    /// Plays the user, who decides in a browser once the device has been told to wait.
    private struct DecidingUser: Transport {
        let action: String
        let device: @Sendable () -> OAuth2Client.DeviceAuthorization?

        func send(_ request: Request) async throws -> Response {
            let response = try await transports[0].send(request)
            guard try response.json()["error"] == "authorization_pending", let device = device() else {
                return response
            }
            var browser = Server.oauth.service(transports[0])
            browser.options.append(.FollowRedirects(false))
            let entered = try await browser.POST(device.url.absoluteString, parameters: ["user_code": device.userCode])
                .value
            _ = try await browser.POST(try #require(entered.headers["Location"]), parameters: ["action": action]).value
            return response
        }
    }

    private func signInOnADevice(_ id: String, secret: String? = nil, action: String) async throws -> TokenSource.Token
    {
        nonisolated(unsafe) var device: OAuth2Client.DeviceAuthorization?
        let client = try await discover(
            id, secret: secret, scopes: ["read"], transport: DecidingUser(action: action) { device })
        // The toolkit's metadata does not list this endpoint.
        device = try await client.deviceAuthorization(
            at: URL(string: Server.oauth.address + "/o/device-authorization/")!)
        let clock = InstantClock()
        defer { #expect(clock.sleeps == [.seconds(5), .seconds(5)]) }
        return try await #require(device).finish(clock: clock)
    }

    @Test(arguments: [("cli", nil), ("tv", "sesame")]) func theDeviceGrant(id: String, secret: String?) async throws {
        let token = try await signInOnADevice(id, secret: secret, action: "accept")
        #expect(try await service(TokenSource(token: token)).GET("/me").value.json()["user"] == "ada")
        let error = await #expect(throws: ServiceError.self) {
            try await signInOnADevice(id, secret: secret, action: "deny")
        }
        #expect(error?.kind == .authentication)
        #expect(error?.message.contains("access_denied") == true)
    }

    @Test func allThreePaginators() async throws {
        let service = service(TokenSource(clientCredentials: client("machine", secret: "open sesame:+/%")))
        let next = Paging.nextURL { try $0.json()["next"].string }
        let count: @Sendable (Response) throws -> Int = { try $0.json()["results"].array?.count ?? 0 }
        let ways: [(String, Paging)] = [
            ("/numbered", next), ("/offset", next), ("/cursor", next), ("/numbered", .pageNumber("page", count: count)),
            ("/offset", .offset("offset", count: count)),
        ]
        for (path, paging) in ways {
            let ids = try await service.pages(path, by: paging).items(Number.self, at: "results").reduce(into: []) {
                $0.append($1.id)
            }
            #expect(ids == Array(1...25), "\(path)")
        }
        let error = await failure(of: service.GET("/numbered?page=9"))
        #expect(error?.description.contains("404: Invalid page.") == true)
    }
}
