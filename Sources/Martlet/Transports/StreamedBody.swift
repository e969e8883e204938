import Foundation

/// A response's unread body. Letting go of it closes the connection.
final class StreamedBody: Sendable {
    /// Bytes that arrived in time are still read after the deadline, but decoding them must not go on for long.
    private static let stepsAfterDeadline: Int = 256

    private let pipe: BodyPipe
    /// Decoding is left to the reader, so that a small piece cannot swell past the pipe's bound.
    private let decoder: Locked<ContentDecoder?>

    init(pipe: BodyPipe, decoder: ContentDecoder?) {
        self.pipe = pipe
        self.decoder = Locked(decoder)
    }

    deinit { pipe.abort(ServiceError.cancelled) }

    /// Returns a function that gives the next piece, or nil at the end. Letting go of that closes the connection too.
    func open() -> () async throws -> Data? {
        guard pipe.claim() else { return { throw ServiceError.invalid("A stream can be read only once") } }
        let decoder: ContentDecoder? = decoder.withLock { $0.taken() }
        let closer = StreamedBody(pipe: pipe, decoder: nil)
        var lateSteps: Int = 0
        return { [self] in
            defer { withExtendedLifetime((self, closer)) {} }
            guard let decoder else { return try await pipe.read() }
            while true {
                while decoder.hasWork, !Task.isCancelled {
                    if let deadline = pipe.deadline, deadline <= .now { lateSteps += 1 }
                    guard lateSteps <= Self.stepsAfterDeadline else { throw ServiceError.deadlinePassed }
                    let piece: Data = try decoder.step()
                    if !piece.isEmpty { return piece }
                    if decoder.hasWork { await Task.yield() }
                }
                guard let input = try await pipe.read() else { break }
                decoder.feed(input)
            }
            try decoder.finish()
            return nil
        }
    }
}
