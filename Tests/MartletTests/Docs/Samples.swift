import Martlet
import MartletTesting
import Testing

// Every Swift sample of the README and the manual. Those that name no real server are compiled and not run.

struct User: Decodable, Equatable { let name: String }
struct Teapot: Error {}

private func fetchToken(replacing expired: String) async throws -> String { expired }

extension WebService {
    func brewers(named name: String) -> ServiceTask { GET("/brewers", parameters: ["name": name]) }
}

extension ServiceTask {
    func responseBrewers(_ handler: @escaping @MainActor ([Brewer]) -> Void) -> Self {
        responseJSON { (page: [String: [Brewer]]) in handler(page["brewers"] ?? []) }
    }
}

struct Login: Endpoint {
    typealias Output = User
    let name: String
    let path = "/login"
    let method = Request.Method.POST
    var parameters: [String: Any]? { ["user": name] }
}

struct AddBrewer: Endpoint {
    typealias Output = Void
    let body: Brewer
    let path = "/brewers"
    let method = Request.Method.POST
    let query = ["notify": true]
}

enum Charts: Endpoint {
    case topFree, topPaid
    var path: String { self == .topFree ? "/top/free" : "/top/paid" }
}

protocol BillingEndpoint: Endpoint {}

extension BillingEndpoint {
    var baseURL: URL? { URL(string: "https://billing.example") }
    var apiVersion: String? { "v2" }
    var headers: [String: String] { ["X-Team": "billing"] }
}

struct Signer: Middleware {
    let key: String

    func send(_ request: Request, next: any Transport) async throws -> Response {
        var request = request
        if request.isServiceOrigin(request.url) { request.headers["X-Api-Key"] = key }
        return try await next.send(request)
    }
}

@Suite(.bounded) struct Samples {
    let base = WebService(baseURLString: "https://brew.example")
    let key = "", name = "", savedToken = "", iconURLString = ""
    let jpeg = Data()
    var fileURL: URL { URL(fileURLWithPath: "file") }
    var cachesURL: URL { fileURL }
    var caURL: URL { fileURL }
    var certificateURL: URL { fileURL }
    var keyURL: URL { fileURL }
    var proxyURL: URL { fileURL }

    func readme1() async throws {
        struct Brewer: Codable { let name: String }

        let service = WebService(baseURLString: "https://brew.example/api/v2")

        service.GET("/brewers", parameters: ["state": "New York"])
            .responseJSON { (brewers: [Brewer]) in print(brewers.count) }
            .responseError { error in print(error) }

        let json = try await service.GET("/brewers").value.json()
        print(json[0]["name"].string ?? "none")
    }

    func buildingAnAPIClient3() async throws {
        let service = base
        let user = try await service.send(Login(name: "ada")).value
        service.request(Charts.topFree).responseJSON { json in print(user, json["feed"]["entry"]) }
    }

    func buildingAnAPIClient5() async throws {
        let service = base
        let chain = service.send(Login(name: "ada"))
            .then { _ in service.send(Charts.topPaid) }
            .recover { _ in JSON.null }
            .then { chart in print(chart) }
            .catch { error in print(error) }
            .finally { print("done") }
        chain.cancel()
    }

    func buildingAnAPIClient6() async throws {
        let local = WebService(environment: .development("http://localhost:8080", headers: ["X-Env": "dev"]))
        let live = WebService(environment: .production("https://brew.example"))
        print(local, live)
    }

    func buildingAnAPIClient7() async throws {
        let service = base
        for try await brewer in service.pages("/brewers", parameters: ["per_page": 100]).items(Brewer.self) {
            print(brewer.name)
        }

        let pages = service.pages("/search", by: .cursor("after", at: "meta", "next"))
        for try await brewer in pages.items(Brewer.self, at: "data", "brewers") { print(brewer.name) }
    }

