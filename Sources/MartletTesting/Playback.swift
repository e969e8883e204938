import Martlet

/// A reply's body as a connection would deliver it: with its pauses, and with its cut or its silence at the end.
struct Playback: AsyncSequence, Sendable {
    struct AsyncIterator: AsyncIteratorProtocol {
        let playback: Playback
        let pieces: AnyIterator<Data>
        var isFirst = true

        mutating func next() async throws -> Data? {
            guard let piece = pieces.next() else {
                try await playback.end()
                return nil
            }
            if !isFirst { try await playback.pause(for: playback.reply.interval) }
            isFirst = false
            return piece
        }
    }

    let reply: Reply
    let idleTimeout: Duration

    func makeAsyncIterator() -> AsyncIterator { AsyncIterator(playback: self, pieces: reply.pieces()) }

    func pause(for time: Duration) async throws {
        if time > .zero { try? await Task.sleep(for: Swift.min(time, idleTimeout)) }
        await Task.yield()
        if Task.isCancelled { throw ServiceError.cancelled }
        if time >= idleTimeout {
            throw ServiceError(
                .timedOut, "The reply was silent for \(idleTimeout.text); .IdleTimeout changes the limit")
        }
    }

    private func end() async throws {
        if let length = reply.length, reply.limit >= length { return }
        switch reply.ending {
        case .whole: break
        case .stall: try await pause(for: idleTimeout)
        case .close, .reset: throw ServiceError(.connection, "The connection closed before the response was whole")
        }
    }
}
