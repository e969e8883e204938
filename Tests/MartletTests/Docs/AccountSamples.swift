import Martlet

// The manual's samples about tokens and workloads. They are compiled and not run.

private struct Keychain { func save(_ token: TokenSource.Token?) {} }
private struct Browser { func open(_ url: URL) async -> URL { url } }

private let keychain = Keychain()
private let browser = Browser()

private func fetchToken(_ old: TokenSource.Token?) async throws -> TokenSource.Token { TokenSource.Token(value: "t") }

private func tokenSource(service: inout WebService, saved: TokenSource.Token?, password: String) async throws {
    let tokens = TokenSource(
        token: saved, onChange: { keychain.save($0) }, refresh: { old in try await fetchToken(old) })
    service.middleware = [.retry(), .bearer(tokens)]

    let login = service.POST("/login", parameters: ["password": password], options: [.Authenticate(false)])
    tokens.set(TokenSource.Token(value: try await login.value.text(), account: "ada"))

    tokens.signOut()
    service.cookies?.removeAll()
    await service.cache?.removeAll()
}

private func oauth(
    service: inout WebService, tokenURL: URL, authorizeURL: URL, redirectURL: URL, secret: String,
    saved: TokenSource.Token?
)
    async throws
{
    let client = OAuth2Client(tokenURL: tokenURL, clientID: "brew", clientSecret: secret, scopes: ["read"])
    service.middleware = [.bearer(TokenSource(clientCredentials: client))]

    let user = TokenSource(client, token: saved) { token in keychain.save(token) }
    service.middleware = [.retry(), .bearer(user)]

    let login = client.authorization(at: authorizeURL, redirectURL: redirectURL)
    user.set(try await login.finish(with: await browser.open(login.url)))
}

private func openID(issuer: URL, redirectURL: URL, callback: URL) async throws {
    let client = try await OAuth2Client(issuer: issuer, clientID: "brew", scopes: ["openid"])
    let login = try client.authorization(redirectURL: redirectURL)

    let stored = try JSONEncoder().encode(login.saved)

    let saved = try JSONDecoder().decode(OAuth2Client.SavedAuthorization.self, from: stored)
    let token = try await client.authorization(resuming: saved).finish(with: callback)
    keychain.save(token)
}

private func terminal(issuer: URL) async throws {
    let device = try await OAuth2Client(issuer: issuer, clientID: "cli").deviceAuthorization()
    print("Open", device.url, "and enter", device.userCode)
    let token = try await device.finish()
    keychain.save(token)
}

private func digest(service: inout WebService, name: String, password: String) {
    service.middleware = [.digest(user: name, password: password)]
}

private func workloads(service: inout WebService) {
    service.networkMiddleware = [.rateLimit(10, per: .seconds(1))]
    service.middleware = [.log(bodies: true, maxBodySize: 500, keeping: ["page"])]
}
