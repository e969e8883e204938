import Foundation

/// An open WebSocket, from a service's `webSocket` or `webSockets`.
///
/// It answers pings and sends its own whether or not anyone reads. Letting go of it closes it.
public final class ServiceSocket: Sendable {
    /// The server's answer to the handshake. Its ``Response/request`` is the request that was sent.
    public let response: Response

    let channel: any SocketChannel
    /// Whether a new socket follows a lost one.
    private let isReplaced: Bool

    init(channel: any SocketChannel, response: Response, isReplaced: Bool = false) {
        self.channel = channel
        self.response = response
        self.isReplaced = isReplaced
    }

    deinit { channel.close(.goingAway) }

    /// The one of the offered protocols that the server chose, if any.
    public var subprotocol: String? { response.headers[Handshake.protocolHeader].flatMap { $0.isEmpty ? nil : $0 } }

    /// The code of the end that closed first: 1005 if it gave none, 1006 if the connection was lost, and nil until
    /// then.
    public var closeCode: Int? { channel.ending?.status.code }

    /// The text that came with ``closeCode``, which may be empty.
    public var closeReason: String? { channel.ending?.status.reason }

    /// The messages that arrive. The sequence ends when either end closes the socket, with whatever code.
    ///
    /// If the connection is lost or the server breaks the protocol, it throws after the messages that came before. You
    /// may leave the loop and go on in another. Cancelling a task that reads closes the socket.
    public var messages: ServiceSequence<Message> { ServiceSequence { self.nextMessage } }

    /// Sends a text message. It returns once the message is queued, and waits while the server is behind.
    public func send(_ text: String) async throws { try await send(Message(data: Data(text.utf8), isText: true)) }

    /// Sends a binary message.
    public func send(_ data: Data) async throws { try await send(Message(data: data, isText: false)) }

    /// Sends a dictionary as a text message of JSON.
    public nonisolated(nonsending) func send(json object: [String: Any?]) async throws {
        try await send(encoding: object)
    }

    /// Sends a model or a ``JSON`` as a text message, by the service's ``WebService/coding``.
    @_disfavoredOverload
    public nonisolated(nonsending) func send(json model: some Encodable) async throws {
        try await send(encoding: model)
    }

    /// Sends on a message that was received, as text or as binary like the original.
    public func send(_ message: Message) async throws {
        do { try await channel.send(message) } catch { throw error.naming(response.request) }
    }

    /// Closes the socket behind the messages that are queued, and waits for the server's answer.
    ///
    /// It gives up once nothing has moved for 5 seconds. ``closeCode`` is then 1006 if some messages were not
    /// delivered.
    ///
    /// - Parameters:
    ///   - code: 1000 to 1003, 1007 to 1014, or 3000 to 4999. With any other, the server is told no code.
    ///   - reason: It is cut to the 123 bytes that fit.
    public func close(code: Int = 1000, reason: String = "") async {
        channel.close(CloseStatus(code: code, reason: reason))
        await channel.waitUntilClosed()
    }

    /// A model of a main-actor target is `Encodable` only on the caller's actor.
    private nonisolated(nonsending) func send(encoding value: Any) async throws {
        let data: Data = try withServiceErrors { try ParameterTree.data(from: value, coding: response.coding) }
        try await send(Message(data: data, isText: true))
    }

    private func nextMessage() async throws -> Message? {
        do {
            if var message = try await channel.receive() {
                message.response = response
                return message
            }
        } catch {
            channel.close(.goingAway)
            throw error.naming(response.request)
        }
        if isReplaced, case .lost = channel.ending?.cause { return nil }
        if let error = channel.ending?.error { throw error.about(response.request) }
        return nil
    }
}
