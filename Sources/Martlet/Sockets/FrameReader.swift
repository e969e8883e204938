import Foundation

/// Turns bytes, cut anywhere, into messages and control frames (RFC 6455 §5).
final class FrameReader {
    enum Event {
        case message(Data, isText: Bool)
        case ping(Data)
        case pong
        case close(CloseStatus)
    }

    private struct PartialMessage {
        let isText: Bool
        let isCompressed: Bool
        /// How many more bytes its frames may have.
        var bytesAllowed: Int
        var text = UTF8Validator()
    }

    /// A frame may state a length that it never sends, so no more memory than this is reserved in advance.
    private static let maxReservation = 1 << 20

    private let expectsMasks: Bool
    private let limit: Int
    private let inflater: MessageInflater?

    private var head: [UInt8] = []
    private var frame: Frame?
    /// How much of the frame's payload has come.
    private var position = 0
    private var control = Data()
    private var message: PartialMessage?
    private var payload = ByteBuffer()

    init(expectsMasks: Bool, limit: Int, isCompressed: Bool) {
        self.expectsMasks = expectsMasks
        self.limit = limit
        inflater = isCompressed ? MessageInflater() : nil
    }

    /// Takes bytes off the front of `input` until a message or a control frame is whole.
    /// Returns nil once it has taken them all.
    func next(from input: inout UnsafeRawBufferPointer) throws(FrameError) -> Event? {
        while true {
            if frame == nil { frame = try readHead(from: &input) }
            guard let frame else { return nil }
            let count = min(frame.length - position, input.count)
            try take(UnsafeRawBufferPointer(rebasing: input[..<count]), of: frame)
            input = UnsafeRawBufferPointer(rebasing: input[count...])
            position += count
            guard position == frame.length else { return nil }
            self.frame = nil
            if let event = try finish(frame) { return event }
        }
    }

    private func readHead(from input: inout UnsafeRawBufferPointer) throws(FrameError) -> Frame? {
        while head.count < Frame.minHeadSize || head.count < Frame.headSize(second: head[1]) {
            guard let byte = input.first else { return nil }
            head.append(byte)
            input = UnsafeRawBufferPointer(rebasing: input[1...])
        }
        let frame = try Frame(head: head)
        head.removeAll(keepingCapacity: true)
        let isMasked = frame.mask != nil
        guard isMasked == expectsMasks else {
            throw .protocolViolation(isMasked ? "a masked frame" : "a frame with no mask")
        }
        if !frame.opcode.isControl { try beginDataFrame(frame) }
        position = 0
        return frame
    }

    /// Begins or continues a message, unless the frame's head shows that it is out of place or too large.
    private func beginDataFrame(_ frame: Frame) throws(FrameError) {
        if frame.opcode == .continuation {
            guard message != nil else { throw .protocolViolation("a continuation of no message") }
            guard !frame.isCompressed else { throw .protocolViolation("a continuation that is marked as compressed") }
        } else {
            guard message == nil else { throw .protocolViolation("a new message inside another") }
            guard !frame.isCompressed || inflater != nil else {
                throw .protocolViolation("compression that was not agreed")
            }
            let bytesAllowed = frame.isCompressed ? MessageInflater.maxCompressedSize(for: limit) : limit
            message = PartialMessage(
                isText: frame.opcode == .text, isCompressed: frame.isCompressed, bytesAllowed: bytesAllowed)
        }
        guard frame.length <= message?.bytesAllowed ?? 0 else { throw .tooLarge(limit) }
        message?.bytesAllowed -= frame.length
        if message?.isCompressed == false { try? payload.reserve(min(frame.length, Self.maxReservation)) }
    }

    private func take(_ bytes: UnsafeRawBufferPointer, of frame: Frame) throws(FrameError) {
        guard let mask = frame.mask else { return try take(unmasked: bytes, of: frame) }
        let copy = UnsafeMutableRawBufferPointer.allocate(byteCount: bytes.count, alignment: 1)
        defer { copy.deallocate() }
        copy.copyMemory(from: bytes)
        Frame.apply(mask, to: copy, at: position)
        try take(unmasked: UnsafeRawBufferPointer(copy), of: frame)
    }

    private func take(unmasked bytes: UnsafeRawBufferPointer, of frame: Frame) throws(FrameError) {
        if frame.opcode.isControl {
            control.append(contentsOf: bytes)
        } else if message?.isCompressed == true {
            try inflater?.inflate(bytes, into: store)
        } else {
            try store(bytes)
        }
    }

    private func store(_ bytes: UnsafeRawBufferPointer) throws(FrameError) {
        guard bytes.count <= limit - payload.count else { throw .tooLarge(limit) }
        if message?.isText == true, message?.text.take(bytes) == false {
            throw .invalidPayload("text that is not UTF-8")
        }
        do { try payload.append(bytes, limit: limit) } catch { throw .tooLarge(payload.count) }
    }

    private func finish(_ frame: Frame) throws(FrameError) -> Event? {
        guard frame.opcode.isControl else { return frame.isFinal ? try finishMessage() : nil }
        defer { control = Data() }
        switch frame.opcode {
        case .close: return .close(try CloseStatus(payload: control))
        case .ping: return .ping(control)
        default: return .pong
        }
    }

    private func finishMessage() throws(FrameError) -> Event? {
        if message?.isCompressed == true { try inflater?.endMessage(into: store) }
        guard let whole = message.taken() else { return nil }
        guard whole.text.isWhole else { throw .invalidPayload("text that ends inside a character") }
        return .message(payload.take(), isText: whole.isText)
    }
}
