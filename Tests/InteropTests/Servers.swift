import Martlet
import Testing

/// The servers that `.ci/with-servers` starts, by the variables that name them.
enum Server: String, Codable {
    case httpbin = "MARTLET_HTTPBIN"
    case nginx = "MARTLET_NGINX"
    case tls = "MARTLET_NGINX_TLS"
    case mutual = "MARTLET_NGINX_MUTUAL"
    case selfSigned = "MARTLET_NGINX_SELF_SIGNED"
    case tlsHTTP1 = "MARTLET_NGINX_TLS_HTTP1"
    case scripted = "MARTLET_SCRIPTED"
    case narrow = "MARTLET_SCRIPTED_NARROW"
    case scriptedPlain = "MARTLET_SCRIPTED_PLAIN"
    /// The scripted server's TLS port, at a round trip of 50 ms.
    case distant = "MARTLET_SCRIPTED_DISTANT"
    case websockets = "MARTLET_WEBSOCKETS"
    case aiohttp = "MARTLET_AIOHTTP"
    case oauth = "MARTLET_OAUTH"
    case grpc = "MARTLET_GRPC"
    case files = "MARTLET_NGINX_FILES"
    case proxy = "MARTLET_PROXY"
    case nodeProxy = "MARTLET_NODE_PROXY"
    case nodeProxyTLS = "MARTLET_NODE_PROXY_TLS"
    case socks = "MARTLET_SOCKS"
    /// Gives the addresses of five web servers, and reloads them.
    case webServers = "MARTLET_WEB_SERVERS"
    /// `.ci/with-s3` starts this one.
    case s3 = "MARTLET_S3"

    var address: String { ProcessInfo.processInfo.environment[rawValue] ?? "" }

    func service(_ transport: any Transport) -> WebService {
        var service = WebService(baseURLString: address)
        service.transport = transport
        service.options = [.Timeout(.seconds(60))]
        return service
    }

    /// A certificate, key or socket of nginx's, or a file under its `www`.
    static func file(_ name: String) -> URL { URL(fileURLWithPath: files.address).appendingPathComponent(name) }
}

extension Trait where Self == ConditionTrait {
    static func needs(_ servers: Server...) -> Self {
        .enabled(
            if: servers.allSatisfy { !$0.address.isEmpty },
            "Needs \(servers.map(\.rawValue).joined(separator: ", ")); run .ci/with-servers swift test")
    }
}

extension Trait where Self == TimeLimitTrait {
    /// Every suite has it, so that a test which hangs fails under its own name.
    static var bounded: Self { .timeLimit(.minutes(5)) }
}

#if os(Linux)
    let transports: [any Transport] = [CurlTransport(), URLSessionTransport()]
#else
    let transports: [any Transport] = [URLSessionTransport()]
#endif

func failure(of task: ServiceTask) async -> ServiceError? {
    await #expect(throws: ServiceError.self) { try await task.value }
}

/// Shows each exchange as the wire has it.
struct Spy: Transport {
    let next: any Transport
    let look: @Sendable (Request, Response) -> Void

    var cacheIdentity: String { next.cacheIdentity }

    func send(_ request: Request) async throws -> Response {
        let response = try await next.send(request)
        look(request, response)
        return response
    }
}
