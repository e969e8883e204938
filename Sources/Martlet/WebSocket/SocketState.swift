import Foundation

/// One end of a WebSocket as a state machine, with no threads and no I/O: messages, pings and the closing handshake.
struct SocketState {
    /// What the clock may ask for next.
    private enum Duty {
        case ping
        case giveUp
        case hangUp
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
    /// Set once a message has been dropped, so that none after it is delivered.
    private var isDiscarding: Bool = false

    /// Nil while the socket is open.
    private(set) var ending: SocketEnding?
    /// Whether the connection has taken all that it was given, and waits to hear of more.
    private var isFlushed: Bool = false
    private var canWrite: Bool = true
    private var hasSentClose: Bool = false
    /// Whether the connection is gone, or should be.
    private(set) var isOver: Bool = false

    private var lastHeard: ContinuousClock.Instant = .now
    private var pingedAt: ContinuousClock.Instant?
    private var lastClosingStep: ContinuousClock.Instant = .now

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
        if isPaused { noteLife() }
        return inbox.popFirst()
    }

    mutating func send(_ frame: [UInt8]) throws {
        if let sendersError { throw sendersError }
        outbox.append(frame)
    }

    mutating func close(_ status: CloseStatus) {
        guard ending == nil else { return }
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
        noteLife()
        if unparsed.isEmpty { parse(bytes) } else { unparsed.append(contentsOf: bytes) }
    }

    /// True once for each time that there is something to write after `takeOutput` has returned nil.
    mutating func announceOutput() -> Bool {
        guard isFlushed, !outbox.isEmpty else { return false }
        isFlushed = false
        return true
    }

    /// The next bytes to write. Asking for them says that those before have been written.
    mutating func takeOutput() -> ArraySlice<UInt8>? {
        // A ping cannot pass a long frame, but only a living peer takes one in.
        if outbox.isInsideFrame { noteLife() }
        let piece: ArraySlice<UInt8>? = canWrite && !isOver ? outbox.popFirst() : nil
        isFlushed = piece == nil
        if ending != nil, !hasSentClose, canWrite, !isOver {
            lastClosingStep = .now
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

    mutating func disconnect(_ error: ServiceError) {
        guard !isOver else { return }
        let wasClosed: Bool = reader == nil || hasSentClose
        if !wasClosed { ending = SocketEnding(status: .lost, cause: .lost(error)) }
        reader = nil
        unparsed = Data()
        noteWriteFailure()
        isOver = true
    }

    // MARK: Time

    /// When `tick` has something to do, if nothing happens before.
    var nextDuty: ContinuousClock.Instant? { duty?.due }

    /// Returns true if the connection has been quiet, and is pinged.
    mutating func tick() -> Bool {
        // While we do not listen, we cannot tell.
        if isPaused { noteLife() }
        guard let (kind, due) = duty, due <= .now else { return false }
        switch kind {
        case .ping:
            outbox.append(urgent: Frame.bytes(.ping, Data(), isMasked: isClient))
            pingedAt = .now
        case .giveUp: disconnect(.silence(idleTimeout))
        case .hangUp: disconnect(ServiceError(.timedOut, "The WebSocket closed before all its messages could be sent"))
        }
        return kind == .ping
    }

    private var duty: (kind: Duty, due: ContinuousClock.Instant)? {
        guard !isOver else { return nil }
        if ending != nil {
            return (.hangUp, lastClosingStep + min(isClosed ? Self.hangUpWait : Self.closeWait, idleTimeout))
        }
        // Counting from the ping gives the other end its time even after this process has been suspended.
        return pingedAt.map { (.giveUp, $0 + idleTimeout / 2) } ?? (.ping, lastHeard + idleTimeout / 2)
    }

    private mutating func noteLife() {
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
            // Only a socket that was closed here is read while its inbox is full.
            if inbox.isFull { isDiscarding = true }
            if !isDiscarding { inbox.append(ServiceSocket.Message(data: data, isText: isText)) }
        case .ping(let payload):
            if ending == nil, canWrite { outbox.append(urgent: Frame.bytes(.pong, payload, isMasked: isClient)) }
        case .pong: break
        case .close(let status):
            reader = nil
            end(SocketEnding(status: status, cause: .closedThere), answering: CloseStatus(code: status.code))
        }
    }

    /// Sends our close frame behind the messages that are queued, unless it has been sent.
    private mutating func end(_ new: SocketEnding, answering status: CloseStatus) {
        lastClosingStep = .now
        guard ending == nil else { return }
        ending = new
        if canWrite { outbox.append(Frame.bytes(.close, status.payload, isMasked: isClient)) }
    }
}
