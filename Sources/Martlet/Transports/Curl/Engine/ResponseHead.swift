#if os(Linux)
    import Foundation

    /// A response's status and fields as they are read, by the rules that both protocols share.
    struct ResponseHead {
        var status: Int?
        var headers = Request.Headers()
        private var size = 0

        /// Counts bytes toward the limit. Interim responses count too, so that they cannot go on for ever.
        mutating func count(_ bytes: Int) throws {
            size += bytes
            guard size <= Request.Headers.sizeLimit else { throw ServiceError.headTooLarge }
        }

        mutating func setStatus(_ digits: some Collection<UInt8>) throws {
            guard digits.count == 3, digits.allSatisfy(\.isDigit), digits.first != UInt8(ascii: "0") else {
                throw ServiceError.malformed("is not HTTP")
            }
            status = digits.reduce(0) { $0 * 10 + Int($1 - UInt8(ascii: "0")) }
        }

        mutating func dropInterim() {
            status = nil
            headers = Request.Headers()
        }

        /// RFC 9110 §6.4.1.
        func hasBody(for method: Request.Method) -> Bool { method != .HEAD && status != 204 && status != 304 }

        /// RFC 9112 §6.3: a length may be repeated, but differing lengths are an error, since either could cut the body
        /// short.
        func contentLength() throws -> Int64? {
            guard let text = headers[Request.Headers.contentLength] else { return nil }
            if let length = text.wholeNumber { return length }
            let lengths = Set(text.listItems().map(\.wholeNumber))
            guard lengths.count == 1, let length = lengths.first ?? nil else {
                throw ServiceError(.connection, "The response's Content-Length is not one whole number")
            }
            return length
        }
    }

    extension UnsafeRawBufferPointer {
        /// Takes up to this many bytes off the front.
        mutating func take(_ limit: Int) -> UnsafeRawBufferPointer {
            let size = Swift.min(limit, count)
            defer { self = UnsafeRawBufferPointer(start: baseAddress?.advanced(by: size), count: count - size) }
            return UnsafeRawBufferPointer(start: baseAddress, count: size)
        }
    }
#endif
