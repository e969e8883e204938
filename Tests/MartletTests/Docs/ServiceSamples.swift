import Martlet
import MartletTesting
import Testing

// The samples of "In a service". Its program is in Tests/Consumer.

func failover(_ replicas: [WebService], _ call: @Sendable (WebService) -> ServiceTask) async throws -> Response {
    var failure = ServiceError(.invalidRequest, "There are no replicas")
    for replica in replicas {
        do {
            return try await call(replica).value
        } catch let error as ServiceError where error.isUnsent {
            failure = error
        }
    }
    throw failure
}

struct CallFailed: Error { let status: String? }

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

    func grpcStatus(service: inout WebService, framedMessage: Data) async throws {
        service.transport = CurlTransport(http: .http2PriorKnowledge)
        service.options = [.Header("Content-Type", "application/grpc"), .Header("TE", "trailers")]

        let response = try await service.POST("/brew.Cellar/Count", options: [.Body(framedMessage)]).value
        let status = response.trailers["grpc-status"] ?? response.headers["grpc-status"]
        guard status == "0" else { throw CallFailed(status: status) }
    }

    @Suite(.bounded) struct ServiceSampleTests {
        @Test func aTracedPostReachesTheFirstReplicaThatRunsAndRefreshesItsToken() async throws {
            let server = try TestServer()
            server.on(.POST, "/orders", reply: .status(401), .status(201))
            let tokens = TokenSource(token: .init(value: "old"), refresh: { _ in .init(value: "new") })
            let replicas = ["127.0.0.2", "127.0.0.3", "127.0.0.1"].map { host in
                var service = WebService(baseURLString: "http://\(host):\(server.url.port!)")
                service.middleware = [tracing, .bearer(tokens)]
                return service
            }
            let response = try await Trace.$parent.withValue("00-ab-cd-01") {
                try await failover(replicas) { $0.POST("/orders", options: [.BodyText("ale")]) }
            }
            #expect(response.statusCode == 201)
            #expect(server.requests.map(\.bodyText) == ["ale", "ale"])
            #expect(server.requests.map { $0.headers["Authorization"] } == ["Bearer old", "Bearer new"])
            #expect(server.requests.first?.headers["traceparent"] == "00-ab-cd-01")
        }
    }
#endif
