import Foundation

extension ServiceSocket {
    /// In a request's ``Request/context``, marks a request that opens a WebSocket. Its response then has a
    /// ``Response/socket``.
    ///
    /// The request reaches the transport with all the headers of RFC 6455 §4.1.
    public final class Handshake: Sendable {
        static let protocolHeader = "Sec-WebSocket-Protocol"
        static let keyHeader = "Sec-WebSocket-Key"
        static let extensionsHeader = "Sec-WebSocket-Extensions"
        static let acceptHeader = "Sec-WebSocket-Accept"
        static let switchingProtocols = 101

        private static let keySize = 16
        private static let keySuffix = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"

        private let protocols: [String]
        /// Set from when the transport has opened the socket until it has returned the response.
        private let opened = Locked<Connection?>(nil)

        /// A handshake that offers these subprotocols. Give it to a request with `.Context`.
        public init(protocols: [String] = []) { self.protocols = protocols }

        /// Takes over a connection on which the server has answered with status 101. Return `response` after this.
        ///
        /// - Parameters:
        ///   - response: The server's head.
        ///   - request: The request that the transport was given.
        ///   - incoming: All the bytes that follow the head. It is let go when the socket is over.
        /// - Returns: The bytes to write. Close the connection when they end.
        /// - Throws: A ``ServiceError`` of kind `connection` if the head does not complete the handshake.
        public func accept(_ response: Response, to request: Request, incoming: BodyStream) throws -> BodyStream {
            try open(response, to: request).carry(incoming: incoming)
        }

        /// Adds the handshake's headers. Each exchange gets a new key and a new `Handshake`.
        func offer(_ original: Request) throws -> Request {
            guard original.method == .GET, original.body == nil, original.downloadDestination == nil else {
                throw ServiceError.invalid("A WebSocket's handshake is a GET, with no body and no .Download")
            }
            guard protocols.allSatisfy(\.isToken), Set(protocols).count == protocols.count else {
                throw ServiceError.invalid("A WebSocket's protocols must be HTTP tokens, and all differ")
            }
            var request = original
            request.context.insert(Handshake(protocols: protocols))
            let key = Data((0..<Self.keySize).map { _ in UInt8.random(in: .min ... .max) })
            let offersCompression = MessageInflater.isAvailable && request.decompression != false
            request.headers["Upgrade"] = "websocket"
            request.headers["Connection"] = "Upgrade"
            request.headers["Sec-WebSocket-Version"] = "13"
            request.headers[Self.keyHeader] = key.base64EncodedString()
            request.headers[Self.extensionsHeader] = offersCompression ? MessageCompression.offer : nil
            if !protocols.isEmpty { request.headers[Self.protocolHeader] = protocols.joined(separator: ", ") }
            return request
        }

        /// Checks the server's head, and makes the channel whose bytes the transport must then read and write.
        func open(_ response: Response, to request: Request) throws -> FrameChannel {
            let channel = FrameChannel(
                isClient: true, idleTimeout: request.idleTimeout.clamped, maxMessageSize: request.maxMessageSize,
                compression: try Self.check(response, to: request))
            keep(channel)
            return channel
        }

        func keep(_ channel: any SocketChannel) { opened.withLock { $0 = Connection(channel) } }

        func moveSocket(to response: inout Response) {
            if let connection = opened.withLock({ $0.taken() }) { response.context.insert(connection) }
        }

        static func acceptKey(for request: Request) -> String {
            Data(SHA1.digest(of: ((request.headers[keyHeader] ?? "") + keySuffix).utf8)).base64EncodedString()
        }

        /// RFC 6455 §4.1. Returns the compression that was agreed.
        private static func check(_ response: Response, to request: Request) throws -> MessageCompression? {
            func failure(_ cause: String) -> ServiceError {
                ServiceError(.connection, "The WebSocket handshake failed: \(cause)", response: response)
            }
            guard response.statusCode == switchingProtocols, response.headers.upgradesToWebSocket else {
                throw failure("the server's Upgrade and Connection headers do not switch to websocket")
            }
            guard response.headers[acceptHeader] == acceptKey(for: request) else {
                throw failure("the server's \(acceptHeader) does not match our key")
            }
            let offered = request.headers[protocolHeader]?.listItems() ?? []
            if let chosen = response.headers[protocolHeader], !chosen.isEmpty, !offered.contains(chosen) {
                throw failure("the server chose a protocol that was not offered")
            }
            guard let answer = response.headers[extensionsHeader], !answer.isEmpty else { return nil }
            guard request.headers[extensionsHeader] != nil, let compression = MessageCompression(answer: answer) else {
                throw failure("the server chose an extension, or terms for it, that were not offered")
            }
            return compression
        }
    }
}

extension Request.Headers {
    var upgradesToWebSocket: Bool {
        self["Upgrade"]?.lowercased() == "websocket"
            && self["Connection"]?.lowercased().listItems().contains("upgrade") == true
    }
}

extension Request {
    var handshake: ServiceSocket.Handshake? { context[ServiceSocket.Handshake.self] }

    /// Throws if the request opens a WebSocket. A transport that has no WebSockets calls this.
    func refuseHandshake(_ cause: @autoclosure () -> String) throws {
        if handshake != nil { throw ServiceError.invalid(cause()) }
    }
}
