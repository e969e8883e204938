import Foundation

/// Takes one reply from a transport, piece by piece, to memory, a file or a stream, within the request's limits.
///
/// Only a 2xx body goes to a file or a stream. Any other is held in memory, so that redirects, retries and errors work
/// alike for all three. A transport calls a receiver from one thread or queue at a time.
package final class Receiver {
    private enum Sink {
        case memory
        case file(PartialFile)
        case stream(BodyPipe)
    }

    /// How many compressed bytes may wait to be decoded.
    private static let backlogLimit: Int = 1 << 20

    private let request: Request
    /// Released once a stream is handed over, since holding the stream would keep its connection open.
    private var outcome: Promise<Response>?
    private var head: Response?
    private var sink: Sink = .memory
    private var decoder: ContentDecoder?
    private var buffer = ByteBuffer()
    private var progress: ProgressRelay?
    private var completed: Int64 = 0
    private var total: Int64?
    private var flow: BodyPipe.Flow?

    package init(_ request: Request, outcome: Promise<Response>) {
        self.request = request
        self.outcome = outcome
    }

    var hasHead: Bool { head != nil }

    /// Whether the body is going to a stream's reader.
    var isOpenStream: Bool { if case .stream = sink { true } else { false } }

    /// Whether none of the reply has left the receiver.
    var canStartOver: Bool { if case .memory = sink { true } else { false } }

    /// Forgets a reply that `canStartOver`.
    func startOver() {
        head = nil
        decoder = nil
        buffer = ByteBuffer()
        progress = nil
        completed = 0
        total = nil
    }

    /// Says how a stream's reader can steer the transport. `resume` follows a true `pauseIfFull`.
    package func setFlow(resume: (@Sendable () -> Void)?, stop: @escaping @Sendable () -> Void) {
        flow = BodyPipe.Flow(resume: resume, stop: stop)
    }

    /// Whether the transport must pause: until a stream's reader catches up, or else until `needsDecoding` is false.
    package func pauseIfFull() -> Bool {
        if case .stream(let pipe) = sink { return pipe.pauseIfFull() }
        return (decoder?.backlog ?? 0) >= Self.backlogLimit
    }

    /// Takes the head of a reply whose body needs no decoding.
    package func begin(_ response: Response) throws { try begin(response, decoder: nil) }

    func begin(_ response: Response, decoder: ContentDecoder?) throws {
        (head, self.decoder) = (response, decoder)
        if request.method != .HEAD, response.statusCode != 204, response.statusCode != 304,
            response.headers.contentCodings.isEmpty, response.headers["Transfer-Encoding"] == nil
        {
            total = response.headers[Request.Headers.contentLength]?.wholeNumber
        }
        if response.isSuccess { progress = request.fields.progress }
        switch response.isSuccess ? request.fields.destination : .memory {
        case .partial(let file):
            (completed, total) = try file.begin(response, length: total)
            try checkSize(total ?? completed, of: file)
            sink = .file(file)
            head?.fields.fileURL = file.url
        case .stream:
            let pipe = BodyPipe(flow: flow.taken(), deadline: request.deadline)
            var response: Response = response
            response.fields.stream = StreamedBody(pipe: pipe, decoder: self.decoder.taken())
            sink = .stream(pipe)
            outcome.taken()?.settle(.success(response))
        case .memory, .file:
            guard total ?? 0 <= request.maxResponseSize else {
                throw ServiceError.bodyTooLarge(request.maxResponseSize)
            }
            try buffer.reserve(Int(min(total ?? 0, 16 << 20)))  // The length is only the server's word.
        }
    }

    package func append(_ bytes: UnsafeRawBufferPointer) throws {
        guard let decoder else { return try store(bytes) }
        decoder.feed(Data(bytes))
    }

    /// Whether compressed bytes wait for `decodeSome`. They can swell a millionfold, so `append` only queues them.
    var needsDecoding: Bool { decoder?.hasWork == true }

    func decodeSome() throws {
        guard let piece = try decoder?.step(), !piece.isEmpty else { return }
        try piece.withUnsafeBytes(store)
    }

    /// Ends the exchange, whole if there is no error.
    package func finish(_ error: (any Error)?, metrics: Response.Metrics? = nil) {
        let error: (any Error)? = (error as? Problem).map(ServiceError.init) ?? error
        flow = nil
        if error != nil {
            buffer = ByteBuffer()
            decoder = nil
        }
        if case .stream(let pipe) = sink { pipe.finish((error as? ServiceError)?.about(request) ?? error) }
        outcome.taken()?.settle(error.map { .failure($0) } ?? Result { try whole(metrics: metrics) })
    }

    private func store(_ bytes: UnsafeRawBufferPointer) throws {
        switch sink {
        case .stream(let pipe): return try pipe.write(bytes)
        case .file(let file):
            try checkSize(completed + Int64(bytes.count), of: file)
            try file.write(bytes)
        case .memory:
            guard bytes.count <= request.maxResponseSize - buffer.count else {
                throw ServiceError.bodyTooLarge(request.maxResponseSize)
            }
            try buffer.append(bytes, limit: request.maxResponseSize)
        }
        completed += Int64(bytes.count)
        progress?.report(.down, completed: completed, total: total)
    }

    /// What there is of a file that is too large is dropped, since resuming it would only fail again.
    private func checkSize(_ size: Int64, of file: PartialFile) throws {
        guard size > request.fields.maxDownloadSize else { return }
        try file.discard()
        throw ServiceError.downloadTooLarge(request.fields.maxDownloadSize)
    }

    private func whole(metrics: Response.Metrics?) throws -> Response {
        guard var fields = head?.fields else { throw ServiceError.headCutShort }
        try decoder?.finish()
        if case .file(let file) = sink { try file.checkReplyIsWhole() }
        (fields.data, fields.metrics) = (buffer.take(), metrics)
        return Response(fields)
    }
}
