#if os(Linux)
    import Foundation

    /// Gathers the lines that libcurl passes on into a reply's head. Interim replies and trailers are passed over.
    struct HeadParser {
        private var statusCode: Int?
        private var headers = Request.Headers()
        private var size: Int = 0
        private var isDone: Bool = false
        private(set) var protocolName: String = ""

        /// Whether a head has begun and not ended.
        var isPartial: Bool { statusCode != nil }

        /// Returns the head with its last line.
        mutating func take(_ raw: UnsafeRawBufferPointer, url: URL) throws -> Response? {
            size += raw.count
            guard size <= Request.Headers.sizeLimit else { throw ServiceError.headTooLarge }
            guard !isDone else { return nil }
            // Newer libcurls pass on the last line when the connection closes in the middle of it.
            guard raw.last == 0x0A else { throw ServiceError.headCutShort }
            let end: Int = raw.lastIndex { !$0.isWhitespace }.map { $0 + 1 } ?? 0
            let line = UnsafeRawBufferPointer(rebasing: raw[..<end])
            guard let code = statusCode else {
                let version: Slice<UnsafeRawBufferPointer> = line.prefix { !$0.isWhitespace }
                let digits: Slice<UnsafeRawBufferPointer> = line[version.endIndex...].drop(while: \.isWhitespace)
                    .prefix(while: \.isDigit)
                guard digits.count == 3, digits.first != 0x30 else {
                    throw ServiceError(.connection, "The reply is not HTTP")
                }
                protocolName = String(utf8: version)
                statusCode = digits.reduce(0) { $0 * 10 + Int($1 - 0x30) }
                return nil
            }
            guard raw.first == 0x0D || raw.first == 0x0A else {
                guard line.first?.isWhitespace != true || code < 200 || !headers.isEmpty else {
                    throw ServiceError(.connection, "The reply's first header line starts with white space")
                }
                if code >= 200, !line.isEmpty { headers.add(line: line) }
                return nil
            }
            statusCode = nil
            guard code != 101 else { throw ServiceError(.connection, "The server switched to another protocol") }
            guard code >= 200 else { return nil }
            isDone = true
            // RFC 9112 §6.3: with two lengths, either could cut the body short.
            if let length = headers[Request.Headers.contentLength], length.wholeNumber == nil,
                case let lengths = Set(length.listItems().map(\.wholeNumber)),
                lengths.count != 1 || lengths.contains(nil)
            {
                throw ServiceError(.connection, "The reply's Content-Length is not one whole number")
            }
            return Response(statusCode: code, headers: headers, url: url)
        }
    }
#endif
