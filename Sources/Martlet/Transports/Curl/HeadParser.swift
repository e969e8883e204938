#if os(Linux)
    import Foundation

    /// Gathers the lines that libcurl passes on into a response's head. It skips interim responses and trailers.
    struct HeadParser {
        private var statusCode: Int?
        private var headers = Request.Headers()
        private var size: Int = 0
        private var isDone: Bool = false
        private(set) var protocolName: String = ""

        /// Whether status 101 is a response like any other, as it is to a WebSocket's handshake.
        private let allowsUpgrade: Bool

        init(allowsUpgrade: Bool = false) { self.allowsUpgrade = allowsUpgrade }

        /// Whether a head has begun and not ended.
        var isPartial: Bool { statusCode != nil }

        /// Takes one line with its ending. Returns the head once the empty line that ends it has come.
        mutating func take(_ raw: UnsafeRawBufferPointer, url: URL) throws -> Response? {
            size += raw.count
            guard size <= Request.Headers.sizeLimit else { throw ServiceError.headTooLarge }
            guard !isDone else { return nil }
            // Newer libcurls pass on the last line when the connection closes in the middle of it.
            guard raw.last == UInt8(ascii: "\n") else { throw ServiceError.headCutShort }
            let end: Int = raw.lastIndex { !$0.isWhitespace }.map { $0 + 1 } ?? 0
            let line = UnsafeRawBufferPointer(rebasing: raw[..<end])
            guard let code = statusCode else {
                try takeStatusLine(line)
                return nil
            }
            let isInterim: Bool = code < 200 && !(allowsUpgrade && code == 101)
            let endsHead: Bool = raw.first == UInt8(ascii: "\r") || raw.first == UInt8(ascii: "\n")
            guard endsHead else {
                if !isInterim { try takeField(line) }
                return nil
            }
            statusCode = nil
            if code == 101, isInterim { throw ServiceError(.connection, "The server switched to another protocol") }
            guard !isInterim else { return nil }
            isDone = true
            try checkContentLength()
            return Response(statusCode: code, headers: headers, url: url)
        }

        private mutating func takeStatusLine(_ line: UnsafeRawBufferPointer) throws {
            let version = line.prefix { !$0.isWhitespace }
            let digits = line[version.endIndex...].drop(while: \.isWhitespace).prefix(while: \.isDigit)
            guard digits.count == 3, digits.first != UInt8(ascii: "0") else {
                throw ServiceError(.connection, "The reply is not HTTP")
            }
            protocolName = String(utf8: version)
            statusCode = digits.reduce(0) { $0 * 10 + Int($1 - UInt8(ascii: "0")) }
        }

        private mutating func takeField(_ line: UnsafeRawBufferPointer) throws {
            guard let first = line.first else { return }
            if first.isWhitespace, headers.isEmpty {
                throw ServiceError(.connection, "The reply's first header line starts with white space")
            }
            headers.add(line: line)
        }

        /// RFC 9112 §6.3: a length may be repeated, but of two different ones, either could cut the body short.
        private func checkContentLength() throws {
            guard let text = headers[Request.Headers.contentLength], text.wholeNumber == nil else { return }
            let lengths = Set(text.listItems().map(\.wholeNumber))
            guard lengths.count == 1, !lengths.contains(nil) else {
                throw ServiceError(.connection, "The reply's Content-Length is not one whole number")
            }
        }
    }
#endif
