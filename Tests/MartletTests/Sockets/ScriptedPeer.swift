import Martlet
import MartletTesting

/// A server's frame, with its first byte as given.
func frame(_ first: UInt8, _ payload: some Collection<UInt8> = [UInt8](), statedLength: Int? = nil) -> Data {
    let count = statedLength ?? payload.count
    let size = count < 126 ? 0 : count < 65536 ? 2 : 8
    let length = (0..<size).reversed().map { UInt8(truncatingIfNeeded: count >> (8 * $0)) }
    return Data([first, size == 0 ? UInt8(count) : size == 2 ? 126 : 127] + length + payload)
}

func closeFrame(_ code: Int, _ reason: String = "") -> Data {
    frame(0x88, [UInt8(code >> 8), UInt8(code & 0xFF)] + reason.utf8)
}

/// A transport, of public API alone, whose server sends exactly these bytes. The fuzzer uses it too.
struct ScriptedPeer: Transport {
    struct Sent: Equatable {
        let first: UInt8
        let payload: [UInt8]
        var mask: [UInt8] = []
    }

    struct Conversation {
        var messages: [ServiceSocket.Message] = []
        var error: ServiceError?
        var sent: [Sent] = []
        var closeCode: Int?
        var closeReason: String?

        var texts: [String?] { messages.map(\.text) }
        var sentCode: Int? { sent.last { $0.first == 0x88 }?.payload.prefix(2).reduce(0) { $0 << 8 | Int($1) } }
    }

    /// RFC 7692 §7.2.3.1 and §7.2.3.2: "Hello", and "Hello" again by reference to the first.
    static let hello: [UInt8] = [0xF2, 0x48, 0xCD, 0xC9, 0xC9, 0x07, 0x00]
    static let helloAgain: [UInt8] = [0xF2, 0x00, 0x11, 0x00, 0x00]
    static let samples: [Data] = [
        [frame(0x01, [0xC3]), frame(0x89, [1]), frame(0x80, [0xA9]), frame(0x82, 0..<200), closeFrame(1000, "é")],
        [frame(0xC1, hello), frame(0x41, helloAgain.prefix(2)), frame(0x8A), frame(0x80, helloAgain.dropFirst(2))],
    ].map { Data($0.joined()) }

    var pieces: [Data] = []
    var extensions: String?
    /// The connection then stays open, and silent.
    var staysOpen = false
    var change: @Sendable (inout Response) -> Void = { _ in }
    private let written = AsyncStream<Data>.makeStream()

    init(
        pieces: [Data] = [], extensions: String? = nil, staysOpen: Bool = false,
        change: @escaping @Sendable (inout Response) -> Void = { _ in }
    ) {
        self.pieces = pieces
        self.extensions = extensions
        self.staysOpen = staysOpen
        self.change = change
    }

    /// A stub works out the accept key. The interop tests hold that against other servers.
    static func head(for request: Request) async throws -> Response {
        let stub = StubTransport()
        stub.onWebSocket("/**") { _ in }
        return try await stub.send(Request(url: request.url, headers: request.headers))
    }

    func send(_ request: Request) async throws -> Response {
        var response = try await Self.head(for: request)
        response.headers["Sec-WebSocket-Extensions"] = extensions
        change(&response)

        let (incoming, server) = AsyncStream<Data>.makeStream()
        guard let handshake = request.context[ServiceSocket.Handshake.self] else { return response }
        let outgoing = try handshake.accept(response, to: request, incoming: BodyStream(incoming))
        for piece in pieces { server.yield(piece) }
        if !staysOpen { server.finish() }
        Task {
            var all = Data()
            for try await piece in outgoing {
                all += piece
                if Self.frames(in: all).last?.first == 0x88 { server.finish() }
            }
            written.continuation.yield(all)
        }
        return response
    }

    func open(_ options: [Request.Option] = [], protocols: [String] = []) async throws -> ServiceSocket {
        var service = WebService(baseURLString: "https://h.test")
        service.transport = self
        return try await service.webSocket("/", protocols: protocols, options: options)
    }

    /// What the client has written, once the connection is over.
    var sent: [Sent] { get async { Self.frames(in: await written.stream.first { _ in true } ?? Data()) } }

    func converse(limit: Int = 16 << 20) async throws -> Conversation {
        let socket = try await open([.MaxMessageSize(limit)])
        var result = Conversation()
        do {
            for try await message in socket.messages { result.messages.append(message) }
        } catch let error as ServiceError {
            result.error = error
        }
        result.sent = await sent
        result.closeCode = socket.closeCode
        result.closeReason = socket.closeReason
        return result
    }

    private static func frames(in data: Data) -> [Sent] {
        var rest = [UInt8](data)[...]
        func take(_ count: Int) -> [UInt8] {
            defer { rest = rest.dropFirst(count) }
            return Array(rest.prefix(count))
        }
        var frames: [Sent] = []
        while rest.count >= 6 {
            let head = take(2)
            var length = Int(head[1] & 0x7F)
            if length >= 126 { length = take(length == 126 ? 2 : 8).reduce(0) { $0 << 8 | Int($1) } }
            let mask = take(4)
            frames.append(
                Sent(first: head[0], payload: take(length).enumerated().map { $1 ^ mask[$0 % 4] }, mask: mask))
        }
        return frames
    }
}
