#if os(Linux)
    import Foundation

    /// One exchange over HTTP/2, and the rules of RFC 9113 §8 for its response.
    final class HTTP2Stream {
        /// The initial window, and so the most that a stream buffers if it is never read.
        static let minWindow = 1 << 20
        static let maxWindow = 32 << 20

        let id: Int32
        let outgoing: OutgoingRequest
        /// Whether its HEADERS have gone into the output, and whether its END_STREAM has.
        var wasSent = false
        var isRequestComplete = false
        var uploaded: Int64 = 0
        /// How far the server may run ahead of the reader.
        var window = minWindow

        /// The status of the final response, once its head has arrived.
        private(set) var status: Int?
        /// Set by END_STREAM, and by nothing else.
        private(set) var isResponseComplete = false
        @exclusivity(unchecked) private var head = ResponseHead()
        private var hasBody = true
        /// What `Content-Length` says is still to come.
        private var bytesLeft: Int64?

        init(id: Int32, outgoing: OutgoingRequest) {
            self.id = id
            self.outgoing = outgoing
        }

        var isUploading: Bool { outgoing.body != nil && !isRequestComplete }

        var isUploadRejected: Bool { status ?? 0 >= 300 }

        func addHeader(name: UnsafeRawBufferPointer, value: UnsafeRawBufferPointer) throws {
            // Count the size that the header's line would have in HTTP/1.1.
            try head.count(name.count + value.count + ": \r\n".utf8.count)
            guard !Self.hasLineBreakOrNUL(name), !Self.hasLineBreakOrNUL(value) else {
                throw ServiceError.malformed("has a line break or a NUL in a header")
            }
            if name.first != UInt8(ascii: ":") { return head.headers.add(name: name, value: value) }
            guard name.elementsEqual(":status".utf8), head.status == nil, status == nil else {
                throw ServiceError.malformed("has a pseudo-header other than one status")
            }
            try head.setStatus(value)
        }

        /// Handles the end of a header block. Returns nil for an interim response.
        func endHeaders(endingStream: Bool) throws -> StreamEvent? {
            guard status == nil else {
                guard endingStream else { throw ServiceError.malformed("goes on after its trailers") }
                return .trailers(head.headers)
            }
            guard let code = head.status else { throw ServiceError.malformed("has no status") }
            guard code >= 200 else {
                head.dropInterim()
                return nil
            }
            let length: Int64? = try head.contentLength()
            status = code
            hasBody = head.hasBody(for: outgoing.request.method)
            bytesLeft = hasBody ? length : nil
            // Start a new head, so that trailers get their own size limit.
            defer { head = ResponseHead() }
            return .head(
                Response(statusCode: code, headers: head.headers, url: outgoing.request.url), protocolName: "HTTP/2")
        }

        /// Returns false if the bytes are to be dropped.
        func countBody(count: Int) throws -> Bool {
            guard status != nil else { throw ServiceError.malformed("has a body before its head") }
            bytesLeft? -= Int64(count)
            guard bytesLeft ?? 0 >= 0 else { throw ServiceError.malformed("is longer than its Content-Length") }
            return hasBody
        }

        func endResponse() throws {
            guard status != nil else { throw ServiceError.malformed("ended before its head") }
            guard bytesLeft ?? 0 == 0 else { throw ServiceError.cutShort(by: nil) }
            isResponseComplete = true
        }

        private static func hasLineBreakOrNUL(_ bytes: UnsafeRawBufferPointer) -> Bool {
            bytes.contains { byte in
                guard byte <= UInt8(ascii: "\r") else { return false }
                return byte == 0 || byte == UInt8(ascii: "\n") || byte == UInt8(ascii: "\r")
            }
        }
    }
#endif
