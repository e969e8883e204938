import Foundation

/// Messages that wait for a reader. The connection is not read while it is full.
struct Inbox {
    private static let capacity = 1 << 20
    /// A closing socket reads all that is still on its way. This is more than a connection's buffers hold.
    private static let closingCapacity = 64 << 20
    /// Added to each message's size, so that empty messages fill the inbox too.
    private static let overhead = 128

    private var arrived: [ServiceSocket.Message] = []
    /// The oldest is last.
    private var ready: [ServiceSocket.Message] = []
    private var size = 0
    /// It stays full until it is half empty, so that reading does not stop and start for each message.
    private(set) var isFull = false

    var isEmpty: Bool { size == 0 }
    var isOverflowing: Bool { size >= Self.closingCapacity }

    mutating func append(_ message: ServiceSocket.Message) {
        size += message.data.count + Self.overhead
        arrived.append(message)
        if size >= Self.capacity { isFull = true }
    }

    mutating func popFirst() -> ServiceSocket.Message? {
        if ready.isEmpty {
            ready = arrived
            arrived = []
            ready.reverse()
        }
        guard let message = ready.popLast() else { return nil }
        size -= message.data.count + Self.overhead
        if size <= Self.capacity / 2 { isFull = false }
        return message
    }
}

/// Frames that wait for the connection. Senders wait while it is full.
struct Outbox {
    private static let capacity = 256 << 10
    /// Small frames are joined up to this size, and large ones handed out in pieces of it.
    private static let pieceSize = 64 << 10

    /// Pings and pongs, which overtake the frames that have not begun.
    private var control: [UInt8] = []
    /// Once `control` is full, only the latest ping is answered (RFC 6455 §5.5.3).
    private var latestPong: [UInt8] = []
    private var batches: [[UInt8]] = []
    private var current: ArraySlice<UInt8> = []
    private var size = 0

    var isFull: Bool { size >= Self.capacity }
    var isEmpty: Bool { size == 0 && control.isEmpty }
    /// Whether a frame has been handed out in part, so that not even a ping can go before its rest.
    var isInsideFrame: Bool { !current.isEmpty }

    mutating func append(_ frame: [UInt8]) {
        size += frame.count
        if let last = batches.indices.last, batches[last].count + frame.count <= Self.pieceSize {
            batches[last] += frame
        } else {
            batches.append(frame)
        }
    }

    mutating func append(control frame: [UInt8]) {
        if control.count < Self.pieceSize { control += frame } else { latestPong = frame }
    }

    mutating func popFirst() -> ArraySlice<UInt8>? {
        if current.isEmpty, !control.isEmpty {
            let frames = control + latestPong
            control = []
            latestPong = []
            return frames[...]
        }
        if current.isEmpty, !batches.isEmpty { current = batches.removeFirst()[...] }
        guard !current.isEmpty else { return nil }
        let piece = current.prefix(Self.pieceSize)
        current = piece.count == current.count ? [] : current.dropFirst(piece.count)
        size -= piece.count
        return piece
    }
}