    func buildingAnAPIClient8() async throws {
        var service = base
        struct APIError: Error, Decodable { let errorMessage: String }

        service.mapError = { error in error.responseBody(as: APIError.self) ?? error }

        do {
            print(try await service.GET("/brewers").decoded([Brewer].self))
        } catch let error as APIError {
            print(error.errorMessage)
        }

        service.GET("/brewers").responseError(APIError.self) { error in print(error.errorMessage) }

        let task = service.send(AddBrewer(body: Brewer(name: "Heron"))).uploadProgress { progress in print(progress) }
        print(try await task.response.headers["Location"] ?? "")
    }

    func cacheAndCookies1() async throws {
        var service = base
        let cache = try ResponseCache(memoryCapacity: 4 << 20, diskCapacity: 20 << 20, directory: cachesURL)
        service.cache = cache

        let response = try await service.GET("/brewers").value
        print(response.source == .cache, cache.memorySize, await cache.diskSize)
        await cache.remove(response.url)
        await cache.removeAll()
    }

    func cacheAndCookies2() async throws {
        let service = base
        service.GET(iconURLString, options: [.CacheFor(.seconds(3600)), .ShareTransfer(true)])
            .responseImage { image in print(image.format, image.width, image.height, image.data.count) }
    }

    func cacheAndCookies3() async throws {
        var service = base
        let jar = CookieJar()
        service.cookies = jar
        print(jar.all.map(\.name))

        let saved = try JSONEncoder().encode(jar)
        service.cookies = try JSONDecoder().decode(CookieJar.self, from: saved)
        jar.removeAll { $0.expires == nil }
    }

    func errorsAndLimits1() async throws {
        let service = base
        do {
            _ = try await service.GET("/brewers").value
        } catch let error as ServiceError where error.kind == .status {
            print(error.response?.statusCode ?? 0, try error.response?.text() ?? "")
        }
    }

    func filesAndStreams1() async throws {
        let service = base
        var form = MultipartForm()
        form.append("Pale ale", name: "title")
        form.append(jpeg, name: "label", fileName: "label.jpg", contentType: "image/jpeg")
        form.append(file: fileURL, name: "tour")
        form.append(json: Brewer(name: "Heron"), name: "brewer")

        service.POST("/upload", options: [.Multipart(form)]).uploadProgress { progress in print(progress.fraction ?? 0)
        }
        service.PUT("/backup", options: [.BodyFile(fileURL)])
    }

    func filesAndStreams2() async throws {
        let service = base
        service.GET("/big.iso", options: [.Download(to: fileURL)])
            .downloadProgress { progress in print(progress.completed, progress.total ?? 0) }
            .responseFile { url, response in print(url, response.suggestedFileName) }
    }

    func filesAndStreams3() async throws {
        let service = base
        let stream = try await service.stream(.POST, "/chat", options: [.BodyJSON(["prompt": "Which ale?"])])
        print(stream.response.statusCode)
        for try await event in stream.events { print(event.type, event.data) }
    }

    func filesAndStreams4() async throws {
        let service = base
        for try await event in service.events("/feed") { print(event.id ?? "", event.data) }
    }

    func gettingStarted1() async throws {
        struct Brewer: Codable { let name: String }

        let service = WebService(baseURLString: "https://brew.example/api/v2")

        service.GET("/brewers", parameters: ["state": "New York"])
            .responseJSON { (brewers: [Brewer]) in print(brewers.count) }
            .responseError { error in print(error) }
    }

    func gettingStarted2() async throws {
        let service = base
        let brewers = try await service.GET("/brewers").value.decode([Brewer].self)
        print(brewers.map(\.name))
    }

    func gettingStarted3() async throws {
        let service = base
        let json = try await service.GET("/feed").value.json()
        let name = json["entries"][0]["name"].string
        let brewers = try json["entries"].decode([Brewer].self)
        print(name ?? "none", brewers.count, json["total"].int ?? 0)
    }

    func handlersAndAwait1() async throws {
        let service = base
        service.GET("/brewers")
            .response { data, response in print(response.statusCode, data.count) }
            .responseJSON { json in print(json[0]["name"]) }
            .responseJSON { (brewers: [Brewer]) in print(brewers) }
            .responseString(queue: .global()) { text in print(text) }
            .responseError { error in print(error) }
    }

