import Martlet

// The samples of "In an app" and "Background transfers". Tests/AppModel links to this file, and runs them with
// an app's settings.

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
    private(set) var problem: String?
    private var task: ServiceTask?

    func show(_ beer: Beer, from service: WebService) {
        task?.cancel()
        image = nil
        problem = nil
        task = service.GET(beer.label, options: [.CacheFor(.seconds(3600)), .ShareTransfer(true)])
            .responseImage { [weak self] image in self?.image = image }
            .responseError { [weak self] error in
                if !error.isCancellation { self?.problem = error.localizedDescription }
            }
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
        service.cookies = CookieJar()
        service.cache = try ResponseCache(memoryCapacity: 4 << 20, diskCapacity: 50 << 20, directory: cachesURL)
    }

    func signIn(name: String, password: String) async throws {
        let form = ["name": name, "password": password]
        let json: JSON = try await service.POST("/login", parameters: form, options: [.Authenticate(false)]).decoded()
        tokens.set(.init(value: try json["token"].decode(), refreshToken: json["refresh"].string, account: name))
    }

    func signOut() async {
        tokens.signOut()
        service.cookies?.removeAll()
        await service.cache?.removeAll()
    }
}

@MainActor
func showCellar(from service: WebService, show: ([Beer]) -> Void) async throws {
    // If nothing usable is stored, the second request is enough.
    let stored = service.GET("/cellar", options: [.CachePolicy(.returnCacheDataDontLoad)])
    if let beers = try? await stored.decoded([Beer].self) { show(beers) }
    show(try await service.GET("/cellar").decoded())
}

nonisolated struct Refusal: Decodable { let message: String }

func message(for error: any Error) -> String {
    if error.isOffline { return "The cellar will be back when you are online." }
    return error.responseBody(as: Refusal.self)?.message ?? error.localizedDescription
}

nonisolated struct UploadPhoto: Endpoint {
    let file: URL
    let method = Request.Method.PUT
    let path = "/photos/label"
    var options: [Request.Option] { [.BodyFile(file), .AvoidNetworks(.constrained)] }
}

func upload(_ file: URL, with service: WebService, in session: URLSession) async throws {
    var request = try await service.urlRequest(for: UploadPhoto(file: file))
    var source = file
    if let body = request.httpBody {
        source = file.appendingPathExtension("body")
        try body.write(to: source)
    }
    request.httpBody = nil
    request.httpBodyStream = nil
    session.uploadTask(with: request, fromFile: source).resume()
}

func download(_ name: String, with service: WebService, in session: URLSession) async throws {
    let request = try service.makeRequest(.GET, "/videos/\(segment: name)", options: [.AvoidNetworks(.cellular)])
    let task = session.downloadTask(with: try await service.urlRequest(for: request))
    task.taskDescription = name
    task.resume()
}

nonisolated final class TransferDelegate: NSObject, URLSessionDownloadDelegate {
    private let folder: URL
    private let onFailure: @Sendable (any Error) -> Void

    init(folder: URL, onFailure: @escaping @Sendable (any Error) -> Void) {
        self.folder = folder
        self.onFailure = onFailure
    }

    func urlSession(_ session: URLSession, downloadTask: URLSessionDownloadTask, didFinishDownloadingTo file: URL) {
        guard let head = downloadTask.response as? HTTPURLResponse, Response(head).isSuccess else { return }
        // Only the last component, so that a name such as "../x" stays inside the folder.
        let name = URL(fileURLWithPath: downloadTask.taskDescription ?? file.path).lastPathComponent
        let target = folder.appendingPathComponent(name)
        do { try FileManager.default.moveItem(at: file, to: target) } catch { onFailure(error) }
    }

    func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
        if let error { return onFailure(error) }
        guard let head = task.response as? HTTPURLResponse, !Response(head).isSuccess else { return }
        onFailure(ServiceError(.status, "The server refused a transfer", response: Response(head)))
    }
}
