import Foundation

/// One end of a WebSocket as a state machine, with no threads and no I/O: messages, pings and the closing handshake.
struct SocketState {
    /// What the clock may ask for next.
    private enum Timeout {
        case ping
        case pong
        case close
    }

    /// How long the other end has to answer a close, and then to end the connection (RFC 6455 §7.1.1).
    static let closeWait: Duration = .seconds(5)
    private static let hangUpWait: Duration = .seconds(1)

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
    /// Whether the connection has taken all that it was given, and waits to hear of more.
    private var isFlushed = false
    /// Whether the connection has a piece that it has not yet written.
    private var isWriting = false
    private var canWrite = true
    private var hasSentClose = false
    /// Whether the connection is gone, or should be.
    private(set) var isOver = false

    private var lastHeard: ContinuousClock.Instant = .now
    private var pingedAt: ContinuousClock.Instant?
    private var lastCloseProgress: ContinuousClock.Instant = .now
    private var lastSend: ContinuousClock.Instant?
    /// Until when bytes from the other end show that it is still working through our messages, towards our close.
    private var closeExtensionLimit: ContinuousClock.Instant?
    var delivery = DeliveryProgress()

    init(isClient: Bool, idleTimeout: Duration, reader: FrameReader) {
        self.isClient = isClient
        self.idleTimeout = idleTimeout
        self.reader = reader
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

    mutating func nextMessage() -> ServiceSocket.Message? {
        // Silence counts from when we listen again.
        if isPaused { resetIdleTimer() }
        return inbox.popFirst()
    }

    mutating func send(_ frame: [UInt8]) throws {
        if let sendersError { throw sendersError }
        outbox.append(frame)
        lastSend = .now
    }

    mutating func close(_ status: CloseStatus) {
        guard ending == nil else { return }
        if let lastSend, .now < lastSend + Self.closeWait { closeExtensionLimit = .now + idleTimeout }
        end(SocketEnding(status: status, cause: .closedHere), answering: status)
    }

    // MARK: The connection's side

    /// Catches up on the bytes that it has, and says whether it can take more.
    mutating func prepareForInput() -> Bool {
        guard !isPaused else { return false }
        parseWaitingBytes()
        return !isPaused && !isOver
    }

    mutating func receive(_ bytes: UnsafeRawBufferPointer) {
        resetIdleTimer()
        if let closeExtensionLimit, reader != nil, lastHeard < closeExtensionLimit { lastCloseProgress = lastHeard }
        if unparsed.isEmpty { parse(bytes) } else { unparsed.append(contentsOf: bytes) }
    }

    /// True once for each time that there is something to write after `takeOutput` has returned nil.
    mutating func shouldWakeWriter() -> Bool {
        guard isFlushed, !outbox.isEmpty else { return false }
        isFlushed = false
        return true
    }

    /// The next bytes to write. Asking for them says that those before have been written.
    mutating func takeOutput() -> ArraySlice<UInt8>? {
        // A ping cannot pass a long frame, but only a living peer takes one in.
        if outbox.isInsideFrame { resetIdleTimer() }
        let piece: ArraySlice<UInt8>? = canWrite && !isOver ? outbox.popFirst() : nil
        isFlushed = piece == nil
        isWriting = piece != nil
        delivery.written += Int64(piece?.count ?? 0)
        if ending != nil, !hasSentClose, canWrite, !isOver {
            lastCloseProgress = .now
            hasSentClose = isFlushed
        }
        // It is the server that ends the connection.
        if isClosed, !isClient { isOver = true }
        return piece
    }

    /// What has arrived is still read, since the other end may have said why it has gone.
    mutating func noteWriteFailure() {
        canWrite = false
        outbox = Outbox()
    }

    /// Many servers hang up on a close frame without answering it, which is no loss.
    mutating func disconnect(_ error: ServiceError) {
        finish(error, wasCloseDelivered: hasSentClose || ending != nil && canWrite && outbox.isEmpty)
    }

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
    var nextDeadline: ContinuousClock.Instant? { nextTimeout?.due }

    /// Returns true if the connection has been quiet, and is pinged.
    mutating func handleTimeout() -> Bool {
        // While we do not listen, we cannot tell.
        if isPaused { resetIdleTimer() }
        guard let (kind, due) = nextTimeout, due <= .now else { return false }
        // Our ping or our close may be waiting behind messages that the other end is still taking in.
        if delivery.hasAdvanced(), kind != .ping, !isClosed {
            lastCloseProgress = .now
            pingedAt = .now
            return false
        }
        switch kind {
        case .ping:
            outbox.append(control: Frame.bytes(.ping, Data(), isMasked: isClient))
            pingedAt = .now
        case .pong: disconnect(.silence(idleTimeout))
        case .close:
            let error = ServiceError(.timedOut, "The WebSocket closed before all its messages could be sent")
            finish(error, wasCloseDelivered: hasSentClose && !delivery.hasBacklog)
        }
        return kind == .ping
    }

    private var nextTimeout: (kind: Timeout, due: ContinuousClock.Instant)? {
        guard !isOver else { return nil }
        if ending != nil {
            // A test's server waits for as long as its client takes to read.
            guard isClient else { return nil }
            // Until our own side has come for the output, a delay shows a busy process and not a dead peer.
            if canWrite, !isWriting, !outbox.isEmpty { return (.close, lastCloseProgress + idleTimeout) }
            return (.close, lastCloseProgress + min(isClosed ? Self.hangUpWait : Self.closeWait, idleTimeout))
        }
        // Counting from the ping gives the other end its time even after this process has been suspended.
        return pingedAt.map { (.pong, $0 + idleTimeout / 2) } ?? (.ping, lastHeard + idleTimeout / 2)
    }

    private mutating func resetIdleTimer() {
        lastHeard = .now
        pingedAt = nil
    }

    // MARK: Frames

    private mutating func parseWaitingBytes() {
        guard !unparsed.isEmpty else { return }
        let waiting: Data = unparsed
        unparsed = Data()
        waiting.withUnsafeBytes { parse($0) }
    }

    private mutating func parse(_ bytes: UnsafeRawBufferPointer) {
        var rest: UnsafeRawBufferPointer = bytes
        do {
            while !isPaused, let event = try reader?.next(from: &rest) { handle(event) }
        } catch {
            reader = nil
            end(SocketEnding(status: error.status, cause: .fault(error.error)), answering: error.status)
        }
        if reader != nil, !rest.isEmpty { unparsed = Data(rest) }
    }

    private mutating func handle(_ event: FrameReader.Event) {
        switch event {
        case .message(let data, let isText):
            guard !inbox.isOverflowing else { return stopReadingAfterOverflow() }
            inbox.append(ServiceSocket.Message(data: data, isText: isText))
        case .ping(let payload):
            if ending == nil, canWrite { outbox.append(control: Frame.bytes(.pong, payload, isMasked: isClient)) }
        case .pong: break
        case .close(let status):
            reader = nil
            end(SocketEnding(status: status, cause: .closedThere), answering: CloseStatus(code: status.code))
        }
    }

    /// Only a socket that was closed here is read while its inbox is full.
    private mutating func stopReadingAfterOverflow() {
        let error = ServiceError(
            .tooLarge, "The server sent on after the close, and the rest of its messages were dropped")
        ending = ending.map { SocketEnding(status: $0.status, cause: $0.cause, lateError: error) }
        reader = nil
    }

    /// Sends our close frame behind the messages that are queued, unless it has been sent.
    private mutating func end(_ new: SocketEnding, answering status: CloseStatus) {
        lastCloseProgress = .now
        guard ending == nil else { return }
        ending = new
        _ = delivery.hasAdvanced()
        if canWrite { outbox.append(Frame.bytes(.close, status.payload, isMasked: isClient)) }
    }
}

/// How far what has been written has really got, where the connection can tell.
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
