import Foundation

extension Response {
    /// The body as JSON. An empty body is `null`.
    public func json() throws -> JSON {
        try parse { try jsonText().map { try JSON.parse($0, coding: coding) } ?? .null }
    }

    /// The body as text, by its byte-order mark or declared charset, and otherwise as UTF-8.
    public func text() throws -> String {
        try parse { try Charset.decode(data, label: headers.charset(of: data)) }
    }

    /// The body as text in a charset that you name, such as `Shift_JIS`, whatever the server declares.
    ///
    /// A byte-order mark still wins.
    public func text(charset: String) throws -> String {
        guard Charset.isKnown(charset) else {
            throw ServiceError.invalid("The charset \(charset.printable.prefix(40)) is not known")
        }
        return try parse { try Charset.decode(data, label: charset) }
    }

    /// Decodes a model by the service's ``WebService/coding``. An empty body gives nil for an optional model.
    ///
    /// It runs where you call it. To keep a large body off the main actor, use the task's `decoded`.
    public func decode<Model: Decodable>(_ type: Model.Type = Model.self) throws -> Model { try decode(type, at: []) }

    /// Decodes a model from inside an envelope: `decode([Status].self, at: "ocs", "data")`.
    ///
    /// The keys are spelled as in the JSON. One that is missing is an error, even for an optional model.
    public func decode<Model: Decodable>(_ type: Model.Type = Model.self, at key: String, _ keys: String...) throws
        -> Model
    {
        try decode(type, at: [key] + keys)
    }

    /// Decodes a model from inside an envelope, by a list of keys.
    public func decode<Model: Decodable>(_ type: Model.Type = Model.self, at keys: [String]) throws -> Model {
        try parse {
            if let text = try jsonText() { return try coding.read(type, fromUTF8: text, at: keys) }
            guard let model = try? coding.decode(type, fromUTF8: Data("null".utf8)) else {
                throw ServiceError(.decoding, "Cannot decode \(type) from an empty body")
            }
            return model
        }
    }

    /// The same response, with a live or downloaded body read into ``data``.
    ///
    /// - Throws: A ``ServiceError`` of kind `tooLarge` past the request's ``Request/maxResponseSize``, or the error
    ///   that ended the body.
    public func collected() async throws -> Response {
        guard stream != nil || fileURL != nil else { return self }
        let limit = request?.maxResponseSize ?? Request.standardSizeLimit
        var body = try pieces()
        let total: Int64? = statedLength
        guard (total ?? 0) <= limit else { throw ServiceError.bodyTooLarge(limit) }
        if isSuccess, request?.wantsStream == false, let reporter = request?.context[TransferProgress.Reporter.self] {
            body = body.watched(progress: { reporter.report(.down, completed: $0, total: total) })
        }
        var whole = self
        whole.stream = nil
        whole.fileURL = nil
        whole.data = try await body.data(limit: limit)
        // Declare the empty body, or `checkBodyIsPresent` would take it for a body that middleware has lost.
        if whole.data.isEmpty, request?.wantsStream != false, request?.method != .HEAD {
            whole.headers[Request.Headers.contentLength] = "0"
        }
        return whole
    }
}

extension Response {
    private static let shownBytes = 120
    private static let advice = "collected(), or make a middleware's own request with related(_:url:)"

    /// The body in UTF-8; nil if it is blank.
    private func jsonText() throws -> Data? {
        try JSONScanner.checkSize(of: data)
        let text = try Charset.utf8JSON(data, label: headers.charset)
        return text.firstVisibleByte == nil ? nil : text
    }

    /// Runs a parser of your own on the body. A `decoding` error gains the status, the type and the start of the body.
    ///
    /// - Throws: A ``ServiceError`` of kind `invalidRequest` if the body is in a stream or a file, and not in ``data``.
    public func parse<Value>(by read: () throws -> Value) throws -> Value {
        try checkBodyIsInMemory()
        do { return try read() } catch { throw explained(error) }
    }

    @inline(never)
    private func checkBodyIsInMemory() throws {
        guard stream == nil else {
            throw ServiceError.invalid("The body is still arriving; read it with \(Self.advice)")
        }
        guard fileURL == nil else {
            throw ServiceError.invalid("The body was downloaded; read it from fileURL or with \(Self.advice)")
        }
    }

    @inline(never)
    private func explained(_ thrown: any Error) -> any Error {
        let converted: any Error = thrown.convertingProblem()
        guard let error = converted as? ServiceError, error.kind == .decoding else { return converted }
        var facts = "status \(statusCode), \(headers.mediaType?.printable.prefix(80) ?? "no content type")"
        if let coding = headers.contentCodings.first(where: { !Request.Headers.knownCodings.contains($0) }) {
            facts += ", in the unknown Content-Encoding \(coding.printable.prefix(40))"
        }
        // An error from decoding a model already names the path, so its message needs no excerpt of the body.
        if error.underlyingError == nil, !data.isEmpty,
            let start = Redaction.excerpt(
                of: data, charset: nil, limit: Self.shownBytes, masking: request?.valuesToMaskInErrors ?? [])
        {
            facts += ", body starts: " + start
        }
        return ServiceError(
            .decoding, "\(error.message) (\(facts))", response: self, underlyingError: error.underlyingError)
    }
}
