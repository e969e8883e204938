import Foundation

/// Receives one response from a transport, piece by piece, into memory or a stream, within the request's limits.
///
/// Only a 2xx body goes to a stream. Any other is held in memory, so that redirects, retries and errors work alike for
/// both. A transport calls a receiver from one thread or queue at a time.
final class Receiver {
    /// The most memory that is reserved in advance, since a server's `Content-Length` cannot be trusted.
    private static let maxReservation: Int64 = 16 << 20

    private let request: Request
    /// Released once a stream is handed over, since holding the stream would keep its connection open.
    private var outcome: Promise<Response>?
    private var flow: BodyPipe.Flow?
    private var head: Response?
    private(set) var hasHead = false
    private var pipe: BodyPipe?
    /// Shared with a response that was handed over before its end.
    private var streamTrailers: Locked<Request.Headers>?
    private var decoder: ContentDecoder?
    private var buffer = ByteBuffer()
    /// The undecoded body of a redirect or a failure, used if decoding fails. Servers mislabel the encoding of such
    /// bodies, and the status matters more than a decoding error.
    private var rawBody: Data?
    private var progress: TransferProgress.Reporter?
    private var total: Int64?

    init(_ request: Request, outcome: Promise<Response>) {
        self.request = request
        self.outcome = outcome
    }

    /// Whether the body is going to a reader that may take its time.
    var isOpenStream: Bool { pipe != nil && request.isLongLived }

    /// Whether no part of the response has been handed to the caller yet.
    var canStartOver: Bool { pipe == nil }

    /// Discards the response so far. Call it only if `canStartOver` is true.
    func startOver() {
        head = nil
        hasHead = false
        decoder = nil
        rawBody = nil
        buffer = ByteBuffer()
        progress = nil
        total = nil
    }

    /// Sets the callbacks for flow control. `resume` is called once the reader has caught up after `pauseIfBuffered`
    /// returned true, and also when the reader is faster than the body.
    func setFlow(resume: (@Sendable () -> Void)?, stop: @escaping @Sendable () -> Void) {
        flow = BodyPipe.Flow(resume: resume, stop: stop)
    }

    /// Whether the transport must pause: until a stream's reader catches up, or else until `needsDecoding` is false.
    func pauseIfBuffered(_ limit: Int = BodyPipe.defaultBufferLimit) -> Bool {
        pipe?.pauseIfBuffered(limit) ?? ((decoder?.backlog ?? 0) >= limit)
    }

    func begin(_ received: consuming Response, decoder: ContentDecoder?) throws {
        var response = received
        response.request = request
        head = response
        hasHead = true
        if response.isSuccess, request.wantsStream { return beginStream(response, decoder: decoder) }
        self.decoder = decoder
        if decoder != nil, !response.isSuccess { rawBody = Data() }
        total = response.statedLength
        if response.isSuccess { progress = request.context[TransferProgress.Reporter.self] }
        guard (total ?? 0) <= request.maxResponseSize else { throw ServiceError.bodyTooLarge(request.maxResponseSize) }
        try buffer.reserve(Int(min(total ?? 0, Self.maxReservation)))
    }

    func append(_ bytes: UnsafeRawBufferPointer) throws {
        guard let decoder else { return try store(bytes) }
        decoder.feed(Data(bytes))
        guard let size = rawBody?.count else { return }
        if bytes.count <= request.maxResponseSize - size { rawBody?.append(contentsOf: bytes) } else { rawBody = nil }
    }

    func setTrailers(_ trailers: Request.Headers) {
        if let streamTrailers { streamTrailers.withLock { $0 = trailers } } else { head?.trailers = trailers }
    }

    /// Whether compressed bytes are waiting for `decodeSome`. They can expand a millionfold, so `append` only queues
    /// them.
    var needsDecoding: Bool { decoder?.hasWork == true }

    func decodeSome() throws {
        let piece: Data?
        do { piece = try decoder?.step() } catch { return try useRawBody(after: error) }
        if let piece, !piece.isEmpty { try piece.withUnsafeBytes(store) }
    }

    /// Ends the exchange. With no error, the response counts as complete.
    func finish(_ failure: (any Error)?, metrics: Response.Metrics? = nil, isUnsent: Bool = false) {
        flow = nil
        let failure = failure.map { Self.describe($0, metrics: metrics, isUnsent: isUnsent) }
        if let pipe {
            pipe.finish(failure?.annotated(with: request))
        } else if let failure {
            buffer = ByteBuffer()
            decoder = nil
            outcome.taken()?.settle(.failure(failure))
        } else {
            outcome.taken()?.settle(Result { try whole(metrics: metrics) })
        }
    }

    private static func describe(_ failure: any Error, metrics: Response.Metrics?, isUnsent: Bool) -> any Error {
        guard var error = failure.annotated(with: nil) as? ServiceError else { return failure }
        error.metrics = metrics
        error.isUnsent = isUnsent
        return error
    }

    private func beginStream(_ head: Response, decoder: ContentDecoder?) {
        let pipe = BodyPipe(for: request, flow: flow.taken())
        let trailers = Locked(Request.Headers())
        self.pipe = pipe
        streamTrailers = trailers
        var response = head
        response.setTrailers { trailers.current }
        response.stream = BodyStream(source: PipeSource(pipe: pipe, decoder: decoder), enforcesDeadline: true)
        outcome.taken()?.settle(.success(response))
    }

    private func store(_ bytes: UnsafeRawBufferPointer) throws {
        if let pipe { return try pipe.write(bytes) }
        guard bytes.count <= request.maxResponseSize - buffer.count else {
            throw ServiceError.bodyTooLarge(request.maxResponseSize)
        }
        try buffer.append(bytes, limit: request.maxResponseSize)
        progress?.report(.down, completed: Int64(buffer.count), total: total)
    }

    private func useRawBody(after error: any Error) throws {
        guard let body = rawBody.taken() else { throw error }
        decoder = nil
        buffer = ByteBuffer()
        try body.withUnsafeBytes(store)
    }

    private func whole(metrics: Response.Metrics?) throws -> Response {
        guard var response = head.taken() else { throw ServiceError.headCutShort }
        do { try decoder?.finish() } catch { try useRawBody(after: error) }
        response.data = buffer.take()
        response.metrics = metrics
        return response
    }
}
