import Martlet

/// A user's own transport, written with public API alone: HTTP/1.1 over a blocking socket, one connection a request.
struct SocketTransport: Transport {
    func send(_ request: Request) async throws -> Response {
        let socket = try LoopbackSocket(port: request.url.port ?? 80)
        try await upload(request, to: socket)
        let status = try await socket.readLine().split(separator: " ").dropFirst().first.flatMap { Int($0) }
        var headers = Request.Headers()
        while case let line = try await socket.readLine(), let colon = line.firstIndex(of: ":") {
            headers.add(String(line[..<colon]), String(line[colon...].dropFirst()))
        }
        let body = BodyStream(Pieces(socket: socket, length: headers["Content-Length"].flatMap { Int($0) }))
        // The service reads the stream into memory if the request wants none.
        return Response(statusCode: status ?? 0, headers: headers, url: request.url, stream: body)
    }

    private func upload(_ request: Request, to socket: LoopbackSocket) async throws {
        var headers = request.headers
        let length = request.body == nil ? 0 : request.body?.knownLength
        headers.add(length == nil ? "Transfer-Encoding" : "Content-Length", length.map(String.init) ?? "chunked")
        let fields = headers.map { "\($0.name): \($0.value)\r\n" }.joined()
        try await socket.write("\(request.method) \(request.url.absoluteString) HTTP/1.1\r\n\(fields)\r\n".data)
        guard let body = request.body else { return }
        var sent: Int64 = 0
        for try await piece in body.pieces {
            let chunk = "\(String(piece.count, radix: 16))\r\n".data + piece + "\r\n".data
            try await socket.write(length == nil ? chunk : piece)
            sent += Int64(piece.count)
            request.context[TransferProgress.Reporter.self]?.report(.up, completed: sent, total: length)
        }
        if length == nil { try await socket.write("0\r\n\r\n".data) }
    }

    /// A body of this length, or else in chunks.
    private struct Pieces: AsyncSequence, AsyncIteratorProtocol {
        let socket: LoopbackSocket
        var length: Int?

        func makeAsyncIterator() -> Pieces { self }

        mutating func next() async throws -> Data? {
            if let left = length {
                guard left > 0 else { return nil }
                let piece = try await socket.read(upTo: Swift.min(left, 1 << 16))
                length = left - piece.count
                return piece
            }
            guard let size = Int(try await socket.readLine(), radix: 16), size > 0 else { return nil }
            var chunk = Data()
            while chunk.count < size { chunk += try await socket.read(upTo: size - chunk.count) }
            _ = try await socket.readLine()
            return chunk
        }
    }
}

private final class LoopbackSocket: Sendable {
    private static let cut = ServiceError(.connection, "The connection closed")

    private let descriptor: Int32
    private let queue = DispatchQueue(label: "socket")

    init(port: Int) throws {
        var hints = addrinfo()
        hints.ai_protocol = Int32(IPPROTO_TCP)
        var found: UnsafeMutablePointer<addrinfo>?
        guard getaddrinfo("127.0.0.1", "\(port)", &hints, &found) == 0, let address = found?.pointee else {
            throw Self.cut
        }
        defer { freeaddrinfo(found) }
        descriptor = socket(address.ai_family, address.ai_socktype, address.ai_protocol)
        _ = fcntl(descriptor, F_SETFD, FD_CLOEXEC)
        guard connect(descriptor, address.ai_addr, address.ai_addrlen) == 0 else { throw Self.cut }
    }

    deinit { close(descriptor) }

    func write(_ data: Data) async throws {
        try await blocking { [descriptor] in
            let sent = data.withUnsafeBytes { send(descriptor, $0.baseAddress, $0.count, Int32(MSG_NOSIGNAL)) }
            if sent != data.count { throw Self.cut }
        }
    }

    func read(upTo limit: Int) async throws -> Data { try await blocking { try self.receive(limit) } }

    func readLine() async throws -> String {
        try await blocking {
            var line = Data()
            while line.last != UInt8(ascii: "\n") { line += try self.receive(1) }
            return String(decoding: line.dropLast(2), as: UTF8.self)
        }
    }

    private func receive(_ limit: Int) throws -> Data {
        var buffer = [UInt8](repeating: 0, count: limit)
        let count = recv(descriptor, &buffer, limit, 0)
        guard count > 0 else { throw Self.cut }
        return Data(buffer[..<count])
    }

    private func blocking<Value: Sendable>(_ work: @escaping @Sendable () throws -> Value) async throws -> Value {
        try await withTaskCancellationHandler {
            try await withCheckedThrowingContinuation { continuation in
                queue.async { continuation.resume(with: Result(catching: work)) }
            }
        } onCancel: {
            shutdown(descriptor, Int32(SHUT_RDWR))
        }
    }
}
