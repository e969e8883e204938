import Martlet
import MartletTesting
import Testing

private final class ClassWrapper: Transport {
    let inner: any Transport

    init(_ inner: any Transport) { self.inner = inner }

    func send(_ request: Request) async throws -> Response {
        try await inner.send(Request(request.method, url: request.url, headers: request.headers)).rebuilt
    }
}

private struct Account: Transport {
    let cacheIdentity: String

    func send(_ request: Request) -> Response {
        Response(headers: ["Cache-Control": "max-age=60"], url: request.url, data: cacheIdentity.data)
    }
}

/// Services that share a cache, and are different people to the server.
@Suite(.bounded, .serialized) struct CacheIdentityTests {
    let server = try! TestServer()
    let scratch = try! Scratch()

    init() {
        server.on(.GET, "/") { .text($0.headers["X-User"] ?? "nobody", headers: ["Cache-Control": "max-age=60"]) }
    }

    func transport(as user: String?) -> any Transport {
        let configuration = URLSessionConfiguration.ephemeral
        configuration.httpAdditionalHeaders = user.map { ["X-User": $0] }
        return URLSessionTransport(configuration: configuration)
    }

    func service(_ transport: any Transport, _ cache: ResponseCache) -> WebService {
        var service = WebService(baseURL: server.url)
        service.transport = transport
        service.cache = cache
        return service
    }

    @Test(arguments: [false, true]) func wrappedIdentitiesStayApart(isClass: Bool) async throws {
        let cache = ResponseCache()
        let users = ["ada", "bob", nil]
        let services = users.map { user in
            service(isClass ? ClassWrapper(transport(as: user)) : Wrapper(inner: transport(as: user)), cache)
        }
        for _ in 0..<2 {
            for (user, service) in zip(users, services) {
                #expect(try await service.GET().value.text() == user ?? "nobody")
            }
        }
        #expect(server.requests.count == 3)
    }

    @Test func ownTransportsGetDiskHitsAfterARestart() async throws {
        for source in [Response.Source.network, .cache] {
            let cache = try ResponseCache(diskCapacity: 1 << 20, directory: scratch.url)
            let transports: [(String, any Transport)] = [
                ("nobody", SocketTransport()), ("ada", Wrapper(inner: transport(as: "ada"))),
                ("bob", Account(cacheIdentity: "bob")), ("eve", Wrapper(inner: Account(cacheIdentity: "eve"))),
            ]
            for (user, transport) in transports {
                let response = try await service(transport, cache).GET().value
                #expect(try response.text() == user)
                #expect(response.source == source)
            }
        }
    }

    @Test func whatNetworkMiddlewareSignsIsNotStored() async throws {
        var service = WebService(baseURL: server.url)
        #expect(try await service.GET().value.text() == "nobody")
        service.networkMiddleware = [.prepare { $0.headers["X-User"] = "eve" }]
        #expect(try await service.GET().value.text() == "eve")
        service.cache = ResponseCache()
        for user in ["ada", "bob"] {
            service.networkMiddleware = [.prepare { $0.headers = ["Authorization": user, "X-User": user] }]
            #expect(try await service.GET().value.text() == user)
        }
    }
}
