import Foundation

/// The reader's end of a `BodyPipe`. Releasing it closes the connection.
final class PipeSource: BodySource {
    /// Bytes that arrived in time are still read after the deadline, but decoding them must not go on for long.
    private static let stepsAfterDeadline = 256
    private static let stepsBetweenYields = 64

    private let pipe: BodyPipe
    /// The reader does the decompressing, so that a small compressed piece cannot expand past the pipe's limit.
    private let decoder: ContentDecoder?
    private var steps = 0
    private var lateSteps = 0

    init(pipe: BodyPipe, decoder: ContentDecoder?) {
        self.pipe = pipe
        self.decoder = decoder
    }

    deinit { pipe.abort(ServiceError.cancelled) }

    func next() async throws -> Data? {
        // Keep this object alive during the wait, because its `deinit` aborts the pipe.
        defer { withExtendedLifetime(self) {} }
        guard let decoder else { return try await pipe.read() }
        while true {
            if let piece = try await decodeBufferedInput(with: decoder) { return piece }
            guard let input = try await pipe.read() else { break }
            decoder.feed(input)
        }
        try decoder.finish()
        return nil
    }

    func drain(into sink: @escaping Sink) async throws {
        defer { withExtendedLifetime(self) {} }
        if decoder == nil { try await pipe.drain(into: sink) } else { try await pull(into: sink) }
    }

    /// Nil once the decoder needs more input.
    private func decodeBufferedInput(with decoder: ContentDecoder) async throws -> Data? {
        while decoder.hasWork, !Task.isCancelled {
            if let deadline = pipe.deadline, deadline <= .now { lateSteps += 1 }
            guard lateSteps <= Self.stepsAfterDeadline else { throw ServiceError.deadlinePassed }
            steps += 1
            if steps.isMultiple(of: Self.stepsBetweenYields) { await Task.yield() }
            let piece: Data = try decoder.step()
            if !piece.isEmpty { return piece }
        }
        return nil
    }
}
