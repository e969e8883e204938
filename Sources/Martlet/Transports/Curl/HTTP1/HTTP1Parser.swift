#if os(Linux)
    import Foundation

    /// Reads one response by RFC 9112, from bytes that may be cut anywhere.
    struct HTTP1Parser {
        enum Part {
            case interim(status: Int)
            case head(Response)
            case body(UnsafeRawBufferPointer)
            case trailers(Request.Headers)
            case end
        }

        private enum State {
            case statusLine
            case fields
            case body(left: Int64)
            case bodyUntilClose
            case chunkSize
            case chunk(left: Int64)
            case chunkEnd
            case trailers(size: Int)
            case end
        }

        private let request: Request
        private var state = State.statusLine
        /// The head, and after the last chunk the trailers.
        private var head = ResponseHead()
        private var announcesTrailers = false
        /// The start of a line that has not ended.
        private var partialLine: [UInt8] = []

        private(set) var protocolName = ""
        /// Whether the connection may carry another exchange. False if the framing is ambiguous, which could let
        /// responses be smuggled.
        private(set) var isReusable = true
        private(set) var keepAlive: Duration?

        init(for request: Request) { self.request = request }

        /// Whether no byte of a final response has arrived.
        var isAtStart: Bool { if case .statusLine = state { partialLine.isEmpty } else { false } }

        var endsAtClose: Bool { if case .bodyUntilClose = state { true } else { false } }

        /// §8: a chunked body is complete once its last chunk has arrived, even without the final empty line, unless
        /// trailers have begun or were announced.
        var isAfterLastChunk: Bool {
            guard case .trailers(size: 0) = state else { return false }
            return !announcesTrailers && partialLine.allSatisfy(\.isWhitespace)
        }

        /// Takes bytes off the front of `input`. Returns nil once it needs more.
        mutating func next(from input: inout UnsafeRawBufferPointer) throws -> Part? {
            while true {
                switch state {
                case .end: return .end
                case _ where input.isEmpty: return nil
                case .bodyUntilClose: return .body(input.take(input.count))
                case .body(let left):
                    let piece = input.take(Int(clamping: left))
                    state = piece.count == left ? .end : .body(left: left - Int64(piece.count))
                    return .body(piece)
                case .chunk(let left):
                    let piece = input.take(Int(clamping: left))
                    state = piece.count == left ? .chunkEnd : .chunk(left: left - Int64(piece.count))
                    return .body(piece)
                default: if let part = try readLine(from: &input) { return part }
                }
            }
        }

        // MARK: Lines

        /// §2.2: a line may end with a bare LF.
        private mutating func readLine(from input: inout UnsafeRawBufferPointer) throws -> Part? {
            let end: Int? = input.position(of: "\n")
            let piece = input.take(end.map { $0 + 1 } ?? input.count)
            switch state {
            case .statusLine, .fields: try head.count(piece.count)
            default: if partialLine.count + piece.count > Request.Headers.sizeLimit { throw Self.framingTooLarge }
            }
            if end != nil, partialLine.isEmpty { return try parse(line: piece) }
            partialLine += piece
            guard end != nil else {
                // Check now, because a server that speaks another protocol may never end the line.
                if case .statusLine = state { try partialLine.withUnsafeBytes(Self.checkProtocol) }
                return nil
            }
            let whole = partialLine
            partialLine = []
            return try whole.withUnsafeBytes { try parse(line: $0) }
        }

        private mutating func parse(line whole: UnsafeRawBufferPointer) throws -> Part? {
            var size = whole.count - 1
            // A server that translates its line ends twice sends two CRs.
            while size > 0, whole[size - 1] == UInt8(ascii: "\r") { size -= 1 }
            if whole.count - size > 2 { isReusable = false }
            let line = UnsafeRawBufferPointer(rebasing: whole[..<size])
            switch state {
            case .statusLine: try parse(statusLine: line)
            case .fields: if line.isEmpty { return try endHead() } else { try parse(field: line) }
            case .chunkSize: try parse(chunkSize: line)
            case .chunkEnd:
                guard line.isEmpty else { throw ServiceError.malformed("has a chunk that is longer than it says") }
                state = .chunkSize
            case .trailers(let size):
                guard size + line.count <= Request.Headers.sizeLimit else { throw Self.framingTooLarge }
                state = line.isEmpty ? .end : .trailers(size: size + line.count)
                if !line.isEmpty { try parse(field: line) } else if size > 0 { return .trailers(head.headers) }
            default: break
            }
            return nil
        }

        // MARK: The head

        private static func checkProtocol(_ start: UnsafeRawBufferPointer) throws {
            let word = start.drop(while: \.isWhitespace).prefix("http/".utf8.count)
            let matches = "http/".withBytes { $0.starts(with: word) { $0 == $1.lowercased } }
            guard matches else { throw ServiceError.malformed("is not HTTP") }
        }

        /// §4, with any white space between the words. An empty line before it may be left over from an earlier response.
        private mutating func parse(statusLine line: UnsafeRawBufferPointer) throws {
            try Self.checkProtocol(line)
            let version = line.drop(while: \.isWhitespace).prefix { !$0.isWhitespace }
            guard !version.isEmpty else { return isReusable = false }
            try head.setStatus(line[version.endIndex...].drop(while: \.isWhitespace).prefix(while: \.isDigit))
            protocolName = String(utf8: version)
            state = .fields
        }

        /// §5.
        private mutating func parse(field line: UnsafeRawBufferPointer) throws {
            guard line.position(of: "\0") == nil else { throw ServiceError.malformed("has a NUL in a header") }
            guard line.position(of: "\r") == nil else {
                // §2.2: a bare CR becomes a space.
                isReusable = false
                let cleaned: [UInt8] = line.map { $0 == UInt8(ascii: "\r") ? UInt8(ascii: " ") : $0 }
                return try cleaned.withUnsafeBytes { try parse(field: $0) }
            }
            if line[0].isWhitespace, head.headers.isEmpty {
                guard !line.allSatisfy(\.isWhitespace) else { return }
                throw ServiceError(.connection, "The response's first header line starts with white space")
            }
            let colon: Int = line.position(of: ":") ?? 0
            guard colon > 0, !line[0].isWhitespace, !line[colon - 1].isWhitespace else {
                // The line is folded, has a space before its colon, or is not a field at all.
                isReusable = false
                return head.headers.add(line: line)
            }
            var rest = line
            let name = rest.take(colon)
            _ = rest.take(1)
            head.headers.add(name: name, value: rest)
        }

        private mutating func endHead() throws -> Part {
            let status: Int = head.status ?? 0
            if status == ServiceSocket.Handshake.switchingProtocols {
                guard request.handshake != nil else {
                    throw ServiceError(.connection, "The server switched to another protocol")
                }
                state = .end
            } else if status < 200 {
                head.dropInterim()
                state = .statusLine
                return .interim(status: status)
            } else {
                state = try framing()
                readPersistence()
            }
            return .head(Response(statusCode: status, headers: head.headers, url: request.url))
        }

        /// Decides how the body is delimited (§6.3).
        private mutating func framing() throws -> State {
            let length: Int64? = try head.contentLength()
            let codings: [String]? = head.headers["Transfer-Encoding"]?.lowercased().listItems()
            guard head.hasBody(for: request.method) else {
                // In a response to HEAD or a 304, framing headers may describe a body that is not sent. In a 204 they
                // are an error.
                if head.status == 204, codings != nil || length ?? 0 > 0 { isReusable = false }
                return .end
            }
            if let codings {
                if codings != ["chunked"] || length != nil || protocolName != "HTTP/1.1" { isReusable = false }
                // §7.2: a server may use a compressing transfer coding only if it is offered. An unknown coding, such
                // as "binary", is ignored as a mistake.
                guard
                    !codings.contains(where: { Request.Headers.knownCodings.contains($0) || $0.hasSuffix("compress") })
                else { throw ServiceError.malformed("is compressed by its Transfer-Encoding, which was not offered") }
                if codings.contains("chunked") { return .chunkSize }
            }
            guard let length else {
                isReusable = false
                return .bodyUntilClose
            }
            return length == 0 ? .end : .body(left: length)
        }

        /// Decides whether the connection stays open (§9.3).
        private mutating func readPersistence() {
            let connection: String? = head.headers["Connection"]
            let options =
                connection == "keep-alive" ? ["keep-alive"] : connection?.lowercased().listItems() ?? []
            let persists = protocolName == "HTTP/1.1" || options.contains("keep-alive")
            if !persists || options.contains("close") { isReusable = false }
            let seconds: Int64? = head.headers["Keep-Alive"]?.fieldParameters(separatedBy: ",")["timeout"]?.wholeNumber
            keepAlive = seconds.map { Duration.seconds($0).clamped }
        }

        // MARK: Chunks

        private static let framingTooLarge = ServiceError(
            .tooLarge, "The response's trailers, or the line before one of its chunks, are larger than 256 KiB")

        /// §7.1. Extensions are ignored.
        private mutating func parse(chunkSize line: UnsafeRawBufferPointer) throws {
            let digits = line.drop(while: \.isWhitespace).prefix { $0.hexValue != nil }
            let next: UInt8? = line[digits.endIndex...].first { !$0.isWhitespace }
            guard next == nil || next == UInt8(ascii: ";"), let size = Int64(String(utf8: digits), radix: 16) else {
                throw ServiceError.malformed("has a chunk with no size")
            }
            guard size == 0 else { return state = .chunk(left: size) }
            announcesTrailers = head.headers["Trailer"] != nil
            head = ResponseHead()
            state = .trailers(size: 0)
        }
    }
#endif
