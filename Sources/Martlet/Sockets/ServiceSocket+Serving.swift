import Foundation

extension ServiceSocket {
    /// The server's end of a socket, for the test kit. It declines compression, and sends no pings.
    package struct Server: Sendable {
        /// What the client must be told.
        package let headers: Request.Headers
        package let channel = FrameChannel(
            isClient: false, idleTimeout: .forever, maxMessageSize: Request.standardSizeLimit, compression: nil)
        private let request: Request

        /// Nil if the request is no handshake. Of the client's protocols, it takes the first that is `supported`.
        package init?(answering request: Request, supported: [String]?) {
            guard request.headers.upgradesToWebSocket, request.headers[Handshake.keyHeader] != nil else { return nil }
            var headers: Request.Headers = ["Upgrade": "websocket", "Connection": "Upgrade"]
            headers[Handshake.acceptHeader] = Handshake.acceptKey(for: request)
            let offered: [String] = request.headers[Handshake.protocolHeader]?.listItems() ?? []
            headers[Handshake.protocolHeader] = offered.first { supported?.contains($0) != false }
            self.headers = headers
            self.request = request
        }

        /// Runs `handler` in a task, and closes the socket when that returns or throws.
        package func run(_ handler: @escaping @Sendable (ServiceSocket) async throws -> Void) {
            var response = Response(statusCode: Handshake.switchingProtocols, headers: headers, url: request.url)
            response.request = request
            let socket = ServiceSocket(Connection(channel), response: response)
            Task.detached {
                do {
                    try await handler(socket)
                    await socket.close()
                } catch {
                    await socket.close(code: CloseStatus.internalError.code, reason: "\(error)")
                }
            }
        }
    }
}
