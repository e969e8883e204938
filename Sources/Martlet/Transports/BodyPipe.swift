import Foundation

/// Carries a response's live body from a transport to its one reader.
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
        var readerWaited = false
    }

    /// A bare closure in a `Locked` would be wrapped in one more thunk each time that the lock is taken.
    private struct Destination {
        let write: BodySource.Sink
    }

    /// How many unread bytes pause a transport that has no measure of its own.
    static let usualLimit: Int = 1 << 20
    /// How far a reader may fall behind a transport that cannot pause. A download falls behind only for a moment.
    private static let streamLag: Int = 64 << 20
    private static let downloadLag: Int = 512 << 20

    let deadline: ContinuousClock.Instant?
    let canPause: Bool
    private let greatestLag: Int
    private let state: Locked<State>
    /// Set while the reader takes the bytes on the transport's own thread. Every write holds this lock.
    private let sink = Locked<Destination?>(nil)

    init(for request: Request, flow: Flow?) {
        deadline = request.deadline
        canPause = flow?.resume != nil
        greatestLag = request.isOpenEnded ? Self.streamLag : Self.downloadLag
        state = Locked(State(flow: flow))
        guard let deadline else { return }
        let alarm = Alarm(at: deadline) { [weak self] in self?.abort(ServiceError.deadlinePassed) }
        state.withLock { $0.alarm = alarm }
    }

    deinit { state.current.alarm?.cancel() }

    // MARK: The transport's end

    /// Says that the transport must pause. It is resumed once the reader has caught up.
    func pauseIfHolding(_ limit: Int) -> Bool {
        state.withLock { state in
            state.isPaused = state.buffer.bytes.count >= limit
            return state.isPaused
        }
    }

    func takeReaderWaited() -> Bool {
        state.withLock { state in
            defer { state.readerWaited = false }
            return state.readerWaited
        }
    }

    func write(_ bytes: UnsafeRawBufferPointer) throws {
        try sink.withLock { sink in
            guard state.withLock({ $0.end == nil }) else { throw ServiceError.cancelled }
            if let sink { try sink.write(bytes) } else { try hold(bytes) }
        }
    }

    /// The reader gets the error after the bytes that came before it. Returns the transport's flow if it was running.
    @discardableResult
    func finish(_ error: (any Error)?) -> Flow? {
        let (waiter, flow) = state.withLock { state in
            if state.end == nil { state.end = error.map { .failure($0) } ?? .success(()) }
            return (state.waiter.taken(), state.flow.taken())
        }
        waiter?.resume()
        return flow
    }

    private func hold(_ bytes: UnsafeRawBufferPointer) throws {
        let waiter: CheckedContinuation<Void, Never>? = try state.withLock { state in
            guard state.buffer.bytes.count < greatestLag else {
                let message: String =
                    "The reader is \(greatestLag >> 20) MiB behind a stream, and this transport cannot pause"
                throw ServiceError(.tooLarge, message)
            }
            try state.buffer.bytes.append(bytes)
            if state.waiter != nil { state.readerWaited = true }
            return state.waiter.taken()
        }
        waiter?.resume()
    }

    // MARK: The reader's end

    /// Ends the stream from the reader's side, and closes the connection.
    func abort(_ error: any Error) { finish(error)?.stop() }

    /// All that has arrived; nil at the end.
    func read() async throws -> Data? {
        while true {
            if Task.isCancelled {
                abort(ServiceError.cancelled)
                throw ServiceError.cancelled
            }
            let (data, end) = takeHeld()
            if !data.isEmpty { return data }
            if let end {
                try end.get()
                return nil
            }
            await withTaskCancellationHandler(
                operation: { await waitForChange() }, onCancel: { abort(ServiceError.cancelled) })
        }
    }

    /// Has the transport write straight to `destination`, which is the only way to hold back one that cannot pause.
    func drain(into destination: @escaping BodySource.Sink) async throws {
        try sink.withLock { sink in
            try takeHeld().data.withUnsafeBytes(destination)
            sink = Destination(write: destination)
        }
        do {
            _ = try await read()
        } catch {
            // This waits for a write that is under way. The pipe has ended, so there is no later one.
            _ = sink.withLock { $0.taken() }
            throw error
        }
    }

    private func takeHeld() -> (data: Data, end: Result<Void, any Error>?) {
        let (data, end, pausedFlow) = state.withLock { state in
            defer { state.isPaused = false }
            return (state.buffer.bytes.take(), state.end, state.isPaused ? state.flow : nil)
        }
        pausedFlow?.resume?()
        return (data, end)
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
