import Foundation

/// One resolved request, as middleware and transports see it. Making one sends nothing.
public struct Request: Sendable {
    /// The verb.
    public var method: Method {
        get { fields.method }
        set { fields.method = newValue }
    }

    /// The absolute URL, query included.
    public var url: URL {
        get { fields.url }
        set { fields.setURL(newValue, isChecked: false) }
    }

    /// The header fields. The transport adds `Host` and `Content-Length`.
    public var headers: Headers {
        get { fields.headers }
        _modify { yield &fields.headers }
    }

    /// What is sent after the headers.
    public var body: Body? {
        get { fields.body }
        set { fields.body = newValue }
    }

    /// How the cache is used.
    public var cachePolicy: URLRequest.CachePolicy {
        get { fields.cachePolicy }
        set { fields.cachePolicy = newValue }
    }

    /// How long the connection may stay silent.
    public var idleTimeout: Duration {
        get { fields.idleTimeout }
        set { fields.idleTimeout = newValue }
    }

    /// How many bytes of the reply's body may be held in memory, after decompression.
    public var maxResponseSize: Int {
        get { fields.maxResponseSize }
        set { fields.maxResponseSize = newValue }
    }

    /// Whether redirects are followed.
    public var followsRedirects: Bool {
        get { fields.followsRedirects }
        set { fields.followsRedirects = newValue }
    }

    /// When the whole task times out, if ``Option/Timeout(_:)`` was given.
    public var deadline: ContinuousClock.Instant? { fields.deadline }

    /// Where the body of a successful reply goes.
    enum Destination: Sendable {
        case memory
        case stream
        case file(URL)
        /// A `file`, once the pipeline has opened it.
        case partial(PartialFile)
    }

    struct Fields: Sendable {
        var method: Method
        var url: URL
        var headers: Headers
        var body: Body?
        var cachePolicy: URLRequest.CachePolicy = .useProtocolCachePolicy
        var idleTimeout: Duration = .seconds(60)
        var maxResponseSize: Int = 512 << 20
        var maxDownloadSize: Int64 = .max
        var followsRedirects: Bool = true
        var deadline: ContinuousClock.Instant?
        var acceptsStatus: @Sendable (Int) -> Bool = { $0 < 400 }
        var serviceOrigin: String?
        /// Whether `Address` made the URL.
        var isURLChecked: Bool = false
        var destination: Destination = .memory
        var progress: ProgressRelay?
        /// Only a request with a deadline has one.
        var waitNote: WaitNote?
        var assumedLifetime: Duration?
        var sharesTransfer: Bool = false

        mutating func setURL(_ url: URL, isChecked: Bool) { (self.url, isURLChecked) = (url, isChecked) }
    }

    @Boxed var fields: Fields

    init(_ fields: Fields) { self.fields = fields }

    /// A request for a middleware to send by itself, or for a test.
    public init(_ method: Method = .GET, url: URL, headers: Headers = Headers(), body: Body? = nil) {
        fields = Fields(method: method, url: url, headers: headers, body: body)
    }

    /// Whether `url` has the scheme, host and port of the service's base URL. Add credentials only when it has.
    public func isServiceOrigin(_ url: URL) -> Bool {
        guard let serviceOrigin = fields.serviceOrigin else { return false }
        let text: String = url.absoluteString
        if text.begins(with: serviceOrigin), text.utf8.dropFirst(serviceOrigin.utf8.count).first == UInt8(ascii: "/") {
            return true
        }
        return (try? Address(text))?.origin == serviceOrigin
    }

    package var isStream: Bool { if case .stream = fields.destination { true } else { false } }
    var isForMemory: Bool { if case .memory = fields.destination { true } else { false } }

    /// The same request, with its reply held in memory.
    package var buffered: Request {
        var request: Request = self
        request.fields.destination = .memory
        return request
    }

    /// The scheme, host and port of a validated request.
    var origin: String {
        let text: String.UTF8View = url.absoluteString.utf8
        return String(utf8: text[..<(text.dropFirst(8).firstIndex { $0.isOne(of: "/?#") } ?? text.endIndex)])
    }

    /// The request as it can go on the wire. Middleware may have changed anything, so this runs beneath it.
    package func validated() throws -> Request {
        var request: Request = self
        if !fields.isURLChecked {
            let address = try Address(url.absoluteString)
            request.fields.setURL(try address.url(), isChecked: true)
            if headers[Headers.authorization] == nil { request.headers[Headers.authorization] = address.authorization }
        }
        guard method.rawValue.isToken else { throw ServiceError.invalid("The method is not a valid HTTP token") }
        guard idleTimeout > .zero else { throw ServiceError.invalid(".IdleTimeout must be more than zero") }
        guard maxResponseSize >= 0 else { throw ServiceError.invalid(".MaxResponseSize must not be negative") }
        guard method != .HEAD || body == nil else { throw ServiceError.invalid("A HEAD request cannot have a body") }
        for (name, value) in headers {
            guard name.isToken else {
                let start = String(utf8: name.utf8.prefix(while: \.isTokenByte).prefix(40))
                throw ServiceError.invalid("The header name that starts \"\(start)\" is not a valid HTTP token")
            }
            guard !value.utf8.contains(where: { $0.isControl && $0 != 0x09 }) else {
                throw ServiceError.invalid("The value of the header \(name) holds a line break or a control character")
            }
            if name.equalsIgnoringCase(Headers.contentLength), value.wholeNumber == body?.length ?? 0 {
                request.headers[name] = nil
            } else if name.equalsIgnoringCase(Headers.contentLength) || name.equalsIgnoringCase("Transfer-Encoding") {
                throw ServiceError.invalid("The header \(name) does not match the body; leave it to the transport")
            }
        }
        if idleTimeout > .forever { request.idleTimeout = .forever }
        return request
    }
}

extension Request: CustomStringConvertible {
    /// The method and URL, with query values redacted.
    public var description: String { "\(method.rawValue.printable) \(Redaction.url(url.absoluteString))" }
}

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

        var isSafe: Bool { self == .GET || ["HEAD", "OPTIONS", "TRACE", "QUERY", "PROPFIND"].contains(rawValue) }

        public var description: String { rawValue }
    }

    /// Common values of `Content-Type`.
    public enum ContentType {
        /// `application/json`
        public static let json: String = "application/json"
        /// `application/x-www-form-urlencoded`
        public static let formEncoded: String = "application/x-www-form-urlencoded"
        /// `text/plain; charset=utf-8`
        public static let text: String = "text/plain; charset=utf-8"
        /// `application/octet-stream`
        public static let binary: String = "application/octet-stream"
    }
}
