import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct TokenTests {
    static let fields: JSON = [
        "id_token": "id-secret", "instance_url": "https://eu.test",
        "team": ["big_id": 9_007_199_254_740_993, "x": nil],
    ]

    var token: TokenSource.Token {
        var token = TokenSource.Token(
            value: "t", refreshToken: "r", expires: Date(timeIntervalSince1970: 1e9), account: "ada")
        token.fields = Self.fields
        return token
    }

    @Test func fieldsOutlastARefreshThatOmitsThem() async throws {
        let stub = StubTransport()
        stub.on(
            .POST, "/token", reply: .json(["access_token": "new", "id_token": nil, "instance_url": "https://us.test"]))
        let client = OAuth2Client(tokenURL: URL(string: "https://id.test/token")!, clientID: "app", transport: stub)
        let new = try await client.refresh(token)
        #expect(new.idToken == "id-secret")
        #expect(
            new.fields == ["id_token": "id-secret", "instance_url": "https://us.test", "team": Self.fields["team"]])
        var shown = "\(new) \(String(reflecting: new))"
        dump((new, TokenSource(token: new)), to: &shown)
        #expect(!shown.contains("id-secret"))
        #expect(!shown.contains("us.test"))
    }

    @Test(arguments: [nil, "ada", "bob"]) func onlyTheSameUserInherits(account: String?) async throws {
        let tokens = TokenSource(token: token) { _ in TokenSource.Token(value: "new", account: account) }
        var service = stubbed().1
        service.middleware = [.bearer(tokens)]
        _ = try? await service.GET().value
        #expect(tokens.token?.value == "new")
        #expect(tokens.token?.idToken == (account == "bob" ? nil : "id-secret"))
        #expect(tokens.token?.refreshToken == (account == "bob" ? nil : "r"))
    }

    @Test func everyCoderKeepsTheFields() throws {
        let type = TokenSource.Token.self
        #expect(try JSONDecoder().decode(type, from: JSONEncoder().encode(token)) == token)
        #expect(try PropertyListDecoder().decode(type, from: PropertyListEncoder().encode(token)) == token)
        #expect(try JSONCoding.snakeCase.decode(type, fromUTF8: JSONCoding.snakeCase.encode(token)) == token)
    }

    @Test func aReleasedTokenDecodesAndALaterOneDoesNot() throws {
        func decode(_ text: String) throws -> TokenSource.Token {
            try JSONDecoder().decode(TokenSource.Token.self, from: text.data)
        }
        var released = token
        released.fields = [:]
        #expect(try decode(#"{"account":"ada","expires":21692800,"refreshToken":"r","value":"t"}"#) == released)
        #expect(try decode(#"{"value":"t"}"#) == TokenSource.Token(value: "t"))
        #expect(throws: DecodingError.self) { try decode(#"{"version":3,"value":"t"}"#) }
        #expect(throws: DecodingError.self) { try decode(#"{"version":2,"value":"t","fields":"{"}"#) }
    }

    @Test func aTrailingClosureThatReturnsATokenIsARefresh() async throws {
        let new = TokenSource.Token(value: "new")
        @discardableResult @Sendable func fetch() -> TokenSource.Token { new }
        let sources = [
            TokenSource(token: nil) { _ in new }, TokenSource(token: nil) { _ in fetch() }, TokenSource { _ in new },
            TokenSource(token: nil) { _ in await Task { new }.value },
            TokenSource(token: nil) { old in
                if let old { return old }
                return new
            },
        ]
        for source in sources {
            let request = try await sent { $0.GET(options: [.Middleware(.bearer(source))]) }
            #expect(request.headers["Authorization"] == "Bearer new")
        }
    }

    @Test func aSourceMayNeverRefresh() async throws {
        var (stub, service) = stubbed(reply: .status(401))
        let changes = Log<String?>()
        let tokens = TokenSource(token: nil) { changes.add($0?.value) }
        service.middleware = [.bearer(tokens)]
        for change in [{}, { tokens.set(token) }, tokens.signOut] {
            change()
            await expectFailure(.status, "401") { try await service.GET().value }
        }
        #expect(stub.requests.map { $0.headers["Authorization"] } == [nil, "Bearer t", nil])
        #expect(changes.all == ["t", nil])
    }

    @Test(arguments: Wire.allCases) func anExpiredTokenWithNoRefreshLeavesAQueue(wire: Wire) async throws {
        var (server, service) = try wire.connect()
        server.on(.GET, "/", reply: .status(200).delayed(by: .milliseconds(5)))
        service.transport = wire.transport(connections: 1)
        service.middleware = [.bearer(TokenSource(token: token))]
        for task in (0..<8).map({ _ in service.GET() }) { _ = try await task.value }
        #expect(server.requests.map { $0.headers["Authorization"] } == Array(repeating: "Bearer t", count: 8))
    }
}
