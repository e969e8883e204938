#if os(Linux)
    /// What a line of libcurl's trace says about an HTTP/2 request. It has no other way to tell a refusal from a loss.
    ///
    /// The wording is no contract. Where it changes, nothing is recognised, and a POST is not sent again.
    enum CurlTrace {
        case opened(stream: Int)
        case goAway(lastStream: Int)
        case closed
        case refused
        case needsHTTP1

        init?(_ line: UnsafeRawBufferPointer) {
            if let stream = Self.number(in: line, after: "Using Stream ID: ", before: " (easy handle")
                ?? Self.number(in: line, after: "[HTTP/2] [", before: "] OPENED stream")
            {
                self = .opened(stream: stream)
            } else if Self.number(in: line, after: "stream ", before: " closed") != nil {
                self = .closed
            } else if line.begins(with: "received GOAWAY, ") || line.begins(with: "recveived GOAWAY, ") {
                // The second spelling is libcurl 7.88's.
                let lastField = UnsafeRawBufferPointer(rebasing: line[(line.lastIndex(of: UInt8(ascii: ",")) ?? 0)...])
                guard let stream = Self.number(in: lastField, after: ", last_stream=", before: "") else { return nil }
                self = .goAway(lastStream: stream)
            } else if line.begins(with: "REFUSED_STREAM, retrying")
                || Self.number(in: line, after: "HTTP/2 stream ", before: " refused by server") != nil
            {
                self = .refused
            } else if line.begins(with: "Downgrades to HTTP/1.1") {
                self = .needsHTTP1
            } else {
                return nil
            }
        }

        /// Whether the head of a request is in HTTP/2; nil for a proxy's CONNECT.
        static func isHTTP2(request head: UnsafeRawBufferPointer) -> Bool? {
            guard !head.begins(with: "CONNECT ") else { return nil }
            let version: String = " HTTP/2"
            return head.prefix { $0 != UInt8(ascii: "\r") }.suffix(version.utf8.count).elementsEqual(version.utf8)
        }

        private static func number(
            in line: UnsafeRawBufferPointer, after prefix: StaticString, before suffix: StaticString
        )
            -> Int?
        {
            guard line.begins(with: prefix) else { return nil }
            let digits: Slice<UnsafeRawBufferPointer> = line.dropFirst(prefix.utf8CodeUnitCount).prefix(
                while: \.isDigit)
            guard UnsafeRawBufferPointer(rebasing: line[digits.endIndex...]).begins(with: suffix) else { return nil }
            return Int(String(utf8: digits))
        }
    }

    extension UnsafeRawBufferPointer {
        fileprivate func begins(with prefix: StaticString) -> Bool {
            prefix.withUTF8Buffer { starts(with: $0) }
        }
    }
#endif
