import Martlet
import MartletTesting

extension Carrier {
    /// Those that have WebSockets.
    #if os(Linux)
        static let withSockets: [Carrier] = [.curl, .stub]
    #else
        static let withSockets: [Carrier] = [.stub]
    #endif
}

@Sendable func echo(_ socket: ServiceSocket) async throws {
    for try await message in socket.messages { try await socket.send(message) }
}

extension ServiceSocket {
    func next() async throws -> Message? { try await messages.first { _ in true } }

    func texts() async throws -> [String?] { try await messages.reduce(into: []) { $0.append($1.text) } }
}
