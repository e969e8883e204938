import Martlet

/// Speaks HTTP/1.1 on one connection of a ``TestServer``, on a thread of its own.
struct ServerConnection {
    private let socket: Socket
    private let origin: String
    private var unread: ArraySlice<UInt8> = []

    init(socket: Socket, origin: String) {
        self.socket = socket
        self.origin = origin
    }

    /// The next request; nil when the client has closed, or sent something else.
    mutating func readRequest() -> Request? {
        guard let start = readLine().map({ String(utf8: $0).pieces(separatedBy: " ") }), start.count == 3,
            let url = URL(string: start[1].hasPrefix("/") ? origin + start[1] : start[1])
        else { return nil }
        var request = Request(Request.Method(start[0]), url: url)
        while true {
            guard let line = readLine() else { return nil }
            if line.isEmpty { break }
            request.headers.add(line: line)
        }
        if request.headers["Expect"] == "100-continue" { _ = write("HTTP/1.1 100 Continue\r\n\r\n") }
        let body: Data? =
            request.headers["Transfer-Encoding"] == nil
            ? read(Int(clamping: request.headers[Request.Headers.contentLength]?.wholeNumber ?? 0)) : readChunks()
        guard let body else { return nil }
        if !body.isEmpty { request.body = Request.Body(body) }
        return request
    }

    /// Returns whether the connection can serve another request.
    func send(_ reply: Reply, to request: Request) -> Bool {
        guard socket.pause(for: reply.delay), reply.error == nil else { return false }
        let allowsBody: Bool = reply.statusCode != 204 && reply.statusCode != 304
        let isChunked: Bool = !reply.isRaw && reply.length == nil && reply.headers[Request.Headers.contentLength] == nil
        let closes: Bool = [request.headers, reply.headers].contains { $0["Connection"]?.lowercased() == "close" }
        var output = Data()
        if !reply.isRaw {
            var headers: Request.Headers = reply.headers
            // RFC 9112 §9.6. Else the client may send its next request into the closing connection.
            if closes { headers["Connection"] = "close" }
            if allowsBody, headers[Request.Headers.contentLength] == nil {
                headers.add(
                    isChunked ? "Transfer-Encoding" : "Content-Length", reply.length.map(String.init) ?? "chunked")
            }
            let fields: String = headers.map { "\($0.name): \($0.value)\r\n" }.joined()
            output = Data("HTTP/1.1 \(reply.statusCode) Test\r\n\(fields)\r\n".utf8)
            guard allowsBody, request.method != .HEAD else { return socket.write(output) && !closes }
        }
        for (index, piece) in reply.pieces().enumerated() where !piece.isEmpty {
            guard index == 0 || socket.pause(for: reply.interval) else { return false }
            output += isChunked ? Data("\(String(piece.count, radix: 16))\r\n".utf8) + piece + Data("\r\n".utf8) : piece
            guard socket.write(output) else { return false }
            output = Data()
        }
        guard socket.write(output) else { return false }
        switch reply.ending {
        case .whole: return (!isChunked || write("0\r\n\r\n")) && !closes
        case .close: break
        case .reset: socket.resetOnClose()
        case .stall: while !socket.read().isEmpty {}
        }
        return false
    }

    private func write(_ text: String) -> Bool { socket.write(Data(text.utf8)) }

    private mutating func readLine() -> [UInt8]? {
        var line: [UInt8] = []
        while line.count < 16 << 20, fill() {
            let run: ArraySlice<UInt8> = unread.prefix { $0 != 0x0A }
            line += run
            unread.removeFirst(run.count)
            if unread.popFirst() != nil { return line.last == 0x0D ? line.dropLast() : line }
        }
        return nil
    }

    private mutating func read(_ count: Int) -> Data? {
        var data = Data()
        while data.count < count {
            guard fill() else { return nil }
            let run: ArraySlice<UInt8> = unread.prefix(count - data.count)
            data.append(contentsOf: run)
            unread.removeFirst(run.count)
        }
        return data
    }

    private mutating func readChunks() -> Data? {
        var body = Data()
        while let line = readLine(), let size = Int(String(utf8: line).cut(at: ";").head, radix: 16),
            let chunk = read(size), readLine() != nil
        {
            if size == 0 { return body }
            body += chunk
        }
        return nil
    }

    private mutating func fill() -> Bool {
        if unread.isEmpty { unread = socket.read()[...] }
        return !unread.isEmpty
    }
}
