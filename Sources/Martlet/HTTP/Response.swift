import Foundation

/// A server's reply.
public struct Response: Sendable {
    /// The status, such as 200.
    public var statusCode: Int {
        get { fields.statusCode }
        set { fields.statusCode = newValue }
    }

    /// The header fields, as the server sent them.
    public var headers: Request.Headers {
        get { fields.headers }
        _modify { yield &fields.headers }
    }

    /// The URL that answered, after any redirects.
    public var url: URL {
        get { fields.url }
        set { fields.url = newValue }
    }

    /// The body, decompressed. It is empty when the body went to a file or a stream.
    public var data: Data {
        get { fields.data }
        _modify { yield &fields.data }
    }

    /// Timings, from a transport that measures them: `CurlTransport` does, and ``URLSessionTransport`` does not.
    public var metrics: Metrics? {
        get { fields.metrics }
        set { fields.metrics = newValue }
    }

    /// Where a download's body is. Middleware sees the partial file, which is moved once the reply is accepted.
    public var fileURL: URL? { fields.fileURL }

    /// Whether the server or the cache answered.
    public var source: Source { fields.source }

    /// Where a reply came from.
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

    struct Fields: Sendable {
        var statusCode: Int
        var headers: Request.Headers
        var url: URL
        var data: Data
        var metrics: Metrics?
        var fileURL: URL?
        var stream: StreamedBody?
        var source: Source = .network
        /// Removes the reply from the cache that may hold it.
        var evict: (@Sendable () -> Void)?
    }

    @Boxed var fields: Fields
    var coding: JSONCoding = .standard

    /// A reply for your own transport or middleware to return.
    public init(statusCode: Int = 200, headers: Request.Headers = Request.Headers(), url: URL, data: Data = Data()) {
        fields = Fields(statusCode: statusCode, headers: headers, url: url, data: data)
    }

    init(_ fields: Fields) { self.fields = fields }

    /// The body as JSON. An empty body is `null`.
    public func json() throws -> JSON {
        try reading { try jsonText().map(JSONParser.parse) ?? .null }
    }

    /// The body as text, by its byte-order mark or declared charset, and otherwise as UTF-8.
    public func text() throws -> String {
        try reading { try Charset.decode(data, label: headers.charset) }
    }

    /// Decodes a model by the service's ``WebService/coding``. An empty body gives nil for an optional model.
    public func decode<Model: Decodable>(_ type: Model.Type = Model.self) throws -> Model {
        try reading {
            if let text = try jsonText() { return try coding.decode(type, fromUTF8: text) }
            guard let model = try? coding.decode(type, fromUTF8: Data("null".utf8)) else {
                throw ServiceError(.decoding, "Cannot decode \(type) from an empty body")
            }
            return model
        }
    }

    package var isSuccess: Bool { (200..<300).contains(statusCode) }

    /// The body in UTF-8; nil if it is blank.
    private func jsonText() throws -> Data? {
        let text: Data = try Charset.utf8JSON(data, label: headers.charset)
        return text.allSatisfy(\.isWhitespace) ? nil : text
    }

    /// Adds to a decoding error what the server really sent.
    func reading<Value>(_ read: () throws -> Value) throws -> Value {
        guard fileURL == nil else { throw ServiceError.invalid("The body was downloaded; read it from fileURL") }
        do {
            return try withServiceErrors(read)
        } catch let error as ServiceError where error.kind == .decoding {
            var facts: String = "status \(statusCode), \(headers.mediaType?.printable.prefix(80) ?? "no content type")"
            // A model's mismatch is named by its path, so the body can stay out of the message.
            let isBinary: Bool = data.prefix(16).contains { $0.isControl && !$0.isWhitespace }
            if error.underlyingError == nil, !data.isEmpty, !isBinary {
                facts += ", body starts: " + Redaction.text(String(utf8: data.prefix(120))).printable
            }
            throw ServiceError(
                .decoding, "\(error.message) (\(facts))", response: self, underlyingError: error.underlyingError)
        }
    }
}

extension Response: CustomStringConvertible {
    /// The status, the size and the URL, with query values redacted.
    public var description: String { "\(statusCode), \(data.count) bytes, from \(Redaction.url(url.absoluteString))" }
}
