import Martlet
import MartletTesting
import Testing

// The samples of "In a service". Its program is in Tests/Consumer.

func failover(to replicas: [String]) -> ClosureMiddleware {
    ClosureMiddleware { original, next in
        var request = original
        for host in original.isServiceOrigin(original.url) ? replicas : [] {
            do { return try await next.send(request) } catch let error as ServiceError where error.isUnsent {
                var parts = URLComponents(url: request.url, resolvingAgainstBaseURL: false)
                parts?.host = host
                guard let url = parts?.url else { throw error }
                request.url = url
            }
        }
        return try await next.send(request)
    }
}

enum Trace {
    @TaskLocal static var parent: String?
}

let tracing = ClosureMiddleware.prepare { request in
    if request.isServiceOrigin(request.url) { request.headers["traceparent"] = Trace.parent }
}

func quietWatch(service: WebService) async throws {
    let watch = try await service.stream(.GET, "/pods?watch=1", options: [.IdleTimeout(nil)])
    for try await change in watch.jsonLines(JSON.self) { print(change["type"]) }
}

#if os(Linux)
    func trustFromMemory(service: inout WebService, authority: Data, certificate: Data, key: Data) {
        service.transport = CurlTransport(
            tls: .init(caPEM: authority, clientCertificate: .init(pem: certificate, keyPEM: key)),
            route: .direct, resolve: ["kubernetes": ["10.0.0.7", "10.0.0.8"]])
    }

    func grpcStatus(service: inout WebService, framedMessage: Data) async throws -> String? {
        service.transport = CurlTransport(http: .http2PriorKnowledge)
        service.options = [.Header("Content-Type", "application/grpc"), .Header("TE", "trailers")]

        let response = try await service.POST("/brew.Cellar/Count", options: [.Body(framedMessage)]).value
        let status = response.trailers["grpc-status"] ?? response.headers["grpc-status"]
        return status
    }

    @Suite(.bounded) struct ServiceSampleTests {
        @Test func aTracedPostReachesTheFirstReplicaThatRuns() async throws {
            let server = try TestServer()
            server.on(.POST, "/orders", reply: .status(201))
            var service = WebService(baseURLString: "http://127.0.0.2:\(server.url.port!)")
            service.middleware = [
                tracing, .basic(user: "ada", password: "sesame"), failover(to: ["127.0.0.3", "127.0.0.1"]),
            ]
            let task = Trace.$parent.withValue("00-ab-cd-01") { service.POST("/orders", options: [.BodyText("ale")]) }
            #expect(try await task.value.statusCode == 201)
            #expect(server.requests.map(\.bodyText) == ["ale"])
            #expect(server.requests.first?.headers["traceparent"] == "00-ab-cd-01")
            #expect(server.requests.first?.headers["Authorization"] != nil)
        }
    }
#endif
