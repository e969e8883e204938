#if os(Linux)
    import Foundation

    /// One attempt to send a request, in a form that HTTP/1.1 and HTTP/2 share.
    struct OutgoingRequest {
        let request: Request
        /// False once the server has refused an `Expect` of ours.
        let mayExpectContinue: Bool
        /// The size of the body; nil if that is not known.
        let length: Int64?
        /// Nil if there is nothing to send after the head.
        let body: (any UploadReader)?

        private let url: String
        /// Where the URL's parts lie, in bytes.
        private let authority: Range<Int>
        private let targetEnd: Int

        /// The request must be validated. `makeReader` is called if it has a body that is not empty.
        init(_ request: Request, mayExpectContinue: Bool = true, makeReader: (Request.Body) -> any UploadReader) {
            self.request = request
            self.mayExpectContinue = mayExpectContinue
            length = request.body == nil ? 0 : request.body?.knownLength
            body = length == 0 ? nil : request.body.map(makeReader)
            url = request.url.absoluteString
            (authority, targetEnd) = url.withBytes { bytes in
                let start = (bytes.firstIndex(of: UInt8(ascii: ":")) ?? 0) + "://".utf8.count
                let end = bytes.firstIndex(of: UInt8(ascii: "#")) ?? bytes.count
                let path: Int? = bytes[start..<end].firstIndex { $0 == UInt8(ascii: "/") || $0 == UInt8(ascii: "?") }
                return (start..<(path ?? end), end)
            }
        }

        var scheme: String { authority.lowerBound == "https://".utf8.count ? "https" : "http" }

        /// The path and the query.
        func writeTarget(to output: inout OutputBuffer) {
            url.withBytes { bytes in
                let target = UnsafeRawBufferPointer(bytes)[authority.upperBound..<targetEnd]
                if target.first != UInt8(ascii: "/") { output.append("/") }
                output.append(UnsafeRawBufferPointer(rebasing: target))
            }
        }

        /// The URL's host and port. An IPv6 address's zone means nothing to the server.
        func writeAuthority(to output: inout OutputBuffer) {
            url.withBytes { bytes in
                let text = UnsafeRawBufferPointer(bytes)[authority]
                let zone = text.firstIndex(of: UInt8(ascii: "%")) ?? text.endIndex
                output.append(UnsafeRawBufferPointer(rebasing: text[..<zone]))
                output.append(UnsafeRawBufferPointer(rebasing: text[zone...].drop { $0 != UInt8(ascii: "]") }))
            }
        }

        func writeHost(to output: inout OutputBuffer) {
            if let host = request.headers["Host"] {
                write(value: host, to: &output)
            } else {
                writeAuthority(to: &output)
            }
        }

        func write(value: String, to output: inout OutputBuffer) {
            guard request.headers.isLatin1(value) else { return output.append(value) }
            request.headers.bytes(of: value).withUnsafeBytes { output.append($0) }
        }

        /// Visits the caller's header fields and the default ones, except `Host`.
        func forEachField(_ take: (_ name: String, _ value: String) -> Void) {
            let headers = request.headers
            if headers[Request.Headers.userAgent] == nil { take(Request.Headers.userAgent, "Martlet") }
            if headers[Request.Headers.accept] == nil { take(Request.Headers.accept, "*/*") }
            for (name, value) in headers where !name.equalsIgnoringCase("Host") { take(name, value) }
            if headers["Accept-Encoding"] == nil { take("Accept-Encoding", ContentDecoder.accepted) }
            let method = request.method
            if let length, request.body != nil || method == .POST || method == .PUT || method == .PATCH {
                take(Request.Headers.contentLength, String(length))
            }
        }
    }
#endif
