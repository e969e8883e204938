import Foundation

/// Undoes one content coding, a bounded piece at a time.
protocol Decompressor: AnyObject {
    /// Whether the input so far ends where a compressed stream does.
    var isComplete: Bool { get }

    /// Takes bytes off the front of `input`. Returns nothing once it needs more, and nil if they are corrupt.
    func decompress(_ input: inout Data) -> Data?
}

/// Undoes a body's content codings. libcurl could, but it takes a cut gzip stream for a whole one, and cannot pause
/// within a piece that expands a thousandfold.
final class ContentDecoder {
    /// Outermost coding first, each with the input that it has yet to take.
    private var stages: [(decompressor: any Decompressor, input: Data)]
    private var hasInput: Bool = false

    init(_ decompressors: [any Decompressor]) { stages = decompressors.map { ($0, Data()) } }

    /// Call only once `next` has returned nil.
    func feed(_ data: Data) {
        hasInput = hasInput || !data.isEmpty
        stages[0].input = data
    }

    /// The next decoded piece; nil when more input is needed.
    func next() throws -> Data? { try output(of: stages.count - 1) }

    func finish() throws {
        guard !hasInput || stages.allSatisfy({ $0.decompressor.isComplete }) else {
            throw ServiceError(.connection, "The compressed body was cut short")
        }
    }

    private func output(of index: Int) throws -> Data? {
        while true {
            let decompressor: any Decompressor = stages[index].decompressor
            guard let piece = decompressor.decompress(&stages[index].input) else {
                throw ServiceError(.decoding, "The body is corrupt, or is not in its declared Content-Encoding")
            }
            if !piece.isEmpty { return piece }
            guard index > 0, let more = try output(of: index - 1) else { return nil }
            stages[index].input = more
        }
    }
}
