extension Request {
    /// What became of one request to a server, as ``Middleware/observe(_:)`` reports it.
    public struct Exchange: Sendable {
        /// The request, as it reached the observer.
        public let request: Request
        /// The response's status; nil if there was none, or if a body that was being read into memory failed.
        public internal(set) var statusCode: Int?
        /// Why there is no whole response, which a status alone never causes. It is `cancelled` for a stream that its
        /// reader left before the end.
        public internal(set) var error: (any Error)?
        /// From the observer to the end of the body, with any time in the transport's queue.
        public internal(set) var duration: Duration = .zero
        /// How many bytes of the request's body were sent.
        public internal(set) var bytesSent: Int64 = 0
        /// How many bytes of the response's body were received, after decompression.
        public internal(set) var bytesReceived: Int64 = 0
        /// The response's or the error's timings, from a transport that measures them.
        public internal(set) var metrics: Response.Metrics?
        /// The fields that followed the response's body.
        public internal(set) var trailers = Headers()
    }
}
