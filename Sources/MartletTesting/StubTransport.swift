import Martlet

/// A transport that answers from a table, beneath the whole pipeline and for one service only.
///
/// A request that matches no route fails with the routes that were expected. A body stream is read to its end
/// before a route is chosen, as a ``TestServer`` reads it.
public final class StubTransport: Routes, Transport, @unchecked Sendable {
    /// Empty, since a stub adds no credentials.
    public let cacheIdentity = ""

    /// A stub with no routes.
    public override init() { super.init() }

    public func send(_ original: Request) async throws -> Response {
        let request = try await original.validated().withWholeBody()
        let reply: Reply =
            switch try answer(for: request) {
            case .ready(let next): next()
            case .computed(let compute): try await compute(request)
            }
        guard !reply.isRaw else {
            throw ServiceError(.invalidRequest, "A raw reply needs a TestServer; a stub has no wire")
        }
        let playback = Playback(reply: reply, idleTimeout: request.idleTimeout)
        try await playback.pause(for: reply.delay)
        if let error = reply.error { throw error }
        if reply.socket != nil, let head = try Self.openSocket(reply, to: request) { return head }

        var response = Response(statusCode: reply.statusCode, headers: reply.headers, url: request.url)
        response.request = request
        if let length = reply.length, length > 0, response.headers[Request.Headers.contentLength] == nil {
            response.headers[Request.Headers.contentLength] = String(length)
        }
        guard request.method != .HEAD else { return response }
        let hasEnded = Locked(false)
        response.stream = BodyStream(playback).watched(end: { ending, _ in
            if case .whole = ending { hasEnded.withLock { $0 = true } }
        })
        response.setTrailers { [trailers = reply.trailers] in hasEnded.current ? trailers : [:] }
        return request.wantsStream && response.isSuccess ? response : try await response.collected()
    }

    /// Connects the client's end of a WebSocket to the handler's end, in memory. Nil if the request is no handshake.
    private static func openSocket(_ reply: Reply, to request: Request) throws -> Response? {
        let (clientStreams, continuation) = AsyncStream<BodyStream>.makeStream()
        defer { continuation.finish() }
        guard let (head, toClient) = reply.upgrade(request, incoming: BodyStream(clientStreams.flatMap { $0 })) else {
            return nil
        }
        let handshake = request.context[ServiceSocket.Handshake.self]
        if let toServer = try handshake?.accept(head, to: request, incoming: toClient) { continuation.yield(toServer) }
        return head
    }
}
