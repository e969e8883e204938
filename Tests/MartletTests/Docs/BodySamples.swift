import Martlet

// The manual's samples about bodies, images, cookies, middleware and transports. They are compiled and not run.

private struct TraceID { let text: String }

private struct Export { func nextRow() async throws -> Data? { nil } }
private struct Keychain { func save(_ data: Data) throws {} }

private func decode(_ piece: Data) -> Data { piece }

protocol OtherClient: Sendable {
    func open(_ method: Request.Method, _ url: URL, _ headers: Request.Headers, length: Int64?) -> any OtherExchange
}

protocol OtherExchange {
    var body: AsyncThrowingStream<Data, any Error> { get }

    func write(_ piece: Data) async throws
    func head() async throws -> (Int, Request.Headers)
}

struct CSRF: Middleware {
    let tokenURL: URL

    func send(_ request: Request, next: any Transport) async throws -> Response {
        var request = request
        if request.method == .POST, request.isServiceOrigin(request.url) {
            let token = try await next.send(request.related(url: tokenURL))
            guard token.isSuccess else { throw ServiceError(.status, "There is no CSRF token", response: token) }
            request.headers["X-CSRF-Token"] = try token.text()
        }
        return try await next.send(request)
    }
}

struct Adapter: Transport {
    let client: OtherClient
    let cacheIdentity = ""

    func send(_ request: Request) async throws -> Response {
        let exchange = client.open(request.method, request.url, request.headers, length: request.body?.knownLength)
        if let body = request.body {
            for try await piece in body.pieces { try await exchange.write(piece) }
        }
        let (status, headers) = try await exchange.head()
        return Response(statusCode: status, headers: headers, url: request.url, stream: BodyStream(exchange.body))
    }
}

private func writingYourOwn(service: inout WebService) async throws {
    service.networkMiddleware = [
        .process { response in
            guard response.isSuccess else { return }
            if let stream = response.stream {
                response.stream = BodyStream(stream.map(decode))
            } else {
                response.data = decode(response.data)
            }
        }
    ]
    service.middleware = [.prepare { request in request.headers["X-Request-ID"] = request.context[TraceID.self]?.text }]
    _ = try await service.GET("/brewers", options: [.Context(TraceID(text: "a1"))]).value
}

private func uploads(service: WebService, fileURL: URL, jpeg: Data, export: Export) async throws {
    _ = try await service.PUT("/backup", options: [.BodyFile(fileURL)]).value
    _ = try await service.PUT("/part", options: [.BodyFile(fileURL, range: 0..<5_000_000)]).value

    var form = MultipartForm()
    form.append("Pale ale", name: "title")
    form.append(jpeg, name: "label", fileName: "label.jpg", contentType: "image/jpeg")
    form.append(file: fileURL, name: "tour")
    form.append(json: Brewer(name: "Heron"), name: "brewer")

    _ = try await service.POST("/upload", options: [.Multipart(form)])
        .uploadProgress { progress in print(progress.fraction ?? 0) }
        .value

    let rows = AsyncThrowingStream { try await export.nextRow() }
    _ = try await service.POST("/import", options: [.BodyStream(rows), .CompressBody(true)]).value
}

private func download(service: WebService, fileURL: URL) async throws {
    let response = try await service.GET("/big.iso", options: [.Download(to: fileURL)])
        .downloadProgress { progress in print(progress.completed, progress.total ?? 0) }
        .value
    print("Saved", response.suggestedFileName)
}

private func image(service: WebService, iconURLString: String) {
    service.GET(iconURLString, options: [.CacheFor(.seconds(3600)), .ShareTransfer(true)])
        .responseImage { image in print(image.format, image.width, image.height) }
        .responseError { error in print(error) }
}

private func cookies(service: inout WebService, saved: Data?, keychain: Keychain) throws {
    let jar = try saved.map { try JSONDecoder().decode(CookieJar.self, from: $0) } ?? CookieJar()
    service.cookies = jar

    // Before the program ends, drop the session cookies and save the rest.
    jar.removeAll { $0.expires == nil }
    try keychain.save(JSONEncoder().encode(jar))
}
