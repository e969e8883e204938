import Martlet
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
