import Foundation

extension ServiceSocket {
    /// Stands in the ``Request/context`` of a request that opens a WebSocket. A transport leaves the connection here.
    ///
    /// The request reaches the transport with all the headers of RFC 6455 §4.1.
    public final class Handshake: Sendable {
        private struct State {
            var channel: (any SocketChannel)?
            var isUnderstood = false
            var isFinished = false
        }

        static let protocolHeader = "Sec-WebSocket-Protocol"
        static let keyHeader = "Sec-WebSocket-Key"
        static let extensionsHeader = "Sec-WebSocket-Extensions"
        static let acceptHeader = "Sec-WebSocket-Accept"
        package static let switchingProtocols = 101

        private static let keySize = 16
        private static let keySuffix = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"

        private let protocols: [String]
        private let state = Locked(State())

        init(protocols: [String]) throws {
            guard protocols.allSatisfy(\.isToken), Set(protocols).count == protocols.count else {
                throw ServiceError.invalid("A WebSocket's protocols must be HTTP tokens, and all differ")
            }
            self.protocols = protocols
        }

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

        /// The request for one exchange, each of which has a key of its own.
        func offer(_ original: Request) -> Request {
            var request = original
            let key = Data((0..<Self.keySize).map { _ in UInt8.random(in: .min ... .max) })
            let offersCompression: Bool = MessageInflater.isAvailable && request.decompression != false
            request.headers["Upgrade"] = "websocket"
            request.headers["Connection"] = "Upgrade"
            request.headers["Sec-WebSocket-Version"] = "13"
            request.headers[Self.keyHeader] = key.base64EncodedString()
            request.headers[Self.extensionsHeader] = offersCompression ? MessageCompression.offer : nil
            if !protocols.isEmpty { request.headers[Self.protocolHeader] = protocols.joined(separator: ", ") }
            return request
        }

        /// Says that the transport has WebSockets, so that any other answer is the server's own.
        package func noteUnderstood() { state.withLock { $0.isUnderstood = true } }

        /// Checks the server's head, and makes the channel that the transport must then carry.
        func open(_ response: Response, to request: Request) throws -> FrameChannel {
            let channel = FrameChannel(
                isClient: true, idleTimeout: request.idleTimeout.clamped, maxMessageSize: request.maxMessageSize,
                compression: try Self.check(response, to: request))
            keep(channel)
            return channel
        }

        /// A channel that a middleware has passed over, or that comes after a cancel, is closed.
        func keep(_ channel: any SocketChannel) {
            let unwanted: (any SocketChannel)? = state.withLock { state in
                guard !state.isFinished else { return channel }
                defer { state.channel = channel }
                return state.channel
            }
            unwanted?.close(.goingAway)
        }

        /// The channel that goes with the pipeline's outcome, or the reason why there is none.
        func finish(_ outcome: Result<Response, any Error>) throws -> (channel: any SocketChannel, response: Response) {
            let last: State = state.withLock { state in
                defer { state = State(isFinished: true) }
                return state
            }
            if let channel = last.channel, case .success(let response) = outcome,
                response.statusCode == Self.switchingProtocols
            {
                return (channel, response)
            }
            last.channel?.close(.goingAway)
            let response: Response = try outcome.get()
            let isRefusal = last.isUnderstood ? response.statusCode >= 200 : response.statusCode >= 300
            guard isRefusal else {
                let cause: String =
                    "The transport has no WebSockets: it gave status \(response.statusCode) and no socket"
                throw ServiceError(.invalidRequest, cause, response: response)
            }
            let cause = "The server refused the WebSocket with status \(response.statusCode)"
            throw ServiceError(.status, cause, response: response)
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
            let offered: [String] = request.headers[protocolHeader]?.listItems() ?? []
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
    package var upgradesToWebSocket: Bool {
        self["Upgrade"]?.lowercased() == "websocket"
            && self["Connection"]?.lowercased().listItems().contains("upgrade") == true
    }
}

extension Request {
    package var handshake: ServiceSocket.Handshake? { context[ServiceSocket.Handshake.self] }

    /// For a transport that has no WebSockets.
    package func refuseHandshake(_ cause: @autoclosure () -> String) throws {
        if handshake != nil { throw ServiceError.invalid(cause()) }
    }
}
