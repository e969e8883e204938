import Martlet

// The manual's samples about bodies, middleware and transports. They are compiled and not run.

private struct TraceID { let text: String }

private func decrypt(_ piece: Data) -> Data { piece }

protocol OtherClient: Sendable {
    func open(_ method: Request.Method, _ url: URL, _ headers: Request.Headers, length: Int64?) -> any OtherExchange
}

protocol OtherExchange {
    var body: AsyncThrowingStream<Data, any Error> { get }

    func write(_ piece: Data) async throws
    func head() async throws -> (Int, Request.Headers)
}

struct Audit: Middleware {
    let url: URL

    func send(_ request: Request, next: any Transport) async throws -> Response {
        let response = try await next.send(request)
        _ = try await next.send(request.related(.POST, url: url, body: .init(Data(request.description.utf8))))
        return response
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

private func writingYourOwn(service: inout WebService) {
    service.networkMiddleware = [
        .process { response in if let stream = response.stream { response.stream = BodyStream(stream.map(decrypt)) } }
    ]
    service.middleware = [.prepare { request in request.headers["X-Request-ID"] = request.context[TraceID.self]?.text }]
    service.GET("/brewers", options: [.Context(TraceID(text: "a1"))])
}

private func filesAndStreams(service: WebService) {
    let (rows, writer) = AsyncStream<Data>.makeStream()
    service.POST("/import", options: [.BodyStream(rows), .CompressBody(true)])
    writer.yield(Data("Heron,NY\n".utf8))
    writer.finish()
}

private func requests(service: WebService, statusURL: URL) throws {
    let request = try service.makeRequest(.GET, "/brewers", parameters: ["state": "NY"])
    service.request(request)
    service.request(URLRequest(url: statusURL))
    WebService().GET(statusURL)
}
