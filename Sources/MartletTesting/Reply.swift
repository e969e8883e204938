import Martlet

/// What a ``StubTransport`` or a ``TestServer`` answers with.
public struct Reply: Sendable {
    enum Ending: Sendable {
        case whole
        case close
        case reset
        case stall
    }

    private static let internalErrorCode = 1011

    var statusCode = 200
    var headers = Request.Headers()
    var trailers = Request.Headers()
    var chunks = AnySendableChunks([])
    /// Nil when the body is sent in chunks.
    var length: Int?
    var interval = Duration.zero
    var delay = Duration.zero
    var isRaw = false
    /// How many bytes of the body are sent before the ending.
    var limit = Int.max
    var ending = Ending.whole
    var error: (any Error)?
    var socket: (protocols: [String]?, handler: @Sendable (ServiceSocket) async throws -> Void)?

    /// A body of bytes.
    public static func data(_ data: Data, status: Int = 200, headers: Request.Headers = [:]) -> Reply {
        Reply(statusCode: status, headers: headers, chunks: AnySendableChunks([data]), length: data.count)
    }

    /// A status with no body.
    public static func status(_ status: Int, headers: Request.Headers = [:]) -> Reply {
        data(Data(), status: status, headers: headers)
    }

    /// A body of UTF-8 text.
    public static func text(_ text: String, status: Int = 200, headers: Request.Headers = [:]) -> Reply {
        data(Data(text.utf8), status: status, headers: headers).typed(Request.ContentType.text)
    }

    /// A JSON body.
    public static func json(_ json: JSON, status: Int = 200, headers: Request.Headers = [:]) -> Reply {
        data(Data(json.description.utf8), status: status, headers: headers).typed(Request.ContentType.json)
    }

    /// A model as a JSON body. If it cannot be encoded, the reply is that error.
    public static func model(
        _ model: some Encodable, coding: JSONCoding = .standard, status: Int = 200, headers: Request.Headers = [:]
    ) -> Reply {
        do {
            return data(try coding.encode(model), status: status, headers: headers).typed(Request.ContentType.json)
        } catch {
            return .error(error)
        }
    }

    /// A redirect.
    public static func redirect(to location: String, status: Int = 302) -> Reply {
        .status(status, headers: ["Location": location])
    }

    /// A body that arrives piece by piece, with a pause between pieces. The sequence may be lazy, or endless.
    public static func chunks(
        _ chunks: some Sequence<Data> & Sendable, every interval: Duration = .zero, status: Int = 200,
        headers: Request.Headers = [:]
    ) -> Reply {
        Reply(statusCode: status, headers: headers, chunks: AnySendableChunks(chunks), interval: interval)
    }

    /// Text that arrives piece by piece, with a pause between pieces.
    public static func chunks(
        _ chunks: [String], every interval: Duration = .zero, status: Int = 200, headers: Request.Headers = [:]
    ) -> Reply {
        .chunks(chunks.map { Data($0.utf8) }, every: interval, status: status, headers: headers)
    }

    /// Server-sent events, one piece each, with a pause between them.
    public static func events(
        _ events: [ServerSentEvent], every interval: Duration = .zero, headers: Request.Headers = [:]
    ) -> Reply {
        chunks(events.map(streamText), every: interval, headers: headers).typed("text/event-stream")
    }

    private static func streamText(of event: ServerSentEvent) -> String {
        let lineEndings: [Character] = ["\n", "\r", "\r\n"]
        var text = ""
        if let id = event.id { text += "id: \(id.printable)\n" }
        if let retry = event.retry { text += "retry: \(Int64(retry.clamped / .milliseconds(1)))\n" }
        text += "event: \(event.type.printable)\n"
        for line in event.data.split(omittingEmptySubsequences: false, whereSeparator: lineEndings.contains) {
            text += "data: \(line)\n"
        }
        return text + "\n"
    }

