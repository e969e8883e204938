import Foundation

/// Supplies the bytes of a `BodyStream`. One reader owns the source, and releasing the source ends the transfer.
protocol BodySource: AnyObject {
    typealias Sink = @Sendable (UnsafeRawBufferPointer) throws -> Void

    /// The next piece, which is not empty; nil at the end.
    func next() async throws -> Data?

    /// Gives the whole body to `sink`, one call at a time, on any thread. `sink` is not called after this returns.
    func drain(into sink: @escaping Sink) async throws
}

extension BodySource {
    func drain(into sink: @escaping Sink) async throws { try await pull(into: sink) }

    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    func pull(into sink: @escaping Sink) async throws {
        while let piece = try await next() { try await runBlocking { try piece.withUnsafeBytes(sink) } }
    }
}

/// Reads a user's sequence.
final class SequenceSource<Pieces: AsyncSequence>: BodySource where Pieces.Element == Data {
    private let pieces: Pieces
    private var iterator: Pieces.AsyncIterator?

    init(_ pieces: Pieces) { self.pieces = pieces }

    func next() async throws -> Data? {
        if iterator == nil { iterator = pieces.makeAsyncIterator() }
        while true {
            let piece: Data?
            do { piece = try await iterator?.next() } catch is CancellationError { throw ServiceError.cancelled }
            // An `AsyncStream` just ends when its reader is cancelled, which would pass for a whole body.
            if Task.isCancelled { throw ServiceError.cancelled }
            if piece?.isEmpty != true { return piece }
        }
    }
}

/// Yields bytes that are already in memory, as one piece.
final class DataSource: BodySource {
    private var data: Data?

    init(_ data: Data) { self.data = data.isEmpty ? nil : data }

    func next() -> Data? { data.taken() }
}

/// Stands in for a source that another reader has taken.
final class SpentSource: BodySource {
    func next() throws -> Data? { throw ServiceError.invalid("A stream can be read only once") }
}
