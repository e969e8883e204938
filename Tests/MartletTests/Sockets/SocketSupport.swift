import Martlet
import MartletTesting

extension Carrier {
    /// Those that have WebSockets.
    #if os(Linux)
        static let withSockets: [Carrier] = [.curl, .stub, .appleSockets]
    #else
        static let withSockets: [Carrier] = [.stub, .appleSockets]
    #endif

    /// Those on which Martlet does the framing, and so has a refusal's body, and reads on after its own close.
    static let withOwnFraming = withSockets.filter { $0 != .appleSockets }
}

@Sendable func echo(_ socket: ServiceSocket) async throws {
    for try await message in socket.messages { try await socket.send(message) }
}

extension ServiceSocket {
    func next() async throws -> Message? { try await messages.first { _ in true } }

    func texts() async throws -> [String?] { try await messages.reduce(into: []) { $0.append($1.text) } }
}

func posixError(_ code: Int32) -> NSError { NSError(domain: NSPOSIXErrorDomain, code: Int(code)) }
