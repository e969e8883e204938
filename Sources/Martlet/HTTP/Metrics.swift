extension Response {
    /// Where an exchange spent its time. After redirects or retries, it describes the last one.
    public struct Metrics: Sendable, Hashable {
        /// Waiting in the transport's queue, before the exchange could start.
        public var queued: Duration = .zero
        /// Resolving the host's name.
        public var lookup: Duration = .zero
        /// Making the TCP connection, after the lookup.
        public var connect: Duration = .zero
        /// The TLS handshake, after connecting.
        public var tls: Duration = .zero
        /// From the start of the exchange to the first byte of the response.
        public var firstByte: Duration = .zero
        /// The whole exchange; for a stream, as far as its head. The time in the queue is not part of it.
        public var total: Duration = .zero
        /// The protocol, such as `HTTP/1.1` or `HTTP/2`.
        public var protocolName = ""
        /// Whether an open connection was used again, which leaves `lookup`, `connect` and `tls` at zero.
        public var reusedConnection = false
        /// The IP address that was connected to, or tried last: the proxy's, if there is one.
        public var remoteAddress: String?

        /// All zero, for your own transport to fill in.
        public init() {}
    }
}
