import Foundation

/// Carries a streamed body from a transport to its one reader.
final class BodyPipe: Sendable {
    /// How the reader steers the transport.
    struct Flow: Sendable {
        /// Nil for a transport that cannot pause.
        var resume: (@Sendable () -> Void)?
        var stop: @Sendable () -> Void
    }

    private struct State {
        var buffer = ByteBuffer.Shared()
        var end: Result<Void, any Error>?
        var waiter: CheckedContinuation<Void, Never>?
        var flow: Flow?
        var alarm: Alarm?
        var isPaused: Bool = false
        var isClaimed: Bool = false
    }

    private static let pauseAbove: Int = 1 << 20
    private static let failAbove: Int = 64 << 20

    let deadline: ContinuousClock.Instant?
    private let state: Locked<State>

    init(flow: Flow?, deadline: ContinuousClock.Instant? = nil) {
        self.deadline = deadline
        state = Locked(State(flow: flow))
        guard let deadline else { return }
        let alarm = Alarm(at: deadline) { [weak self] in self?.abort(ServiceError.deadlinePassed) }
        state.withLock { $0.alarm = alarm }
    }

    deinit { state.current.alarm?.cancel() }

    /// Says that the transport must pause. It is resumed once the reader has caught up.
    func pauseIfFull() -> Bool {
        state.withLock { state in
            state.isPaused = state.buffer.bytes.count >= Self.pauseAbove
            return state.isPaused
        }
    }

    func write(_ bytes: UnsafeRawBufferPointer) throws {
        try state.withLock { state -> CheckedContinuation<Void, Never>? in
            guard state.end == nil else { throw ServiceError.cancelled }
            guard state.buffer.bytes.count < Self.failAbove else {
                throw ServiceError(.tooLarge, "The reader is 64 MiB behind a stream, and this transport cannot pause")
            }
            try state.buffer.bytes.append(bytes)
            return state.waiter.taken()
        }?.resume()
    }

    /// The reader gets the error after the bytes that came before it. Returns the transport's flow if it was running.
    @discardableResult
    func finish(_ error: (any Error)?) -> Flow? {
        let (waiter, flow): (CheckedContinuation<Void, Never>?, Flow?) = state.withLock { state in
            if state.end == nil { state.end = error.map { .failure($0) } ?? .success(()) }
            return (state.waiter.taken(), state.flow.taken())
        }
        waiter?.resume()
        return flow
    }

    /// Ends the stream from the reader's side, and closes the connection.
    func abort(_ error: any Error) { finish(error)?.stop() }

    /// True for the first reader only.
    func claim() -> Bool {
        state.withLock { state in
            defer { state.isClaimed = true }
            return !state.isClaimed
        }
    }

    /// All that has arrived; nil at the end.
    func read() async throws -> Data? {
        while true {
            if Task.isCancelled {
                abort(ServiceError.cancelled)
                throw ServiceError.cancelled
            }
            let (data, end, flow): (Data, Result<Void, any Error>?, Flow?) = state.withLock { state in
                defer { state.isPaused = false }
                return (state.buffer.bytes.take(), state.end, state.isPaused ? state.flow : nil)
            }
            flow?.resume?()
            if !data.isEmpty { return data }
            if try end?.get() != nil { return nil }
            await withTaskCancellationHandler(
                operation: { await waitForChange() }, onCancel: { abort(ServiceError.cancelled) })
        }
    }

    private func waitForChange() async {
        await withCheckedContinuation { (continuation: CheckedContinuation<Void, Never>) in
            let isReady: Bool = state.withLock { state in
                guard state.buffer.bytes.count == 0, state.end == nil else { return true }
                state.waiter = continuation
                return false
            }
            if isReady { continuation.resume() }
        }
    }
}
