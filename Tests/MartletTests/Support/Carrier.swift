import Martlet
import MartletTesting

/// Every kind of transport that must carry live bodies alike.
enum Carrier: CaseIterable {
    #if os(Linux)
        case curl
    #endif
    case session
    case stub
    case own
    /// A stub whose WebSockets pass through the code for Apple's platforms. It carries bodies as the stub does.
    case appleSockets

    #if os(Linux)
        static let allCases: [Carrier] = [.curl, .session, .stub, .own]
    #else
        static let allCases: [Carrier] = [.session, .stub, .own]
    #endif

    /// What answers, and a service that talks to it.
    func connect() throws -> (Routes, WebService) {
        switch self {
        #if os(Linux)
            case .curl: return try Wire.curl.connect()
        #endif
        case .session: return try Wire.session.connect()
        case .stub: return stubbed(reply: .status(404))
        case .appleSockets:
            var (stub, service) = stubbed(reply: .status(404))
            service.transport = AppleSockets(network: stub)
            return (stub, service)
        case .own:
            var (server, service) = try Wire.session.connect()
            service.transport = SocketTransport()
            return (server, service)
        }
    }
}

/// These texts one after another, and then an error if one is given.
func pieces(_ texts: String..., failingWith error: (any Error)? = nil) -> AsyncThrowingStream<Data, any Error> {
    AsyncThrowingStream { continuation in
        for text in texts { continuation.yield(text.data) }
        continuation.finish(throwing: error)
    }
}

/// A transport that passes each request on, after which it may change the response.
struct Wrapper: Transport {
    let inner: any Transport
    var change: @Sendable (Response) -> Response = { $0 }

    func send(_ request: Request) async throws -> Response { change(try await inner.send(request)) }
}

extension Response {
    /// As a program that knows nothing of streams would copy it.
    var rebuilt: Response { Response(statusCode: statusCode, headers: headers, url: url, data: data) }
}

extension URL {
    var contents: String? { try? String(contentsOf: self, encoding: .utf8) }
}
