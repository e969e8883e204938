import Foundation

/// A server's response. Its body is whole in ``data``, live in ``stream``, or saved at ``fileURL``.
public struct Response: Sendable {
    /// The status, such as 200.
    public var statusCode: Int {
        get { fields.statusCode }
        set { fields.statusCode = newValue }
    }

    /// The header fields, as the server sent them.
    public var headers: Request.Headers {
        get { fields.headers.marked(ofResponse: true) }
        _modify { yield &fields.headers }
    }

    /// The fields that followed the body, such as `grpc-status`. A live body's are here once it has ended.
    ///
    /// `URLSession` passes on no trailers.
    public var trailers: Request.Headers {
        get { (fields.trailers?() ?? Request.Headers()).marked(ofResponse: true) }
        set { setTrailers { newValue } }
    }

    /// Gives a live body its trailers, in your own transport. `read` must return them by the time that the body ends.
    public mutating func setTrailers(_ read: @escaping @Sendable () -> Request.Headers) { fields.trailers = read }

    /// The URL that answered, after any redirects.
    public var url: URL {
        get { fields.url }
        set { fields.url = newValue }
    }

    /// The body, decompressed. It is empty when the body is in a file or a stream.
    public var data: Data {
        get { fields.data }
        _modify { yield &fields.data }
    }

    /// The live body, which middleware and transports see when the request ``Request/wantsStream``.
    public var stream: BodyStream? {
        get { fields.stream }
        set { fields.stream = newValue }
    }

    /// Where a download's body is. Middleware sees a temporary file, which is moved once the response is accepted.
    public var fileURL: URL? {
        get { fields.fileURL }
        set { fields.fileURL = newValue }
    }

    /// The request that this answers, as it was sent last: after middleware and redirects.
    ///
    /// It is nil only in a response that you have made and have not yet returned to the service.
    public var request: Request? {
        get { fields.request }
        set { fields.request = newValue }
    }

    /// Whatever middleware has attached to the response. The cache does not store it.
    public var context: Request.Context {
        get { fields.context }
        _modify { yield &fields.context }
    }

    /// Timings, from a transport that measures them: `CurlTransport` does, and so does ``URLSessionTransport`` on
    /// Apple's platforms.
    public var metrics: Metrics? {
        get { fields.metrics }
        set { fields.metrics = newValue }
    }

    /// Whether the server or the cache answered.
    public var source: Source {
        get { fields.source }
        set { fields.source = newValue }
    }

    /// The rules that ``decode(_:)`` follows. A service sets them to its own.
    public var coding: JSONCoding {
        get { fields.coding }
        set { fields.coding = newValue }
    }

    /// Whether the status is from 200 to 299.
    public var isSuccess: Bool { (200..<300).contains(statusCode) }

    /// Where a response came from.
    #if hasAttribute(nonexhaustive)
        @nonexhaustive
    #endif
    public enum Source: Sendable {
        /// The server sent it.
        case network
        /// The cache had it.
        case cache
        /// The cache had it, and the server said that it is still right.
        case revalidated
    }

    private struct Fields: Sendable {
        var statusCode: Int
        var headers: Request.Headers
        var trailers: (@Sendable () -> Request.Headers)?
        var url: URL
        var data: Data
        var stream: BodyStream?
        var fileURL: URL?
        var request: Request?
        var context = Request.Context()
        var metrics: Metrics?
        var source = Source.network
        var coding = JSONCoding.standard
    }

    @Boxed private var fields: Fields

    /// A response with a whole body, for your own transport or middleware to return.
    public init(statusCode: Int = 200, headers: Request.Headers = Request.Headers(), url: URL, data: Data = Data()) {
        fields = Fields(statusCode: statusCode, headers: headers, url: url, data: data)
    }

    /// A response with a live body. If the request wants none, the service reads it into memory.
    public init(statusCode: Int = 200, headers: Request.Headers = Request.Headers(), url: URL, stream: BodyStream) {
        fields = Fields(statusCode: statusCode, headers: headers, url: url, data: Data(), stream: stream)
    }
}

extension Response: CustomStringConvertible {
    /// The status, the size and the URL, with query values redacted.
    public var description: String { "\(statusCode), \(data.count) bytes, from \(redactedURL)" }

    var redactedURL: String {
        var answered = request ?? Request(url: url)
        answered.url = url
        return answered.redactedURL(keeping: answered.readableNames)
    }
}