    /// Exactly these bytes, head included, after which the connection closes. Only a ``TestServer`` can send them.
    public static func raw(_ bytes: Data) -> Reply {
        Reply(chunks: AnySendableChunks([bytes]), isRaw: true, ending: .close)
    }

    /// Exactly this text, head included, after which the connection closes. Only a ``TestServer`` can send it.
    public static func raw(_ text: String) -> Reply { raw(Data(text.utf8)) }

    /// Accepts a WebSocket, and gives its other end to `handler`. A request that is no handshake gets 426.
    ///
    /// The socket closes with code 1000 when the handler returns, and with 1011 if it throws.
    ///
    /// - Parameters:
    ///   - protocols: Those that the server speaks. With nil, it takes the client's first.
    ///   - headers: Further headers for the handshake's response.
    ///   - handler: The server's side of the conversation.
    public static func webSocket(
        protocols: [String]? = nil, headers: Request.Headers = [:],
        _ handler: @escaping @Sendable (ServiceSocket) async throws -> Void
    ) -> Reply {
        text("This path takes only WebSockets", status: 426, headers: headers).changed {
            $0.socket = (protocols, handler)
        }
    }

    /// No response. A stub throws the error, and a server closes the connection.
    public static func error(_ error: any Error) -> Reply { Reply(error: error) }

    /// The same reply, sent in chunks, with these fields after its body.
    public func withTrailers(_ trailers: Request.Headers) -> Reply {
        changed { reply in
            reply.trailers = trailers
            reply.length = nil
        }
    }

    /// The same reply after a wait.
    public func delayed(by delay: Duration) -> Reply { changed { $0.delay = delay } }

    /// The reply up to this many bytes of its body, or of a raw reply, and then a closed connection.
    public func cut(after count: Int) -> Reply { ended(.close, after: count) }

    /// The reply up to this many bytes, and then a TCP reset.
    public func reset(after count: Int) -> Reply { ended(.reset, after: count) }

    /// The reply up to this many bytes, and then silence until the client gives up.
    public func stalled(after count: Int) -> Reply { ended(.stall, after: count) }

    private func ended(_ ending: Ending, after count: Int) -> Reply {
        changed { reply in
            reply.ending = ending
            reply.limit = max(count, 0)
        }
    }

    /// The same reply with this `Content-Type`, unless it has one already.
    private func typed(_ type: String) -> Reply {
        changed { $0.headers[Request.Headers.contentType] = headers[Request.Headers.contentType] ?? type }
    }

    private func changed(_ change: (inout Reply) -> Void) -> Reply {
        var reply = self
        change(&reply)
        return reply
    }

    /// Runs the handler on the server's end of a socket, if this reply accepts the request as a WebSocket.
    func upgrade(_ request: Request, incoming: @autoclosure () -> BodyStream) -> (head: Response, outgoing: BodyStream)?
    {
        guard let (protocols, handler) = socket,
            let (server, outgoing) = ServiceSocket.serve(request, protocols: protocols, incoming: incoming())
        else { return nil }
        Task.detached {
            do {
                try await handler(server)
                await server.close()
            } catch {
                await server.close(code: Self.internalErrorCode, reason: "\(error)")
            }
        }
        var head = server.response
        for (name, value) in headers where name != Request.Headers.contentType { head.headers.add(name, value) }
        return (head, outgoing)
    }

    /// The body's pieces, as far as the limit.
    func pieces() -> AnyIterator<Data> {
        let source: AnyIterator<Data> = chunks.makeIterator()
        var left = limit
        return AnyIterator {
            guard left > 0, let piece = source.next()?.prefix(left) else { return nil }
            left -= piece.count
            return piece
        }
    }
}

/// Stands in for `AnySequence<Data>`, which is not `Sendable`.
struct AnySendableChunks: Sendable {
    let makeIterator: @Sendable () -> AnyIterator<Data>

    init(_ chunks: some Sequence<Data> & Sendable) {
        makeIterator = { AnyIterator(chunks.makeIterator()) }
    }
}
