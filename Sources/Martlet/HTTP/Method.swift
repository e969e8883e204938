extension Request {
    /// An HTTP method. Any token will do: `Request.Method("PROPFIND")`.
    public struct Method: RawRepresentable, Hashable, Sendable, CustomStringConvertible {
        /// The name as it is sent. Case matters.
        public let rawValue: String

        /// A method by name.
        public init(_ name: String) { rawValue = name }
        public init(rawValue: String) { self.rawValue = rawValue }

        /// Fetches a resource.
        public static let GET = Method("GET")
        /// Fetches a resource's headers.
        public static let HEAD = Method("HEAD")
        /// Submits a body for processing.
        public static let POST = Method("POST")
        /// Replaces a resource.
        public static let PUT = Method("PUT")
        /// Changes part of a resource.
        public static let PATCH = Method("PATCH")
        /// Removes a resource.
        public static let DELETE = Method("DELETE")
        /// Asks what a resource supports.
        public static let OPTIONS = Method("OPTIONS")

        /// Whether sending it twice has the effect of sending it once (RFC 9110 §9.2.2).
        public var isIdempotent: Bool { isSafe || self == .PUT || self == .DELETE }

        /// Whether it only reads (RFC 9110 §9.2.1).
        public var isSafe: Bool {
            self == .GET || ["HEAD", "OPTIONS", "TRACE", "QUERY", "PROPFIND", "REPORT", "SEARCH"].contains(rawValue)
        }

        public var description: String { rawValue }
    }

    /// Common values of `Content-Type`.
    public enum ContentType {
        /// `application/json`
        public static let json = "application/json"
        /// `application/x-www-form-urlencoded`
        public static let formEncoded = "application/x-www-form-urlencoded"
        /// `text/plain; charset=utf-8`
        public static let text = "text/plain; charset=utf-8"
        /// `application/octet-stream`
        public static let binary = "application/octet-stream"
    }
}
