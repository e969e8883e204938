import Foundation

extension BodyStream {
    /// How a stream ended.
    #if hasAttribute(nonexhaustive)
        @nonexhaustive
    #endif
    public enum Ending: Sendable {
        /// It was read to its end.
        case whole
        /// It threw this error.
        case failed(any Error)
        /// It was let go before its end.
        case dropped
    }

    /// Takes over the stream, and returns one that reports the bytes so far, and its end. Both may come on any thread.
    public func watched(
        progress: @escaping @Sendable (Int64) -> Void = { _ in },
        end: @escaping @Sendable (Ending, _ size: Int64) -> Void = { _, _ in }
    ) -> BodyStream {
        BodyStream(
            source: WatchedSource(takeSource(), progress: progress, end: end), enforcesDeadline: enforcesDeadline)
    }
}

private final class WatchedSource: BodySource {
    private let source: any BodySource
    private let size = Locked<Int64>(0)
    private let add: @Sendable (Int) -> Void
    private var end: (@Sendable (BodyStream.Ending, Int64) -> Void)?

    init(
        _ source: any BodySource, progress: @escaping @Sendable (Int64) -> Void,
        end: @escaping @Sendable (BodyStream.Ending, Int64) -> Void
    ) {
        self.source = source
        self.end = end
        add = { [size] count in
            size.withLock { $0 += Int64(count) }
            progress(size.current)
        }
    }

    deinit { report(.dropped) }

    func next() async throws -> Data? {
        do {
            let piece = try await source.next()
            if let piece { add(piece.count) } else { report(.whole) }
            return piece
        } catch {
            report(.failed(error))
            throw error
        }
    }

    func drain(into sink: @escaping Sink) async throws {
        do {
            try await source.drain { [add] bytes in
                add(bytes.count)
                try sink(bytes)
            }
            report(.whole)
        } catch {
            report(.failed(error))
            throw error
        }
    }

    private func report(_ ending: BodyStream.Ending) { end.taken()?(ending, size.current) }
}
