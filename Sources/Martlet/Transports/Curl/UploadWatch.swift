#if os(Linux)
    internal import CCurlShim

    /// Follows an upload and its response side by side, since a server may answer before it has read the body.
    struct UploadWatch {
        let length: Int64
        var sent: Int64 = 0
        private var status: Int?
        /// How much is still to come of the length that the response gave.
        private var missing: Int64?

        init(length: Int64) { self.length = length }

        /// Whether the response is whole though the upload is not.
        var isOvertaken: Bool { missing == 0 && sent < length }

        mutating func noteHead(_ response: Response) {
            status = response.statusCode
            missing = response.statusCode == 204 ? 0 : response.headers[Request.Headers.contentLength]?.wholeNumber
        }

        mutating func noteBody(count: Int) { missing? -= Int64(count) }

        /// Whether libcurl's error is only the server's hanging up on the rest of an upload that it has answered.
        func excuses(_ code: Int32, errorText: String) -> Bool {
            guard let status, CurlAttempt.isBreak(code) || code == M_CURLE_HTTP2_STREAM else { return false }
            // Before 8.1, writing to a stream that has ended cleanly is an error with no text.
            let endedCleanly: Bool =
                CurlLibrary.mishandlesEarlyAnswers && code == M_CURLE_HTTP2_STREAM && errorText.isEmpty
            if missing == 0 || missing == nil && endedCleanly { return true }
            // The body may be cut, but a refusal's status is worth more than the broken connection.
            return status >= 400 && sent < length
        }
    }
#endif
