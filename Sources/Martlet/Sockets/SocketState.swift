import Foundation

/// One end of a WebSocket as a state machine, with no threads, I/O or clock: messages, pings and the closing handshake.
struct SocketState {
    typealias Instant = ContinuousClock.Instant

    private enum Timeout {
        /// The connection has been quiet, and must be pinged.
        case ping
        /// Nothing has followed the ping.
        case pong
        /// The closing handshake has stalled.
        case close
    }

    /// How long the other end has to answer a close, and then to end the connection (RFC 6455 §7.1.1).
    static let closeWait = Duration.seconds(5)
    private static let hangUpWait = Duration.seconds(1)

    private let isClient: Bool
    private let idleTimeout: Duration
    /// Nil once nothing more is read.
    private var reader: FrameReader?
    /// Bytes that came while the inbox was filling up.
    private var unparsed = Data()
    private var inbox = Inbox()
    private var outbox = Outbox()

    /// Nil while the socket is open.
    private(set) var ending: SocketEnding?
    /// Whether the writer has taken all output, and must be woken for more.
    private var isFlushed = false
    /// Whether the connection has a piece that it has not yet written.
    private var isWriting = false
    private var canWrite = true
    private var hasSentClose = false
    /// Whether the connection is gone, or should be.
    private(set) var isOver = false

    private var lastHeard: Instant
    private var pingedAt: Instant?
    private var lastCloseProgress: Instant
    private var lastSend: Instant?
    /// Until this time, incoming bytes extend the wait for a close: the other end may be answering earlier messages.
    private var closeExtensionLimit: Instant?
    var delivery = DeliveryProgress()

    init(isClient: Bool, idleTimeout: Duration, reader: FrameReader, now: Instant) {
        self.isClient = isClient
        self.idleTimeout = idleTimeout
        self.reader = reader
        lastHeard = now
        lastCloseProgress = now
    }

    /// Whether a reader would get a message or the end without waiting.
    var isReadable: Bool { !inbox.isEmpty || reader == nil }
    var hasRoomToSend: Bool { !outbox.isFull }
    /// Why nothing more can be sent. While the inbox is full, the end of the connection may not have been read.
    var sendersError: ServiceError? { ending?.errorForSenders ?? (canWrite ? nil : .socketLost) }
    var isClosed: Bool { isOver || reader == nil && hasSentClose }
    /// A socket that is closing reads on, to find the other end's close.
    var isPaused: Bool { inbox.isFull && ending == nil }

    // MARK: The user's side

    /// The time is rarely needed, and reading it for each message would slow a flood.
    mutating func nextMessage(at now: @autoclosure () -> Instant) -> ServiceSocket.Message? {
        // Time in which the connection was not read is not the other end's silence.
        if isPaused { resetIdleTimer(at: now()) }
        return inbox.popFirst()
    }

    mutating func send(_ frame: [UInt8], at now: Instant) throws {
        if let sendersError { throw sendersError }
        outbox.append(frame)
        lastSend = now
    }

    mutating func close(_ status: CloseStatus, at now: Instant) {
        guard ending == nil else { return }
        if let lastSend, now < lastSend + Self.closeWait { closeExtensionLimit = now + idleTimeout }
        end(SocketEnding(status: status, cause: .closedLocally), answering: status, at: now)
    }

    // MARK: The connection's side

    /// Parses the bytes that were put aside, and returns whether more may be read.
    mutating func prepareForInput(at now: Instant) -> Bool {
        guard !isPaused else { return false }
        parseWaitingBytes(at: now)
        return !isPaused && !isOver
    }

    mutating func receive(_ bytes: UnsafeRawBufferPointer, at now: Instant) {
        resetIdleTimer(at: now)
        if let closeExtensionLimit, reader != nil, now < closeExtensionLimit { lastCloseProgress = now }
        if unparsed.isEmpty { parse(bytes, at: now) } else { unparsed.append(contentsOf: bytes) }
    }

    /// True once for each time that there is something to write after `takeOutput` has returned nil.
    mutating func shouldWakeWriter() -> Bool {
        guard isFlushed, !outbox.isEmpty else { return false }
        isFlushed = false
        return true
    }

    /// The next bytes to write. Asking for them says that those before have been written.
    mutating func takeOutput(at now: Instant) -> ArraySlice<UInt8>? {
        // No ping can be sent inside a long frame, so count each piece that is written as an answer.
        if outbox.isInsideFrame { resetIdleTimer(at: now) }
        let piece = canWrite && !isOver ? outbox.popFirst() : nil
        isFlushed = piece == nil
        isWriting = piece != nil
        delivery.written += Int64(piece?.count ?? 0)
        if ending != nil, !hasSentClose, canWrite, !isOver {
            lastCloseProgress = now
            hasSentClose = isFlushed
        }
        hangUpIfClosed()
        return piece
    }

    /// Reading goes on, since the other end may have sent a close frame before it left.
    mutating func noteWriteFailure() {
        canWrite = false
        outbox = Outbox()
    }

    /// Many servers hang up on a close frame without answering it, so that is not an error.
    mutating func disconnect(_ error: ServiceError) {
        finish(error, wasCloseDelivered: hasSentClose || ending != nil && canWrite && outbox.isEmpty)
    }

