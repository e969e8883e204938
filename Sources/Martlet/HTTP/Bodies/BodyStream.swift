import Foundation

/// A live body, of a request or of a response: bytes in pieces, which can be read once.
///
/// No piece is empty. Leaving the loop, or letting go of the stream, ends the transfer beneath it.
public struct BodyStream: AsyncSequence, Sendable {
    /// The stream's only iterator. It yields nothing more after an error.
    public struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate var source: (any BodySource)?

        public mutating func next() async throws -> Data? {
            guard let reading = source.taken(), let piece = try await reading.next() else { return nil }
            source = reading
            return piece
        }
    }

    /// Whether the source already enforces the request's deadline, and so needs no `DeadlineSource`.
    let enforcesDeadline: Bool
    private let unread: Locked<(any BodySource)?>
    private var adapt: (@Sendable (any BodySource) -> any BodySource)?

    /// A body from any asynchronous sequence of `Data`. Nothing is asked of it until the body is read.
    public init<Pieces: AsyncSequence & Sendable>(_ pieces: Pieces) where Pieces.Element == Data {
        self = pieces as? BodyStream ?? BodyStream(source: SequenceSource(pieces))
    }

    init(source: any BodySource, enforcesDeadline: Bool = false) {
        unread = Locked(source)
        self.enforcesDeadline = enforcesDeadline
    }

    /// Whether something has begun to read it, after which nothing else can.
    public var isSpent: Bool { unread.withLock { $0 == nil } }

    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(source: takeSource()) }

    /// Reads the whole body into memory.
    ///
    /// - Throws: A ``ServiceError`` of kind `tooLarge` once it passes `limit` bytes, or the error that ended it.
    public func data(limit: Int = 512 << 20) async throws -> Data {
        var buffer = ByteBuffer()
        for try await piece in self {
            guard buffer.count + piece.count <= limit else { throw ServiceError.bodyTooLarge(limit) }
            try withServiceErrors { try piece.withUnsafeBytes { try buffer.append($0, limit: limit) } }
        }
        return buffer.take()
    }

    /// Hands the source to the stream's only reader. Releasing the source ends the transfer.
    func takeSource() -> any BodySource {
        guard let source = unread.withLock({ $0.taken() }) else { return SpentSource() }
        return adapt?(source) ?? source
    }

    /// The same stream, read through another source. Reading either spends both.
    func adapted(_ wrap: @escaping @Sendable (any BodySource) -> any BodySource) -> BodyStream {
        var stream = self
        stream.adapt = { [adapt] source in wrap(adapt?(source) ?? source) }
        return stream
    }
}
