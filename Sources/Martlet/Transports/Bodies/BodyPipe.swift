import Foundation

/// Carries a response's live body from a transport to its one reader.
final class BodyPipe: Sendable {
    /// The callbacks with which the reader resumes or stops the transport.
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
        var isPaused = false
        /// How many bytes have arrived since the transport was last told that the reader is waiting.
        var bytesSinceSignal = 0
        /// Whether a background writer passes the bytes to the sink, and whether that writer is running now.
        var hasWriter = false
        var isWriting = false

        /// Called when the reader has emptied the buffer. If it has read enough since the last signal, returns the flow
        /// to resume, so that the transport can send more at once.
        mutating func takeFlowIfReaderKeepsUp() -> Flow? {
            guard bytesSinceSignal >= BodyPipe.defaultBufferLimit / 2 else { return nil }
            bytesSinceSignal = 0
            return flow
        }
    }

    /// A bare closure in a `Locked` would be wrapped in one more thunk each time that the lock is taken.
    private struct Destination {
        let write: BodySource.Sink
        /// Swapped with the pipe's buffer, so that neither is allocated again.
        var buffer = ByteBuffer.Shared()
    }

    /// How many unread bytes pause a transport that has no flow-control window of its own.
    static let defaultBufferLimit = 1 << 20
    /// How far a reader may fall behind a transport that cannot pause. A download falls behind only for a moment.
    private static let maxStreamBacklog = 64 << 20
    private static let maxDownloadBacklog = 512 << 20

    let deadline: ContinuousClock.Instant?
    private let canPause: Bool
    private let maxBacklog: Int
    private let state: Locked<State>
    /// Set while the bytes go to a sink. Every call of the sink holds this lock.
    private let sink = Locked<Destination?>(nil)

    init(for request: Request, flow: Flow?) {
        deadline = request.deadline
        canPause = flow?.resume != nil
        maxBacklog = request.isLongLived ? Self.maxStreamBacklog : Self.maxDownloadBacklog
        state = Locked(State(flow: flow))
        guard let deadline else { return }
        let alarm = Alarm(at: deadline) { [weak self] in self?.abort(ServiceError.deadlinePassed) }
        state.withLock { $0.alarm = alarm }
    }

    deinit { state.current.alarm?.cancel() }

    // MARK: The transport's end

    /// Returns true if the transport must pause. It is resumed once the reader has caught up.
    func pauseIfBuffered(_ limit: Int) -> Bool {
        state.withLock { state in
            state.isPaused = state.buffer.bytes.count >= limit
            return state.isPaused
        }
    }

    func write(_ bytes: UnsafeRawBufferPointer) throws {
        if canPause { return try appendToBuffer(bytes) }
        // The only way to hold back a transport that cannot pause is to have it wait for the sink.
        try sink.withLock { sink in
            guard let sink, state.withLock({ $0.end == nil }) else { return try appendToBuffer(bytes) }
            try sink.write(bytes)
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

    private func appendToBuffer(_ bytes: UnsafeRawBufferPointer) throws {
        let waiter: CheckedContinuation<Void, Never>? = try state.withLock { state in
            guard state.end == nil else { throw ServiceError.cancelled }
            guard state.buffer.bytes.count < maxBacklog else {
                let message =
                    "The reader is \(maxBacklog >> 20) MiB behind a stream, and this transport cannot pause"
                throw ServiceError(.tooLarge, message)
            }
            try state.buffer.bytes.append(bytes)
            state.bytesSinceSignal += bytes.count
            guard state.hasWriter else { return state.waiter.taken() }
            startWriter(&state)
            return nil
        }
        waiter?.resume()
    }

    // MARK: The reader's end

    /// Ends the stream from the reader's side, and closes the connection.
    func abort(_ error: any Error) { finish(error)?.stop() }

    /// Returns all the bytes that have arrived; nil at the end.
    func read() async throws -> Data? {
        while true {
            if Task.isCancelled {
                abort(ServiceError.cancelled)
                throw ServiceError.cancelled
            }
            let (data, end) = takeBuffered()
            if !data.isEmpty { return data }
            if let end {
                try end.get()
                return nil
            }
            await withTaskCancellationHandler(
                operation: { await waitForChange() }, onCancel: { abort(ServiceError.cancelled) })
        }
    }

    /// Gives the whole body to `destination`, which may wait for a slow disk.
    func drain(into destination: @escaping BodySource.Sink) async throws {
        try sink.withLock { sink in
            if !canPause { try takeBuffered().data.withUnsafeBytes(destination) }
            sink = Destination(write: destination)
        }
        // Taking the lock waits for a write in progress, and removing the sink prevents any later write.
        defer { _ = sink.withLock { $0.taken() } }
        guard canPause else { return _ = try await read() }
        state.withLock { state in
            state.hasWriter = true
            startWriter(&state)
        }
        while true {
            if let end = state.withLock({ $0.isWriting ? nil : $0.end }) { return try end.get() }
            await withTaskCancellationHandler(
                operation: { await waitForChange() }, onCancel: { abort(ServiceError.cancelled) })
        }
    }

    private func startWriter(_ state: inout State) {
        guard !state.isWriting else { return }
        state.isWriting = true
        DispatchQueue.global().async { while self.writeBuffered() {} }
    }

    /// Returns false once the buffer is empty.
    private func writeBuffered() -> Bool {
        sink.withLock { sink in
            let (isWriting, flow, waiter) = state.withLock { state in
                defer { state.isPaused = false }
                state.isWriting = state.buffer.bytes.count > 0
                if let spare = sink?.buffer {
                    sink?.buffer = state.buffer
                    state.buffer = spare
                }
                let isOver = !state.isWriting && state.end != nil
                let flow: Flow? = state.isPaused ? state.flow : state.isWriting ? nil : state.takeFlowIfReaderKeepsUp()
                return (state.isWriting, flow, isOver ? state.waiter.taken() : nil)
            }
            flow?.resume?()
            waiter?.resume()
            guard isWriting, let destination = sink else { return false }
            do { try destination.buffer.bytes.drain(into: destination.write) } catch { fail(writing: error) }
            return true
        }
    }

    /// The sink's error counts even if the whole body has arrived.
    private func fail(writing error: any Error) {
        abort(error)
        state.withLock { (state: inout State) in (state.end, state.buffer) = (.failure(error), ByteBuffer.Shared()) }
    }

    private func takeBuffered() -> (data: Data, end: Result<Void, any Error>?) {
        let (data, end, flow) = state.withLock { state in
            defer { state.isPaused = false }
            let data: Data = state.buffer.bytes.take()
            return (data, state.end, state.isPaused ? state.flow : data.isEmpty ? state.takeFlowIfReaderKeepsUp() : nil)
        }
        flow?.resume?()
        return (data, end)
    }

    private func waitForChange() async {
        await withCheckedContinuation { (continuation: CheckedContinuation<Void, Never>) in
            let isReady = state.withLock { state in
                let hasWrittenAll = state.end != nil && !state.isWriting
                let canRead = state.end != nil || state.buffer.bytes.count > 0
                let hasChanged = state.hasWriter ? hasWrittenAll : canRead
                guard !hasChanged else { return true }
                state.waiter = continuation
                return false
            }
            if isReady { continuation.resume() }
        }
    }
}
