import Foundation

/// Joins a socket's state to the tasks that use it, to the clock, and to whatever carries its bytes.
///
/// The carrier calls `attach`. Then, and each time that it is told to, it writes what `takeOutput` gives, reads while
/// `wantsInput`, and closes the connection once `isOver`. It may do so on any threads.
package final class FrameChannel: SocketChannel, @unchecked Sendable {  // Only the sender in turn uses `compression`.
    private struct Shared {
        var socket: SocketState
        var readers: [Promise<Void>] = []
        let senders = WaitingLine<Promise<Void>>()
        var isSending = false
        var onChange: (@Sendable () -> Void)?
        /// Whether the carrier has stopped reading at our word.
        var isReadingPaused = false
        var alarm: (alarm: Alarm, due: ContinuousClock.Instant)?
    }

    /// What a change has made due. It is done once the lock is released.
    private struct Wakeups {
        var ready: [Promise<Void>] = []
        var refused: (senders: [Promise<Void>], error: ServiceError)?
        var onChange: (@Sendable () -> Void)?
        var isClosed = false
    }

    private static let epoch: ContinuousClock.Instant = .now
    /// Alarms fall on so many instants in each idle timeout, so that thousands of sockets wake the timer together.
    private static let alarmsPerTimeout = 32

    private let shared: Locked<Shared>
    private let compression: MessageCompression?
    private let isClient: Bool
    private let alarmStep: Duration
    private let closed = Promise<Void>()

    init(isClient: Bool, idleTimeout: Duration, maxMessageSize: Int, compression: MessageCompression?) {
        let reader = FrameReader(expectsMasks: !isClient, limit: maxMessageSize, isCompressed: compression != nil)
        shared = Locked(Shared(socket: SocketState(isClient: isClient, idleTimeout: idleTimeout, reader: reader)))
        self.compression = compression
        self.isClient = isClient
        alarmStep = min(max(idleTimeout / Self.alarmsPerTimeout, .milliseconds(1)), .milliseconds(500))
    }

    // MARK: The carrier's side

    /// `countBacklog` says how many written bytes the other end has yet to take. It is not called once `isOver`.
    package func attach(countBacklog: @escaping @Sendable () -> Int = { 0 }, onChange: @escaping @Sendable () -> Void) {
        update { shared in
            shared.socket.delivery.countBacklog = countBacklog
            shared.onChange = onChange
        }
    }

    package var isOver: Bool { shared.withLock { $0.socket.isOver } }

    package var wantsInput: Bool {
        update { shared in
            let wantsInput: Bool = shared.socket.prepareForInput()
            shared.isReadingPaused = !wantsInput
            return wantsInput
        }
    }

    package func receive(_ bytes: UnsafeRawBufferPointer) { update { $0.socket.receive(bytes) } }

    package func takeOutput() -> ArraySlice<UInt8>? { update { $0.socket.takeOutput() } }

    package func noteWriteFailure() { update { $0.socket.noteWriteFailure() } }

    package func disconnect(_ error: ServiceError = .socketLost) { update { $0.socket.disconnect(error) } }

    // MARK: The user's side

    var ending: SocketEnding? { shared.withLock { $0.socket.ending } }

    func receive() async throws -> ServiceSocket.Message? {
        while true {
            if Task.isCancelled { throw ServiceError.cancelled }
            var wait: Promise<Void>?
            let message: ServiceSocket.Message? = update { shared in
                guard !shared.socket.isReadable else { return shared.socket.nextMessage() }
                let promise = Promise<Void>()
                shared.readers.append(promise)
                wait = promise
                return nil
            }
            guard let wait else { return message }
            try await wait.value { wait.settle(.failure(ServiceError.cancelled)) }
        }
    }

    func send(_ message: ServiceSocket.Message) async throws {
        try await waitForTurn()
        // Compressing and masking take long, so they happen outside the lock.
        let compressed: Data? = compression?.compress(message.data)
        let frame: [UInt8] = Frame.bytes(
            message.isText ? .text : .binary, compressed ?? message.data, isCompressed: compressed != nil,
            isMasked: isClient)
        try update { shared in
            shared.isSending = false
            try shared.socket.send(frame)
        }
    }

    func close(_ status: CloseStatus) { update { $0.socket.close(status) } }

    func waitUntilClosed() async { _ = try? await closed.sharedValue(orIfCancelled: ServiceError.cancelled) }

    /// Senders go one at a time, in the order in which they came, and only while the outbox has room.
    private func waitForTurn() async throws {
        if Task.isCancelled { throw ServiceError.cancelled }
        let queued: (turn: Promise<Void>, place: WaitingLine<Promise<Void>>.Place)? = update { shared in
            if shared.senders.isEmpty, Self.takeTurn(&shared) { return nil }
            let turn = Promise<Void>()
            return (turn, shared.senders.append(turn))
        }
        guard let (turn, place) = queued else { return }
        try await turn.value {
            shared.withLock { _ in place.leave() }?.settle(.failure(ServiceError.cancelled))
        }
    }

    private static func takeTurn(_ shared: inout Shared) -> Bool {
        guard !shared.isSending, shared.socket.hasRoomToSend, shared.socket.sendersError == nil else { return false }
        shared.isSending = true
        return true
    }

    // MARK: Changes

    /// Changes the state, and then wakes whoever was waiting for that.
    private func update<Value>(_ change: (inout Shared) throws -> Value) rethrows -> Value {
        var wakeups = Wakeups()
        defer { perform(wakeups) }
        return try shared.withLock { shared in
            defer { wakeups = takeWakeups(&shared) }
            return try change(&shared)
        }
    }

    private func takeWakeups(_ shared: inout Shared) -> Wakeups {
        var wakeups = Wakeups(isClosed: shared.socket.isClosed)
        if !shared.readers.isEmpty, shared.socket.isReadable { swap(&wakeups.ready, &shared.readers) }
        if !shared.senders.isEmpty, let error = shared.socket.sendersError {
            wakeups.refused = (Array(AnyIterator(shared.senders.popFirst)), error)
        }
        if !shared.senders.isEmpty, Self.takeTurn(&shared), let next = shared.senders.popFirst() {
            wakeups.ready.append(next)
        }
        let mayResume = shared.isReadingPaused && !shared.socket.isPaused
        if mayResume { shared.isReadingPaused = false }
        if shared.socket.shouldWakeWriter() || mayResume || shared.socket.isOver {
            wakeups.onChange = shared.onChange
        }
        if shared.socket.isOver { shared.onChange = nil }
        // While the socket is open, whatever happens only puts its next deadline off.
        if shared.alarm == nil || shared.socket.ending != nil { setAlarm(&shared) }
        return wakeups
    }

    private func perform(_ wakeups: Wakeups) {
        wakeups.onChange?()
        for promise in wakeups.ready { promise.settle(.success(())) }
        if let (senders, error) = wakeups.refused { for sender in senders { sender.settle(.failure(error)) } }
        if wakeups.isClosed { closed.settle(.success(())) }
    }

    private func setAlarm(_ shared: inout Shared) {
        guard let deadline = shared.socket.nextDeadline else {
            shared.alarm.taken()?.alarm.cancel()
            return
        }
        let due: ContinuousClock.Instant =
            Self.epoch + alarmStep * Int64(((deadline - Self.epoch) / alarmStep).rounded(.up))
        if let set = shared.alarm, set.due <= due { return }
        shared.alarm?.alarm.cancel()
        shared.alarm = (Alarm(at: due) { [weak self] in self?.handleTimeout() }, due)
    }

    private func handleTimeout() {
        update { shared in
            shared.alarm.taken()?.alarm.cancel()
            let isQuiet = shared.socket.handleTimeout()
            if isQuiet, !shared.isSending { compression?.releaseDeflater() }
        }
    }
}
