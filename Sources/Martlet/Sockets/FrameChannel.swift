import Foundation

/// Joins a socket's state to the tasks that use it, to the clock, and to a transport.
///
/// The transport calls `attach`. Then, and at each `onChange`, it writes what `takeOutput` gives, reads while
/// `wantsInput`, and closes the connection once `isOver`. It may do so on any threads.
final class FrameChannel: SocketChannel, @unchecked Sendable {  // `senders` guards `compression`.
    private struct Shared {
        var socket: SocketState
        var readers: [Promise<Void>] = []
        /// Set while the sender whose turn it is waits for room in the outbox.
        var sender: Promise<Void>?
        var onChange: (@Sendable () -> Void)?
        /// Whether `wantsInput` was last false.
        var isReadingPaused = false
        var alarm: (alarm: Alarm, due: ContinuousClock.Instant)?
    }

    /// Who must be told of a change, once the lock is released.
    private struct Wakeups {
        var ready: [Promise<Void>] = []
        var onChange: (@Sendable () -> Void)?
        var isClosed = false
    }

    private static let epoch = ContinuousClock.now
    /// Deadlines are rounded up to this fraction of the idle timeout, so that thousands of sockets wake together.
    private static let alarmsPerTimeout = 32

    private let shared: Locked<Shared>
    private let senders = AsyncQueue()
    private let clock: AlarmClock
    private let compression: MessageCompression?
    private let isClient: Bool
    private let alarmStep: Duration
    private let closed = Promise<Void>()

    init(
        isClient: Bool, idleTimeout: Duration, maxMessageSize: Int, compression: MessageCompression?,
        clock: AlarmClock = .system
    ) {
        let reader = FrameReader(expectsMasks: !isClient, limit: maxMessageSize, isCompressed: compression != nil)
        let socket = SocketState(isClient: isClient, idleTimeout: idleTimeout, reader: reader, now: clock.now)
        shared = Locked(Shared(socket: socket))
        self.clock = clock
        self.compression = compression
        self.isClient = isClient
        alarmStep = min(max(idleTimeout / Self.alarmsPerTimeout, .milliseconds(1)), .milliseconds(500))
    }

    // MARK: The transport's side

    /// `countBacklog` says how many written bytes the other end has yet to take. It is not called once `isOver`.
    func attach(countBacklog: @escaping @Sendable () -> Int = { 0 }, onChange: @escaping @Sendable () -> Void) {
        update { shared in
            shared.socket.delivery.countBacklog = countBacklog
            shared.onChange = onChange
        }
    }

    var isOver: Bool { shared.withLock { $0.socket.isOver } }

    var wantsInput: Bool {
        update { shared in
            let wantsInput = shared.socket.prepareForInput(at: clock.now)
            shared.isReadingPaused = !wantsInput
            return wantsInput
        }
    }

    func receive(_ bytes: UnsafeRawBufferPointer) { update { $0.socket.receive(bytes, at: clock.now) } }

    func takeOutput() -> ArraySlice<UInt8>? { update { $0.socket.takeOutput(at: clock.now) } }

    func noteWriteFailure() { update { $0.socket.noteWriteFailure() } }

    func disconnect(_ error: ServiceError = .socketLost) { update { $0.socket.disconnect(error) } }

    // MARK: The user's side

    var ending: SocketEnding? { shared.withLock { $0.socket.ending } }

    func receive() async throws -> ServiceSocket.Message? {
        while true {
            if Task.isCancelled { throw ServiceError.cancelled }
            var wait: Promise<Void>?
            let message: ServiceSocket.Message? = update { shared in
                guard !shared.socket.isReadable else { return shared.socket.nextMessage(at: clock.now) }
                let promise = Promise<Void>()
                shared.readers.append(promise)
                wait = promise
                return nil
            }
            guard let wait else { return message }
            try await wait.value { wait.settle(.failure(ServiceError.cancelled)) }
        }
    }

    func receiveIfReady() -> ServiceSocket.Message? { update { $0.socket.nextMessage(at: clock.now) } }

    func send(_ message: ServiceSocket.Message) async throws {
        if Task.isCancelled { throw ServiceError.cancelled }
        try await senders.enter(orIfCancelled: ServiceError.cancelled)
        defer { senders.leave() }
        try await waitForRoom()
        // Compressing and masking take long, so they happen outside the lock.
        let compressed = compression?.compress(message.data)
        let frame = Frame.bytes(
            message.isText ? .text : .binary, compressed ?? message.data, isCompressed: compressed != nil,
            isMasked: isClient)
        try update { try $0.socket.send(frame, at: clock.now) }
    }

    func close(_ status: CloseStatus) { update { $0.socket.close(status, at: clock.now) } }

    func waitUntilClosed() async { _ = try? await closed.sharedValue(orIfCancelled: ServiceError.cancelled) }

    private func waitForRoom() async throws {
        while true {
            let wait: Promise<Void>? = try shared.withLock { shared in
                if let error = shared.socket.sendersError { throw error }
                shared.sender = shared.socket.hasRoomToSend ? nil : Promise()
                return shared.sender
            }
            guard let wait else { return }
            try await wait.value { wait.settle(.failure(ServiceError.cancelled)) }
        }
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
        if let sender = shared.sender, shared.socket.hasRoomToSend || shared.socket.sendersError != nil {
            shared.sender = nil
            wakeups.ready.append(sender)
        }
        let mayResume = shared.isReadingPaused && !shared.socket.isPaused
        if mayResume { shared.isReadingPaused = false }
        if shared.socket.shouldWakeWriter() || mayResume || shared.socket.isOver {
            wakeups.onChange = shared.onChange
        }
        if shared.socket.isOver { shared.onChange = nil }
        // An open socket's deadline only moves later, so an alarm that is set need not be moved.
        if shared.alarm == nil || shared.socket.ending != nil { setAlarm(&shared) }
        return wakeups
    }

    private func perform(_ wakeups: Wakeups) {
        wakeups.onChange?()
        for promise in wakeups.ready { promise.settle(.success(())) }
        if wakeups.isClosed { closed.settle(.success(())) }
    }

    private func setAlarm(_ shared: inout Shared) {
        guard let deadline = shared.socket.nextDeadline else {
            shared.alarm.taken()?.alarm.cancel()
            return
        }
        let due =
            Self.epoch + alarmStep * Int64(((deadline - Self.epoch) / alarmStep).rounded(.up))
        if let set = shared.alarm, set.due <= due { return }
        shared.alarm?.alarm.cancel()
        shared.alarm = (Alarm(at: due, on: clock) { [weak self] in self?.handleTimeout() }, due)
    }

    private func handleTimeout() {
        update { shared in
            shared.alarm.taken()?.alarm.cancel()
            let isQuiet = shared.socket.handleTimeout(at: clock.now)
            // A sender that enters after this check takes the lock before it compresses.
            if isQuiet, senders.isIdle("") { compression?.releaseDeflater() }
        }
    }
}
