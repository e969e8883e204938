import Foundation

/// An open WebSocket, from a service's `webSocket` or `webSockets`.
///
/// It answers pings and sends its own whether or not anyone reads. Letting go of it closes it.
public final class ServiceSocket: Sendable {
    /// Closes the channel once no socket and no response holds it.
    final class Connection: Sendable {
        let channel: any SocketChannel

        init(_ channel: any SocketChannel) { self.channel = channel }

        deinit { channel.close(.goingAway) }
    }

    /// The server's response to the handshake. Its ``Response/request`` is the request that was sent.
    public let response: Response

    fileprivate let connection: Connection
    private let reportsLoss: Bool
    private let mapError: ErrorMap?
    private var channel: any SocketChannel { connection.channel }

    init(_ connection: Connection, response: Response, reportsLoss: Bool = true, mapError: ErrorMap? = nil) {
        self.mapError = mapError
        self.connection = connection
        self.response = response
        self.reportsLoss = reportsLoss
    }

    /// The same socket, but its ``messages`` end with no error when the connection is lost.
    public var ignoringLoss: ServiceSocket {
        ServiceSocket(connection, response: response, reportsLoss: false, mapError: mapError)
    }

    /// The same socket, but `mapError` turns each failure of ``messages`` or a `send` into the error that is thrown. A
    /// service gives its sockets its own ``WebService/mapError``.
    public func mappingErrors(by mapError: (@Sendable (any Error) -> any Error)?) -> ServiceSocket {
        ServiceSocket(connection, response: response, reportsLoss: reportsLoss, mapError: mapError)
    }

    /// Whether you have closed it, or the server has closed it normally, so that there is no reason to reconnect.
    public var isClosedForGood: Bool { channel.ending?.isFinal == true }

    /// Whether the server sent the first close frame, so that ``closeCode`` is its own.
    public var isClosedByServer: Bool { if case .closedByPeer = channel.ending?.cause { true } else { false } }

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
    public var messages: ServiceSequence<Message> {
        ServiceSequence.buffered { (ready: self.readyMessage, next: self.nextMessage) }.mappingErrors(by: mapError)
    }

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

    /// Forwards a message that was received, as text or as binary like the original.
    public func send(_ message: Message) async throws {
        do { try await channel.send(message) } catch {
            throw error.annotated(with: response.request).mapped(by: mapError)
        }
    }

    /// Sends the queued messages and then a close frame, and waits for the server's close frame.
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

    /// Encodes on the caller's actor, since a model from a main-actor module is `Encodable` only there.
    private nonisolated(nonsending) func send(encoding value: Any) async throws {
        let data: Data
        do { data = try ParameterTree.data(from: value, coding: response.coding) } catch {
            throw error.annotated(with: response.request).mapped(by: mapError)
        }
        try await send(Message(data: data, isText: true))
    }

    private func withResponse(_ received: Message) -> Message {
        var message = received
        message.response = response
        return message
    }

    /// A cancelled reader gets none, so that `nextMessage` closes the socket and throws.
    private func readyMessage() -> Message? { Task.isCancelled ? nil : channel.receiveIfReady().map(withResponse) }

    private func nextMessage() async throws -> Message? {
        do {
            if let message = try await channel.receive() { return withResponse(message) }
        } catch {
            channel.close(.goingAway)
            throw error.annotated(with: response.request)
        }
        if !reportsLoss, case .lost = channel.ending?.cause { return nil }
        if let error = channel.ending?.error { throw error.about(response.request) }
        return nil
    }
}

extension Response {
    /// The WebSocket that this response has opened. It closes once neither it nor any copy of the response is held.
    public var socket: ServiceSocket? {
        get {
            guard let connection = context[ServiceSocket.Connection.self] else { return nil }
            // A message holds its socket's response, and must not keep the socket open.
            var head = self
            head.socket = nil
            return ServiceSocket(connection, response: head)
        }
        set { context[ServiceSocket.Connection.self] = newValue?.connection }
    }
}
