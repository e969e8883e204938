import Foundation

/// A response whose body is still arriving. Read it once, in one of five ways.
///
/// Leaving the loop, or letting go of the stream, closes the connection.
public struct ResponseStream: Sendable {
    private static let quotedBytes = 200

    /// The status and headers. Its `data` is empty.
    public let response: Response

    private let body: BodyStream
    private let mapError: ErrorMap?
    private let sharedContext = Locked(Request.Context())

    /// A body that is already in memory, as from a data source or a middleware, is streamed from there.
    init(_ received: Response, deadline: ContinuousClock.Instant?, mapError: ErrorMap?) throws {
        self.mapError = mapError
        var body = try received.pieces()
        if let deadline, !body.enforcesDeadline { body = body.adapted { DeadlineSource($0, deadline: deadline) } }
        self.body = body
        var head = received
        head.stream = nil
        head.data = Data()
        response = head
    }

    /// The fields that followed the body, such as `grpc-status`. They are here once the body has been read to its end.
    public var trailers: Request.Headers { response.trailers }

    /// What a reader keeps with the stream, such as the last event's ID. Copies of the stream share it.
    public var context: Request.Context {
        get { sharedContext.current }
        nonmutating set { sharedContext.withLock { $0 = newValue } }
    }

    /// The body in pieces, as they arrive.
    public var bytes: ServiceSequence<Data> { ServiceSequence { open() }.mappingErrors(by: mapError) }

    /// The whole body, within the request's ``Request/maxResponseSize``.
    public func data() async throws -> Data {
        var live = response
        live.stream = body
        do { return try await live.collected().data } catch {
            throw error.annotated(with: response.request).mapped(by: mapError)
        }
    }

    /// The body's lines, without their LF, CRLF or CR. Empty lines count.
    public var lines: ServiceSequence<String> {
        let isJSON = response.headers.describesJSON
        return mappingLines { line, charset in
            guard !Charset.isWide(charset) else {
                throw Problem(.undecodable, "UTF-16 and UTF-32 can be read by lines only after a byte-order mark")
            }
            return try Charset.decode(part: line, label: isJSON ? Charset.label(charset, forJSON: line) : charset)
        }
    }

    /// A model, or a ``JSON`` value, from each line that is not blank.
    ///
    /// The error for a line that cannot be decoded gives its number and quotes its start, with secrets masked.
    public func jsonLines<Model: Decodable & SendableMetatype>(_ type: Model.Type = Model.self) -> ServiceSequence<
        Model
    > {
        mappingLines { [coding = response.coding] line, charset in
            if line.firstVisibleByte == nil { return Optional<Model>.none }
            do {
                return .some(try coding.read(type, fromUTF8: Charset.utf8JSON(line, label: charset)))
            } catch let problem as Problem {
                throw quoting(line, charset: charset, in: problem)
            }
        }
    }

    /// A server that fails after its status has gone out, as ClickHouse may, says why in place of a line.
    private func quoting(_ line: Data, charset: String?, in problem: Problem) -> Problem {
        let start = Redaction.excerpt(
            of: line, charset: Charset.label(charset, forJSON: line), limit: Self.quotedBytes,
            masking: response.request?.valuesToMaskInErrors ?? [])
        var message = problem.messageWithinLine ?? problem.message
        if line.firstVisibleByte == UInt8(ascii: "["), problem.concernsWholeValue {
            message += "; if the body is one JSON array, and not a value on each line, read it with decoded"
        }
        if let start { message += " (line starts: \(start))" }
        return Problem(problem.kind, message, underlyingError: problem.underlyingError)
    }

    /// Starts to read the body, which is possible only once. Each call of the returned function gives the next piece.
    private func open() -> () async throws -> Data? {
        let source: any BodySource = body.takeSource()
        return { [request = response.request] in
            do { return try await source.next() } catch { throw error.annotated(with: request) }
        }
    }

    private func mappingLines<Element>(_ read: @escaping @Sendable (Data, _ charset: String?) throws -> Element?)
        -> ServiceSequence<
            Element
        >
    {
        ServiceSequence.buffered {
            let lines = LineReader(WideTextReader(open()).next)
            let declared: String? = response.headers.charset
            var ahead = ReadAhead<Element>()
            func convert(_ line: ArraySlice<UInt8>) throws -> Element? {
                try element(from: line, number: lines.count) { try read($0, lines.hadBOM ? nil : declared) }
            }
            func parse() throws -> Element? {
                while let line = try lines.nextBuffered() {
                    if let element = try convert(line) { return element }
                }
                return nil
            }
            func next() async throws -> Element? {
                do {
                    repeat {
                        if let element = try ahead.next(parsing: parse) { return element }
                    } while try await lines.fill()
                    return try lines.unendedLine().flatMap(convert)
                } catch {
                    throw error.annotated(with: response.request)
                }
            }
            return (ready: { ahead.ready() }, next: next)
        }.mappingErrors(by: mapError)
    }

    private func element<Element>(from line: ArraySlice<UInt8>, number: Int, by read: (Data) throws -> Element?) throws
        -> Element?
    {
        do {
            return try withServiceErrors { try read(Data(line)) }
        } catch let error as ServiceError {
            let message = "Line \(number) of the stream: \(error.message)"
            var failed = response
            failed.data = Data(line)
            throw ServiceError(error.kind, message, response: failed, underlyingError: error.underlyingError)
        }
    }
}

extension Problem {
    /// Whether the text is no JSON, or is the wrong kind of value, as opposed to having a wrong value inside it.
    fileprivate var concernsWholeValue: Bool {
        guard case .typeMismatch(_, let context)? = underlyingError as? DecodingError else {
            return messageWithinLine != nil
        }
        return context.codingPath.isEmpty
    }
}
