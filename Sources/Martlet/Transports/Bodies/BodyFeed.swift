import Foundation

/// Reads a request's body for a transport that asks from a callback, and so cannot await.
protocol UploadReader: AnyObject {
    /// Returns how many bytes were written: zero at the end, and nil if there are none yet.
    func readAvailable(into buffer: UnsafeMutableRawBufferPointer) throws -> Int?
}

extension BodyReader: UploadReader {
    func readAvailable(into buffer: UnsafeMutableRawBufferPointer) throws -> Int? { try read(into: buffer) }
}

/// Reads a request's body stream ahead of the transport, up to a fixed limit.
///
/// The stream is not touched before the first read, so a request that never gets a connection can be sent again.
final class BodyFeed: UploadReader, Sendable {
    private struct State {
        var pieces: ArraySlice<Data> = []
        var bytesBuffered = 0
        var bytesRead: Int64 = 0
        var end: Result<Void, any Error>?
        var hasStarted = false
        var producer: Task<Void, Never>?
        /// Set while the producer waits for room.
        var waiter: CheckedContinuation<Void, Never>?
        /// Whether the transport waits for `onReady`.
        var isStarved = false
    }

    private static let readAhead = 256 << 10

    private let body: Request.Body
    private let progress: TransferProgress.Reporter?
    private let onReady: @Sendable () -> Void
    private let state = Locked(State())

    /// `onReady` is called, on any thread, once there is something to read after a read that found nothing.
    init(_ body: Request.Body, progress: TransferProgress.Reporter?, onReady: @escaping @Sendable () -> Void) {
        self.body = body
        self.progress = progress
        self.onReady = onReady
    }

    var isStarved: Bool { state.withLock { $0.isStarved } }

    func readAvailable(into buffer: UnsafeMutableRawBufferPointer) throws -> Int? {
        startOnce()
        var producer: CheckedContinuation<Void, Never>?
        defer { producer?.resume() }
        let (count, bytesRead) = try state.withLock { state -> (Int?, Int64) in
            if case .failure(let error) = state.end { throw error }
            let count: Int = Self.move(from: &state.pieces, to: buffer)
            state.bytesBuffered -= count
            state.bytesRead += Int64(count)
            state.isStarved = count == 0 && state.end == nil
            if state.bytesBuffered < Self.readAhead { producer = state.waiter.taken() }
            return (state.isStarved ? nil : count, state.bytesRead)
        }
        if count != nil { progress?.report(.up, completed: bytesRead, total: body.knownLength) }
        return count
    }

    /// Cancels the stream. It must be called when the transfer ends.
    func stop() {
        end(with: .failure(ServiceError.cancelled))
        let (producer, waiter) = state.withLock { ($0.producer.taken(), $0.waiter.taken()) }
        // Cancelling runs the user's cancellation handlers, which must not hold up a transport's thread.
        if let producer { Task { producer.cancel() } }
        waiter?.resume()
    }

    private func startOnce() {
        let mustStart = state.withLock { state in
            defer { state.hasStarted = true }
            return !state.hasStarted && state.end == nil
        }
        guard mustStart else { return }
        // Take a one-shot stream's source now, so that it counts as consumed before the task runs. Only the new task
        // uses the source.
        let oneShotSource = Unchecked(value: body.isRepeatable ? nil : body.pieces.takeSource())
        let producer = Task { await produce(from: oneShotSource.value ?? body.pieces.takeSource()) }
        let hasEnded = state.withLock { state in
            if state.end == nil { state.producer = producer }
            return state.end != nil
        }
        if hasEnded { producer.cancel() }
    }

    private func produce(from source: any BodySource) async {
        do {
            while let piece = try await source.next() {
                let (hasEnded, isFull, wasStarved) = state.withLock { state in
                    defer { state.isStarved = false }
                    state.pieces.append(piece)
                    state.bytesBuffered += piece.count
                    return (state.end != nil, state.bytesBuffered >= Self.readAhead, state.isStarved)
                }
                if hasEnded { return }
                if wasStarved { onReady() }
                if isFull { await waitForRoom() }
            }
            end(with: .success(()))
        } catch {
            end(with: .failure(error))
        }
    }

    private func waitForRoom() async {
        await withCheckedContinuation { (continuation: CheckedContinuation<Void, Never>) in
            let mustWait = state.withLock { state in
                guard state.end == nil, state.bytesBuffered >= Self.readAhead else { return false }
                state.waiter = continuation
                return true
            }
            if !mustWait { continuation.resume() }
        }
    }

    private func end(with outcome: Result<Void, any Error>) {
        let wasStarved = state.withLock { state in
            defer { state.isStarved = false }
            if state.end == nil { state.end = outcome }
            return state.isStarved
        }
        if wasStarved { onReady() }
    }

    /// Returns how many bytes were moved.
    private static func move(from pieces: inout ArraySlice<Data>, to buffer: UnsafeMutableRawBufferPointer) -> Int {
        var filled = 0
        while filled < buffer.count, let piece = pieces.first {
            let part = piece.prefix(buffer.count - filled)
            part.withUnsafeBytes(UnsafeMutableRawBufferPointer(rebasing: buffer[filled...]).copyMemory)
            filled += part.count
            // An `ArraySlice` retains the elements that it drops, so release the piece's bytes first.
            pieces[pieces.startIndex] = part.count < piece.count ? piece.dropFirst(part.count) : Data()
            if part.count == piece.count { pieces.removeFirst() }
        }
        return filled
    }
}
