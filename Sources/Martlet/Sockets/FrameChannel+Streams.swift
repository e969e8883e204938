import Foundation

extension FrameChannel {
    /// Carries the channel over two streams: it reads `incoming`, and returns the bytes to write.
    ///
    /// The returned stream ends when the connection should close. Releasing it counts as a failed write.
    func carry(incoming: BodyStream) -> BodyStream {
        let (forReading, wakeReading) = AsyncStream<Void>.makeStream(bufferingPolicy: .bufferingNewest(1))
        let (forWriting, wakeWriting) = AsyncStream<Void>.makeStream(bufferingPolicy: .bufferingNewest(1))
        let reading = Task.detached { await self.read(incoming, changes: forReading) }
        attach { [self] in
            wakeReading.yield()
            wakeWriting.yield()
            if isOver { reading.cancel() }
        }
        return BodyStream(source: OutputSource(channel: self, changes: forWriting))
    }

    private func read(_ incoming: BodyStream, changes: AsyncStream<Void>) async {
        var pieces = incoming.makeAsyncIterator()
        var changes = changes.makeAsyncIterator()
        do {
            while !isOver {
                guard wantsInput else {
                    await changes.next()
                    continue
                }
                guard let piece = try await pieces.next() else { return disconnect() }
                piece.withUnsafeBytes(receive)
            }
        } catch {
            disconnect(ServiceError(.connection, "The WebSocket's connection failed", underlyingError: error))
        }
    }
}

private final class OutputSource: BodySource {
    private let channel: FrameChannel
    private var changes: AsyncStream<Void>.Iterator

    init(channel: FrameChannel, changes: AsyncStream<Void>) {
        self.channel = channel
        self.changes = changes.makeAsyncIterator()
    }

    deinit { channel.noteWriteFailure() }

    func next() async throws -> Data? {
        while true {
            if let piece = channel.takeOutput() { return Data(piece) }
            if channel.isOver { return nil }
            guard await changes.next() != nil else { throw ServiceError.cancelled }
        }
    }
}