    /// The server ends the connection as soon as the closing handshake is over.
    private mutating func hangUpIfClosed() { if isClosed, !isClient { isOver = true } }

    private mutating func finish(_ error: ServiceError, wasCloseDelivered: Bool) {
        guard !isOver else { return }
        if reader != nil, !wasCloseDelivered { ending = SocketEnding(status: .lost, cause: .lost(error)) }
        reader = nil
        unparsed = Data()
        noteWriteFailure()
        isOver = true
    }

    // MARK: Time

    /// When `handleTimeout` has something to do, if nothing happens before.
    var nextDeadline: Instant? { nextTimeout?.due }

    /// Acts on a deadline that has passed. Returns true if that queued a ping.
    mutating func handleTimeout(at now: Instant) -> Bool {
        // While the connection is not read, a pong would not be seen.
        if isPaused { resetIdleTimer(at: now) }
        guard let (kind, due) = nextTimeout, due <= now else { return false }
        // Our ping or our close may be waiting behind messages that the other end is still taking in.
        if delivery.hasAdvanced(), kind != .ping, !isClosed {
            lastCloseProgress = now
            pingedAt = now
            return false
        }
        switch kind {
        case .ping:
            outbox.append(control: Frame.bytes(.ping, Data(), isMasked: isClient))
            pingedAt = now
        case .pong: disconnect(.silence(idleTimeout))
        case .close:
            let error = ServiceError(.timedOut, "The WebSocket closed before all its messages could be sent")
            finish(error, wasCloseDelivered: hasSentClose && !delivery.hasBacklog)
        }
        return kind == .ping
    }

    private var nextTimeout: (kind: Timeout, due: Instant)? {
        guard !isOver else { return nil }
        if ending != nil {
            // A test's server waits for as long as its client takes to read.
            guard isClient else { return nil }
            // Our writer has not yet asked for the output. That delay is ours, so allow it longer.
            if canWrite, !isWriting, !outbox.isEmpty { return (.close, lastCloseProgress + idleTimeout) }
            return (.close, lastCloseProgress + min(isClosed ? Self.hangUpWait : Self.closeWait, idleTimeout))
        }
        // Counting from the ping gives the other end its time even after this process has been suspended.
        return pingedAt.map { (.pong, $0 + idleTimeout / 2) } ?? (.ping, lastHeard + idleTimeout / 2)
    }

    private mutating func resetIdleTimer(at now: Instant) {
        lastHeard = now
        pingedAt = nil
    }

    // MARK: Frames

    private mutating func parseWaitingBytes(at now: Instant) {
        guard !unparsed.isEmpty else { return }
        let waiting = unparsed
        unparsed = Data()
        waiting.withUnsafeBytes { parse($0, at: now) }
    }

    private mutating func parse(_ bytes: UnsafeRawBufferPointer, at now: Instant) {
        var rest = bytes
        do {
            while !isPaused, let event = try reader?.next(from: &rest) { handle(event, at: now) }
        } catch {
            reader = nil
            end(SocketEnding(status: error.status, cause: .fault(error.error)), answering: error.status, at: now)
        }
        if reader != nil, !rest.isEmpty { unparsed = Data(rest) }
        hangUpIfClosed()
    }

    private mutating func handle(_ event: FrameReader.Event, at now: Instant) {
        switch event {
        case .message(let data, let isText):
            guard !inbox.isOverflowing else { return stopReadingAfterOverflow() }
            inbox.append(ServiceSocket.Message(data: data, isText: isText))
        case .ping(let payload):
            if ending == nil, canWrite { outbox.append(control: Frame.bytes(.pong, payload, isMasked: isClient)) }
        case .pong: break
        case .close(let status):
            reader = nil
            end(SocketEnding(status: status, cause: .closedByPeer), answering: CloseStatus(code: status.code), at: now)
        }
    }

    /// A socket that is closing reads on although its inbox is full, so this bounds its memory.
    private mutating func stopReadingAfterOverflow() {
        let error = ServiceError(
            .tooLarge, "The server sent on after the close, and the rest of its messages were dropped")
        ending = ending.map { SocketEnding(status: $0.status, cause: $0.cause, lateError: error) }
        reader = nil
    }

    /// Sends our close frame behind the messages that are queued, unless it has been sent.
    private mutating func end(_ new: SocketEnding, answering status: CloseStatus, at now: Instant) {
        lastCloseProgress = now
        guard ending == nil else { return }
        ending = new
        _ = delivery.hasAdvanced()
        if canWrite { outbox.append(Frame.bytes(.close, status.payload, isMasked: isClient)) }
    }
}

/// Tracks how many of the written bytes have reached the other end, if the connection can tell.
struct DeliveryProgress {
    /// How many of the written bytes the other end has yet to take.
    var countBacklog: @Sendable () -> Int = { 0 }
    fileprivate var written: Int64 = 0
    private var delivered: Int64 = 0

    var hasBacklog: Bool { countBacklog() > 0 }

    /// Whether there is a backlog, of which some has been taken since the last call.
    fileprivate mutating func hasAdvanced() -> Bool {
        let backlog = Int64(countBacklog())
        defer { delivered = written - backlog }
        return backlog > 0 && written - backlog > delivered
    }
}