    func handlersAndAwait2() async throws {
        let service = base
        let task = service.GET("/brewers")
        let response = try await task.value
        print(response.headers["etag"] ?? "", response.url, try response.text())
        await task.finished()
    }

    func requests1() async throws {
        var brews = WebService(baseURLString: "https://brew.example/api/v2")
        brews.options = [.Header("X-Client", "ios"), .Query(["key": key]), .Timeout(.seconds(30))]

        brews.GET("/brewers/\(segment: name)")
        brews.POST("/brewers", parameters: ["name": name], options: [.ParameterEncoding(.JSON)])
        brews.PUT("/brewers/7", options: [.BodyJSON(Brewer(name: name))])
        brews.request(Request.Method("PROPFIND"), "/files")
    }

    func requests2() async throws {
        var service = base
        service.coding = .snakeCase
        service.coding = JSONCoding(decoder: { $0.dateDecodingStrategy = .secondsSince1970 })
    }

    @Test func testingYourClient1() async throws {
        let stub = StubTransport()
        stub.on(.GET, "/api/brewers", reply: .status(503), .json([["name": "Heron"]]))
        stub.on(.POST, "/api/brewers") { request in .json(request.bodyJSON, status: 201) }

        let clock = InstantClock()
        var service = WebService(baseURLString: "https://brew.example/api")
        service.transport = stub
        service.middleware = [.retry(clock: clock)]

        let brewers = try await service.GET("/brewers", parameters: ["state": "NY"]).value.decode([Brewer].self)
        #expect(brewers.count == 1 && clock.sleeps.count == 1)
        #expect(stub.requests.map(\.query) == [["state": "NY"], ["state": "NY"]])
    }

    @Test func testingYourClient2() async throws {
        let server = try TestServer()
        defer { server.stop() }
        server.on(.GET, "/big", reply: .text("0123456789").cut(after: 5))

        let service = WebService(baseURL: server.url)
        let error = await #expect(throws: ServiceError.self) { try await service.GET("/big").value }
        #expect(error?.kind == .connection)
    }

    func testingYourClient3() async throws {
        var service = base
        service.transport =
            FileManager.default.fileExists(atPath: fileURL.path)
            ? try ReplayTransport(from: fileURL)
            : RecordingTransport(to: fileURL, redacting: ["X-Customer"], keeping: ["page"])
    }

    #if os(Linux)
        func transportsAndTLS1() async throws {
            var service = base
            service.transport = CurlTransport(
                tls: .init(
                    caFile: caURL,
                    pinnedKeys: ["sha256/47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU="],
                    clientCertificate: .init(file: certificateURL, keyFile: keyURL)),
                route: .proxy(proxyURL))

            let metrics = try await service.GET().value.metrics
            print(metrics?.protocolName ?? "", metrics?.firstByte ?? .zero, metrics?.reusedConnection ?? false)
        }
    #endif

    func transportsAndTLS2() async throws {
        var service = base
        let configuration = URLSessionConfiguration.default
        configuration.httpMaximumConnectionsPerHost = 4
        service.transport = URLSessionTransport(configuration: configuration) { challenge in
            challenge.protectionSpace.host == "brew.example"
                ? (.performDefaultHandling, nil) : (.cancelAuthenticationChallenge, nil)
        }
    }

    func transportsAndTLS3() async throws {
        var service = base
        service.dataTaskSource = URLSession.shared
    }

    func usingMiddleware1() async throws {
        var service = base
        service.middleware = [
            .retry(maxAttempts: 3),
            .bearer(token: savedToken) { expired in try await fetchToken(replacing: expired) },
            .prepare { request in request.headers["X-Request-ID"] = UUID().uuidString },
            .process { response in if let date = response.headers["Sunset"] { print("This API ends on", date) } },
            .log(),
        ]
        service.mapError = { error in error.statusCode == 418 ? Teapot() : error }
    }
}
