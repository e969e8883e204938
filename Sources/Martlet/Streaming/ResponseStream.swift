import Foundation

/// A reply whose body is still arriving. Read it once, in one of four ways.
///
/// Leaving the loop, or letting go of the stream, closes the connection.
public struct ResponseStream: Sendable {
    /// The status and headers. Its `data` is empty.
    public let response: Response

    let body: StreamedBody

    /// A reply that came whole, as from a data source or a middleware, is played from memory.
    init(_ whole: Response) throws {
        var response: Response = whole
        if let body = response.fields.stream.taken() {
            self.body = body
        } else {
            let pipe = BodyPipe(flow: nil)
            try response.data.withUnsafeBytes(pipe.write)
            pipe.finish(nil)
            body = StreamedBody(pipe: pipe, decoder: nil)
        }
        response.data = Data()
        self.response = response
    }

    /// The body in pieces, as they arrive.
    public var bytes: ServiceSequence<Data> { ServiceSequence { body.open() } }

    /// The body's lines, without their LF, CRLF or CR. Empty lines count.
    public var lines: ServiceSequence<String> {
        let charset: String? = response.headers.charset
        return mappingLines { try Charset.decode($0, label: charset) }
    }

    /// The body's server-sent events. This does not reconnect; `WebService.events` does.
    public var events: ServiceSequence<ServerSentEvent> {
        ServiceSequence {
            let reader = EventReader(body.open(), coding: response.coding)
            // A mislabelled stream is read all the same, but one with no event in it was probably something else.
            var isKnownGood: Bool = [nil, "text/event-stream"].contains(response.headers.mediaType)
            return {
                let event: ServerSentEvent? = try await reader.next()
                guard isKnownGood || event != nil else { throw notEvents }
                isKnownGood = true
                return event
            }
        }
    }

    /// A model, or a ``JSON`` value, from each line that is not blank.
    public func jsonLines<Model: Decodable & SendableMetatype>(_ type: Model.Type = Model.self) -> ServiceSequence<
        Model
    > {
        let charset: String? = response.headers.charset
        return mappingLines { [coding = response.coding] line in
            if line.allSatisfy(\.isWhitespace) { return Optional<Model>.none }
            return .some(try coding.decode(type, fromUTF8: Charset.utf8JSON(line, label: charset)))
        }
    }

    var notEvents: ServiceError {
        let type: Substring = response.headers.mediaType?.printable.prefix(80) ?? "no content type"
        return ServiceError(.decoding, "Expected text/event-stream, got \(type)", response: response)
    }

    private func mappingLines<Element>(_ read: @escaping @Sendable (Data) throws -> Element?) -> ServiceSequence<
        Element
    > {
        ServiceSequence {
            let lines = LineReader(body.open())
            return {
                while let line = try await lines.next() {
                    do {
                        if let element = try withServiceErrors({ try read(Data(line)) }) { return element }
                    } catch let error as ServiceError {
                        let message: String = "Line \(lines.count) of the stream: \(error.message)"
                        throw ServiceError(
                            error.kind, message, response: response, underlyingError: error.underlyingError)
                    }
                }
                return nil
            }
        }
    }
}
