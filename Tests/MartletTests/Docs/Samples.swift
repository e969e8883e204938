import Martlet
import MartletTesting
import Testing

// Further samples of the manual. Those that name no real server are compiled and not run.

struct Teapot: Error {}

private func fetchToken(replacing expired: String) async throws -> String { expired }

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
    let savedToken = ""
    var fileURL: URL { URL(fileURLWithPath: "file") }
    var cachesURL: URL { fileURL }
    var caURL: URL { fileURL }
    var certificateURL: URL { fileURL }
    var keyURL: URL { fileURL }
    var proxyURL: URL { fileURL }

    func cacheAndCookies1() async throws {
        var service = base
        let cache = try ResponseCache(memoryCapacity: 4 << 20, diskCapacity: 20 << 20, directory: cachesURL)
        service.cache = cache

        let response = try await service.GET("/brewers").value
        print(response.source == .cache, cache.memorySize, await cache.diskSize)
        await cache.remove(response.url)
        await cache.removeAll()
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
