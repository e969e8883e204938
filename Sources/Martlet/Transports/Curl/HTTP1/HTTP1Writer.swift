#if os(Linux)
    import Foundation

    /// A proxy that takes plain http requests itself, with no tunnel.
    struct ForwardProxy {
        let authorization: String?
    }

    /// Writes one request by RFC 9112.
    struct HTTP1Writer {
        /// A larger body waits for `100 Continue`, so that a server can refuse it before it is sent.
        private static let expectContinueThreshold: Int64 = 2 << 20
        /// The longest line before a chunk: five digits and CRLF.
        private static let chunkLineSize = 7

        let outgoing: OutgoingRequest
        private(set) var sent: Int64 = 0
        private(set) var isAtEnd: Bool

        init(_ outgoing: OutgoingRequest) {
            self.outgoing = outgoing
            isAtEnd = outgoing.body == nil
        }

        var addsExpect: Bool {
            outgoing.length ?? 0 > Self.expectContinueThreshold && outgoing.mayExpectContinue
                && outgoing.request.headers["Expect"] == nil
        }

        var expectsContinue: Bool {
            guard !isAtEnd else { return false }
            return addsExpect || outgoing.request.headers["Expect"]?.equalsIgnoringCase("100-continue") == true
        }

        var asksToClose: Bool {
            outgoing.request.headers["Connection"]?.lowercased().listItems().contains("close") == true
        }

        /// Writes the request line and the headers (§3).
        func writeHead(to output: inout OutputBuffer, proxy: ForwardProxy?) {
            func write(_ name: String, _ value: String) {
                output.append(name)
                output.append(value.isEmpty ? ":" : ": ")
                outgoing.write(value: value, to: &output)
                output.append("\r\n")
            }
            output.append(outgoing.request.method.rawValue)
            output.append(" ")
            if proxy != nil {
                output.append("http://")
                outgoing.writeAuthority(to: &output)
            }
            outgoing.writeTarget(to: &output)
            output.append(" HTTP/1.1\r\nHost: ")
            outgoing.writeHost(to: &output)
            output.append("\r\n")
            if let authorization = proxy?.authorization, outgoing.request.headers["Proxy-Authorization"] == nil {
                write("Proxy-Authorization", authorization)
            }
            outgoing.forEachField(write)
            if outgoing.length == nil { write("Transfer-Encoding", "chunked") }
            if addsExpect { write("Expect", "100-continue") }
            output.append("\r\n")
        }

        /// Writes the next part of the body. Returns false if its reader has nothing yet.
        mutating func writeBody(to output: inout OutputBuffer) throws -> Bool {
            guard let reader = outgoing.body else { return true }
            guard let length = outgoing.length else { return try writeChunk(from: reader, to: &output) }
            let size = Int(min(length - sent, Int64(OutputBuffer.batchSize)))
            guard let count = try reader.readAvailable(into: output.room(for: size)) else { return false }
            output.commit(count)
            sent += Int64(count)
            isAtEnd = sent == length
            return true
        }

        /// Writes one chunk (§7.1). The body is read straight into the output, after space left for the size line.
        private mutating func writeChunk(from reader: any UploadReader, to output: inout OutputBuffer) throws -> Bool {
            let room: UnsafeMutableRawBufferPointer = output.room(for: Self.chunkLineSize + OutputBuffer.batchSize + 2)
            let place = UnsafeMutableRawBufferPointer(rebasing: room.dropFirst(Self.chunkLineSize).dropLast(2))
            guard let count = try reader.readAvailable(into: place) else { return false }
            let line = String(count, radix: 16) + "\r\n"
            output.append(line)
            if line.utf8.count == Self.chunkLineSize {
                output.commit(count)
            } else {
                output.append(UnsafeRawBufferPointer(rebasing: place[..<count]))
            }
            output.append("\r\n")
            sent += Int64(count)
            isAtEnd = count == 0
            return true
        }
    }
#endif
