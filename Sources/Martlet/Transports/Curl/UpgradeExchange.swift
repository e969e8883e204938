#if os(Linux)
    import Foundation

    /// The HTTP/1.1 of a WebSocket's handshake. libcurl only connects, since most of its builds cannot upgrade.
    struct UpgradeExchange {
        enum Outcome {
            /// With the bytes that followed the head.
            case upgraded(Response, Data)
            /// With its whole body, still in any content coding.
            case refused(Response)
        }

        /// What is being read (RFC 9112 §6.3 and §7.1).
        private enum Part {
            case head
            case body(left: Int)
            case bodyUntilClose
            case chunkSize
            case chunk(left: Int)
            case chunkEnd
            case end
        }

        private let request: Request
        private var parser = HeadParser(allowsUpgrade: true)
        private var part: Part = .head
        private var line: [UInt8] = []
        private var response: Response?

        init(_ request: Request) { self.request = request }

        func requestBytes() throws -> [UInt8] {
            let address = try Address(request.url.absoluteString)
            // An IPv6 address's zone means nothing to the server.
            let (name, zone) = address.host.cut(at: "%")
            let host: String = name + (zone == nil ? "" : "]") + (address.port.map { ":\($0)" } ?? "")
            var headers: Request.Headers = request.headers
            headers["Host"] = nil
            headers[Request.Headers.userAgent] = headers[Request.Headers.userAgent] ?? "Martlet"
            let target: String = (address.path.isEmpty ? "/" : address.path) + (address.query.map { "?" + $0 } ?? "")
            var text: String = "\(request.method.rawValue) \(target) HTTP/1.1\r\n"
            text += "Host: \(request.headers["Host"] ?? host)\r\n"
            var bytes = Array(text.utf8)
            for (name, value) in headers { bytes += "\(name): ".utf8 + headers.bytes(of: value) + "\r\n".utf8 }
            return bytes + "\r\n".utf8
        }

        /// Returns nil while more is to come.
        mutating func take(_ bytes: UnsafeRawBufferPointer) throws -> Outcome? {
            var rest: Slice<UnsafeRawBufferPointer> = bytes[...]
            while !rest.isEmpty {
                try advance(&rest)
                guard case .end = part, let response else { continue }
                let isUpgrade: Bool = response.statusCode == ServiceSocket.Handshake.switchingProtocols
                return isUpgrade ? .upgraded(response, Data(rest)) : .refused(response)
            }
            return nil
        }

        /// The response of a server that has closed the connection.
        func finish() throws -> Response {
            if case .bodyUntilClose = part, let response { return response }
            if response != nil { throw ServiceError(.connection, "The reply was cut short") }
            throw parser.isPartial || !line.isEmpty ? ServiceError.headCutShort : ServiceError.lostBeforeReply
        }

        private mutating func advance(_ rest: inout Slice<UnsafeRawBufferPointer>) throws {
            switch part {
            case .body(let left):
                let count: Int = try store(&rest, atMost: left)
                part = count == left ? .end : .body(left: left - count)
            case .chunk(let left):
                let count: Int = try store(&rest, atMost: left)
                part = count == left ? .chunkEnd : .chunk(left: left - count)
            case .bodyUntilClose: _ = try store(&rest, atMost: .max)
            case .head: if let line = try nextLine(&rest) { try take(headLine: line) }
            case .chunkSize: if let line = try nextLine(&rest) { try take(chunkSize: line) }
            case .chunkEnd: if try nextLine(&rest) != nil { part = .chunkSize }
            case .end: break
            }
        }

        private mutating func take(headLine: [UInt8]) throws {
            guard let head = try headLine.withUnsafeBytes({ try parser.take($0, url: request.url) }) else { return }
            response = head
            let stated: String? = head.headers[Request.Headers.contentLength]?.listItems().first
            if head.statusCode < 200 || head.statusCode == 204 || head.statusCode == 304 {
                part = .end
            } else if let coding = head.headers["Transfer-Encoding"]?.lowercased().listItems().last {
                part = coding == "chunked" ? .chunkSize : .bodyUntilClose
            } else if let length = stated?.wholeNumber {
                guard length <= request.maxResponseSize else {
                    throw ServiceError.bodyTooLarge(request.maxResponseSize)
                }
                part = length == 0 ? .end : .body(left: Int(length))
            } else {
                part = .bodyUntilClose
            }
        }

        private mutating func take(chunkSize line: [UInt8]) throws {
            guard let size = Int(String(utf8: line).cut(at: ";").head.trimmed, radix: 16), size >= 0 else {
                throw ServiceError(.connection, "The reply has a chunk with no size")
            }
            part = size == 0 ? .end : .chunk(left: size)
        }

        private mutating func nextLine(_ rest: inout Slice<UnsafeRawBufferPointer>) throws -> [UInt8]? {
            let end: Int? = rest.firstIndex(of: UInt8(ascii: "\n")).map { $0 + 1 }
            line += rest[..<(end ?? rest.endIndex)]
            rest = rest[(end ?? rest.endIndex)...]
            guard line.count <= Request.Headers.sizeLimit else { throw ServiceError.headTooLarge }
            guard end != nil else { return nil }
            defer { line = [] }
            return line
        }

        /// Returns how many bytes it has taken.
        private mutating func store(_ rest: inout Slice<UnsafeRawBufferPointer>, atMost limit: Int) throws -> Int {
            let piece = UnsafeRawBufferPointer(rebasing: rest.prefix(limit))
            guard piece.count <= request.maxResponseSize - (response?.data.count ?? 0) else {
                throw ServiceError.bodyTooLarge(request.maxResponseSize)
            }
            response?.data.append(contentsOf: piece)
            rest = rest.dropFirst(piece.count)
            return piece.count
        }
    }
#endif
