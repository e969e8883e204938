import Foundation

extension ServiceSocket {
    /// Opens the server's end of a WebSocket, as a stub or a test server needs. It declines compression, and sends no
    /// pings.
    ///
    /// - Parameters:
    ///   - request: The client's handshake.
    ///   - protocols: Those that the server speaks. With nil, it takes the client's first.
    ///   - incoming: All the bytes that follow the request.
    /// - Returns: The socket, whose ``response`` is the head to send, and the bytes to write after that. Nil if the
    ///   request is no handshake.
    public static func serve(_ request: Request, protocols: [String]? = nil, incoming: @autoclosure () -> BodyStream)
        -> (socket: ServiceSocket, outgoing: BodyStream)?
    {
        guard request.headers.upgradesToWebSocket, request.headers[Handshake.keyHeader] != nil else { return nil }
        var headers: Request.Headers = ["Upgrade": "websocket", "Connection": "Upgrade"]
        headers[Handshake.acceptHeader] = Handshake.acceptKey(for: request)
        let offered = request.headers[Handshake.protocolHeader]?.listItems() ?? []
        headers[Handshake.protocolHeader] = offered.first { protocols?.contains($0) != false }
        var response = Response(statusCode: Handshake.switchingProtocols, headers: headers, url: request.url)
        response.request = request
        let channel = FrameChannel(
            isClient: false, idleTimeout: .forever, maxMessageSize: Request.standardSizeLimit, compression: nil)
        return (ServiceSocket(Connection(channel), response: response), channel.carry(incoming: incoming()))
    }
}
