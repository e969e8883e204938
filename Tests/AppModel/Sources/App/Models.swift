import Martlet

// The samples of "In an app". Tests/AppModel links to this file, and runs them with an app's settings.

nonisolated struct Beer: Codable {
    let name: String
    let label: String
}

@MainActor
final class SearchModel {
    private(set) var beers: [Beer] = []
    private(set) var problem: String?
    private let service: WebService

    init(service: WebService) { self.service = service }

    func search(_ text: String) async {
        do {
            beers = try await service.GET("/beers", parameters: ["q": text]).decoded()
            problem = nil
        } catch {
            if !error.isCancellation { problem = error.localizedDescription }
        }
    }
}

@MainActor
final class LabelModel {
    private(set) var image: ResponseImage?
    private var task: ServiceTask?

    func show(_ beer: Beer, from service: WebService) {
        task?.cancel()
        image = nil
        task = service.GET(beer.label, options: [.CacheFor(.seconds(3600)), .ShareTransfer(true)])
            .responseImage { [weak self] image in self?.image = image }
    }

    deinit { task?.cancel() }
}

nonisolated protocol TokenStore: Sendable {
    func load() -> TokenSource.Token?
    func save(_ token: TokenSource.Token?)
}

@MainActor
final class AccountModel {
    private(set) var service: WebService
    private let tokens: TokenSource

    init(baseURL: URL, keychain: some TokenStore, cachesURL: URL) throws {
        let oauth = OAuth2Client(tokenURL: baseURL.appendingPathComponent("token"), clientID: "brew-app")
        tokens = TokenSource(oauth, token: keychain.load()) { token in keychain.save(token) }
        service = WebService(baseURL: baseURL)
        service.middleware = [.bearer(tokens)]
        service.cache = try ResponseCache(memoryCapacity: 4 << 20, diskCapacity: 50 << 20, directory: cachesURL)
    }

    func signIn(name: String, password: String) async throws {
        let form = ["name": name, "password": password]
        let json: JSON = try await service.POST("/login", parameters: form, options: [.Authenticate(false)]).decoded()
        tokens.set(.init(value: try json["token"].decode(), refreshToken: json["refresh"].string, account: name))
    }

    func signOut() async {
        tokens.signOut()
        await service.cache?.removeAll()
    }
}

@MainActor
func showCellar(from service: WebService, show: ([Beer]) -> Void) async throws {
    let stored = service.GET("/cellar", options: [.CachePolicy(.returnCacheDataDontLoad)])
    if let beers = try? await stored.decoded([Beer].self) { show(beers) }
    show(try await service.GET("/cellar").decoded())
}
