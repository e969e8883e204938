import Martlet

/// Speaks HTTP/1.1 on one connection of a ``TestServer``, on a thread of its own.
struct ServerConnection {
    private static let maxLineLength = 16 * 1024 * 1024

    private let socket: Socket
    private let origin: String
    private var unread: ArraySlice<UInt8> = []

    init(socket: Socket, origin: String) {
        self.socket = socket
        self.origin = origin
    }

    /// The next request; nil when the client has closed, or sent something else.
    mutating func readRequest() -> Request? {
        guard let requestLine = readLine() else { return nil }
        let words = String(utf8: requestLine).pieces(separatedBy: " ")
        guard words.count == 3 else { return nil }
        let target = words[1]
        guard let url = URL(string: target.hasPrefix("/") ? origin + target : target) else { return nil }
        var request = Request(Request.Method(words[0]), url: url)
        while true {
            guard let line = readLine() else { return nil }
            if line.isEmpty { break }
            request.headers.add(line: line)
        }
        if request.headers["Expect"] == "100-continue" { _ = write("HTTP/1.1 100 Continue\r\n\r\n") }
        guard let body = readBody(framedBy: request.headers) else { return nil }
        if !body.isEmpty { request.body = Request.Body(body) }
        return request
    }

    /// Returns whether the connection can serve another request.
    func send(_ reply: Reply, to request: Request) -> Bool {
        guard socket.pause(for: reply.delay), reply.error == nil else { return false }
        if reply.socket != nil, carrySocket(reply, to: request) { return false }
        let allowsBody = reply.statusCode != 204 && reply.statusCode != 304
        let isChunked = !reply.isRaw && reply.length == nil && reply.headers[Request.Headers.contentLength] == nil
        let closes = [request.headers, reply.headers].contains { $0["Connection"]?.lowercased() == "close" }
        // The head is held back, to go out in one write with the first piece.
        var output = Data()
        if !reply.isRaw {
            var headers = reply.headers
            // RFC 9112 §9.6. Else the client may send its next request into the closing connection.
            if closes { headers["Connection"] = "close" }
            // Else Apple's URLSession withholds a text or untyped response until it has 512 bytes to guess its type from.
            headers["X-Content-Type-Options"] = headers["X-Content-Type-Options"] ?? "nosniff"
            if allowsBody, headers[Request.Headers.contentLength] == nil {
                if let length = reply.length {
                    headers.add(Request.Headers.contentLength, String(length))
                } else {
                    headers.add("Transfer-Encoding", "chunked")
                }
            }
            output = Self.head(status: reply.statusCode, headers)
            guard allowsBody, request.method != .HEAD else { return socket.write(output) && !closes }
        }
        for (index, piece) in reply.pieces().enumerated() where !piece.isEmpty {
            guard index == 0 || socket.pause(for: reply.interval) else { return false }
            output += isChunked ? Self.chunk(piece) : piece
            guard socket.write(output) else { return false }
            output = Data()
        }
        guard socket.write(output) else { return false }
        switch reply.ending {
        case .whole:
            if isChunked, !write("0\r\n" + Self.section(reply.trailers)) { return false }
            return !closes
        // Apple's URLSession notices a cut only inside a chunk.
        case .close: if isChunked { _ = write("1\r\n") }
        case .reset: socket.resetOnClose()
        case .stall: while !socket.read().isEmpty {}
        }
        return false
    }

    /// Carries a WebSocket until it is over. Returns false at once if the request is no handshake.
    private func carrySocket(_ reply: Reply, to request: Request) -> Bool {
        let (pieces, input) = AsyncStream<Data>.makeStream()
        defer { input.finish() }
        // Each piece is read only once the last has been taken, so that a slow handler holds the client back.
        let taken = DispatchSemaphore(value: 0)
        input.onTermination = { _ in taken.signal() }
        guard
            let (head, outgoing) = reply.upgrade(
                request,
                incoming: BodyStream(
                    pieces.map {
                        taken.signal()
                        return $0
                    }))
        else { return false }
        _ = socket.write(Self.head(status: head.statusCode, head.headers))
        let written = DispatchSemaphore(value: 0)
        Task.detached { [socket] in
            defer { written.signal() }
            let queue = DispatchQueue(label: "martlet.test-server")
            for try await piece in outgoing {
                guard try await runBlocking(on: queue, { socket.write(piece) }) else { return }
            }
            socket.shutDown()
        }
        var piece = unread.isEmpty ? Data(socket.read()) : Data(unread)
        while !piece.isEmpty, case .enqueued = input.yield(piece) {
            taken.wait()
            piece = Data(socket.read())
        }
        input.finish()
        written.wait()
        return true
    }

    private static func head(status: Int, _ headers: Request.Headers) -> Data {
        Data("HTTP/1.1 \(status) Test\r\n\(section(headers))".utf8)
    }

    private static func section(_ fields: Request.Headers) -> String {
        fields.map { "\($0.name): \($0.value)\r\n" }.joined() + "\r\n"
    }

    private static func chunk(_ piece: Data) -> Data {
        let size = String(piece.count, radix: 16)
        return Data("\(size)\r\n".utf8) + piece + Data("\r\n".utf8)
    }

    private func write(_ text: String) -> Bool { socket.write(Data(text.utf8)) }

    private mutating func readLine() -> [UInt8]? {
        var line: [UInt8] = []
        while line.count < Self.maxLineLength, fill() {
            let run: ArraySlice<UInt8> = unread.prefix { $0 != UInt8(ascii: "\n") }
            line += run
            unread.removeFirst(run.count)
            let hasEnded = unread.popFirst() != nil
            if hasEnded { return line.last == UInt8(ascii: "\r") ? line.dropLast() : line }
        }
        return nil
    }

    private mutating func readBody(framedBy headers: Request.Headers) -> Data? {
        if headers["Transfer-Encoding"] != nil { return readChunks() }
        let length = headers[Request.Headers.contentLength]?.wholeNumber ?? 0
        return read(Int(clamping: length))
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
        while let sizeLine = readLine() {
            guard let size = Int(String(utf8: sizeLine).cut(at: ";").head, radix: 16) else { return nil }
            // A line ending follows each chunk's data.
            guard let chunk = read(size), readLine() != nil else { return nil }
            if size == 0 { return body }
            body += chunk
        }
        return nil
    }

    /// Waits until there are unread bytes. Returns false once the client has closed.
    private mutating func fill() -> Bool {
        if unread.isEmpty { unread = socket.read()[...] }
        return !unread.isEmpty
    }
}
