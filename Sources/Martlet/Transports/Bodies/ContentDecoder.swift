import Foundation

/// Undoes one content coding, a bounded piece at a time.
protocol Decompressor: AnyObject {
    /// Whether the input so far ends where a compressed stream does.
    var isComplete: Bool { get }

    /// Takes bytes off the front of `input`. Returns empty data once it needs more input, and nil if the input is
    /// corrupt.
    func decompress(_ input: inout Data) -> Data?
}

/// Undoes a body's content codings, in steps, since one piece can expand a thousandfold.
final class ContentDecoder {
    /// Outermost coding first, each with the input that it has yet to take.
    private var stages: [(decompressor: any Decompressor, input: Data)]
    /// Input that is waiting for the first stage.
    private let queued = LinkedQueue<Data>()
    private var hasInput = false
    /// The size of the queued input.
    private(set) var backlog = 0
    /// Whether `step` has something to do.
    private(set) var hasWork = false

    init(_ decompressors: [any Decompressor]) { stages = decompressors.map { ($0, Data()) } }

    deinit { while queued.popFirst() != nil {} }

    func feed(_ data: Data) {
        guard !data.isEmpty else { return }
        if hasWork {
            queued.append(data)
            backlog += data.count
        } else {
            stages[0].input = data
        }
        hasInput = true
        hasWork = true
    }

    /// Does a bounded amount of work, and returns what that decoded. A body can take many steps that decode nothing.
    func step() throws -> Data {
        for index in stages.indices.reversed() {
            let decompressor = stages[index].decompressor
            guard let piece = decompressor.decompress(&stages[index].input) else {
                throw ServiceError(.decoding, "The body is corrupt, or is not in its declared Content-Encoding")
            }
            if piece.isEmpty { continue }
            if index == stages.count - 1 { return piece }
            stages[index + 1].input = piece
            return Data()
        }
        if let more = queued.popFirst() {
            stages[0].input = more
            backlog -= more.count
        } else {
            hasWork = false
        }
        return Data()
    }

    func decode(whole body: Data, limit: Int) throws -> Data {
        var decoded = Data()
        feed(body)
        while hasWork {
            decoded += try step()
            guard decoded.count <= limit else { throw ServiceError.bodyTooLarge(limit) }
            if Task.isCancelled { throw ServiceError.cancelled }
        }
        try finish()
        return decoded
    }

    func finish() throws {
        guard !hasInput || stages.allSatisfy({ $0.decompressor.isComplete }) else {
            throw ServiceError(.connection, "The compressed body was cut short")
        }
    }
}
