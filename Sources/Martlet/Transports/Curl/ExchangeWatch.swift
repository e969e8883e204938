#if os(Linux)
    internal import CCurlShim

    /// Counts the bodies of a request and its response, since either may be cut off while the other is whole.
    struct ExchangeWatch {
        /// What HTTP/2 sends of a body before it has to hear from the other end.
        private static let firstWindow: Int64 = 65_535

        /// What libcurl reads at once, at the least.
        private static let oneRead: Int64 = 16 << 10

        /// Nil when there is no body, or libcurl has its own copy of a small one. The greatest while it is not known.
        var uploadLength: Int64?
        var sent: Int64 = 0
        /// Whether libcurl found the HTTP/2 stream closed after a write to it, with the response not paused.
        var closedInAWrite: Bool = false
        private var status: Int?
        private var statedLength: Int64?
        private var received: Int64 = 0

        var isUploading: Bool { sent < uploadLength ?? 0 }

        /// Whether the response is whole though the upload is not.
        var isOvertaken: Bool { isUploading && received == statedLength }

        /// Whether a response has begun that does not say how long it is.
        var lacksLength: Bool { status != nil && statedLength == nil }

        var isRefused: Bool { (status ?? 0) >= 300 }

        /// A guess at how much of the response would still arrive if it were given up now.
        var bytesOnTheirWay: Int64 {
            if let statedLength { return max(statedLength - received, 0) }
            return received > Self.firstWindow ? .max : Self.firstWindow
        }

        mutating func noteHead(_ response: Response, method: Request.Method) {
            let isEmpty: Bool = method == .HEAD || response.statusCode == 204 || response.statusCode == 304
            status = response.statusCode
            if isEmpty {
                statedLength = 0
            } else if response.headers["Transfer-Encoding"] == nil {
                statedLength = response.headers[Request.Headers.contentLength]?.wholeNumber
            }
        }

        mutating func noteBody(count: Int) { received += Int64(count) }

        /// Whether libcurl's error is only that the server hung up after it had answered.
        func excuses(_ code: Int32, errorText: String) -> Bool {
            guard let status else { return false }
            // HTTP/2 acknowledges what it reads, and libcurl reports a failure to do so even after a whole response.
            if uploadLength == nil { return code == M_CURLE_SEND_ERROR && received == statedLength }
            guard CurlAttempt.isBreak(code) || code == M_CURLE_HTTP2_STREAM else { return false }
            // Before 8.1, writing to a stream that has ended cleanly is an error with no text.
            let endedCleanly: Bool =
                CurlLibrary.mishandlesEarlyAnswers && code == M_CURLE_HTTP2_STREAM && errorText.isEmpty
            if received == statedLength || statedLength == nil && endedCleanly { return true }
            // The last write closes a stream whose response has ended. A reset would have been read, and named, before.
            let holdsNothingBack: Bool = CurlLibrary.deliversOnArrival || received < Self.oneRead
            if lacksLength, closedInAWrite, errorText.isEmpty, holdsNothingBack { return true }
            // The body may be cut, but a refusal's status is worth more than the broken connection.
            return status >= 400 && isUploading
        }
    }
#endif
