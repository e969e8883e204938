import Foundation

/// The head of a frame (RFC 6455 §5.2).
struct Frame {
    enum Opcode: UInt8 {
        case continuation = 0
        case text = 1
        case binary = 2
        case close = 8
        case ping = 9
        case pong = 10

        var isControl: Bool { rawValue >= Opcode.close.rawValue }
    }

    static let maxControlPayload = 125
    static let minHeadSize = 2

    private static let finalBit: UInt8 = 0x80
    private static let compressedBit: UInt8 = 0x40
    private static let unusedBits: UInt8 = 0x30
    private static let opcodeBits: UInt8 = 0x0F
    private static let maskBit: UInt8 = 0x80
    /// In place of a length, these say that one of 16 or 64 bits follows.
    private static let mediumLength: UInt8 = 126
    private static let longLength: UInt8 = 127
    private static let maskSize = 4

    let opcode: Opcode
    let isFinal: Bool
    let isCompressed: Bool
    let length: Int
    let mask: UInt32?

    /// How many bytes a head has, given its second.
    static func headSize(second: UInt8) -> Int {
        minHeadSize + extraLengthSize(second: second) + (second & maskBit == 0 ? 0 : maskSize)
    }

    /// Reads a whole head. A length that takes more bytes than it needs does no harm, and is accepted.
    init(head: [UInt8]) throws(FrameError) {
        guard head[0] & Self.unusedBits == 0 else { throw .protocolViolation("a frame with a reserved bit set") }
        guard let opcode = Opcode(rawValue: head[0] & Self.opcodeBits) else {
            throw .protocolViolation("a frame with the reserved opcode \(head[0] & Self.opcodeBits)")
        }
        self.opcode = opcode
        isFinal = head[0] & Self.finalBit != 0
        isCompressed = head[0] & Self.compressedBit != 0

        let lengthEnd = Self.minHeadSize + Self.extraLengthSize(second: head[1])
        var length = UInt64(head[1] & ~Self.maskBit)
        if lengthEnd > Self.minHeadSize { length = Self.number(in: head[Self.minHeadSize..<lengthEnd]) }
        guard length <= Int64.max else { throw .protocolViolation("a frame with a negative length") }
        self.length = Int(clamping: length)
        mask = head[1] & Self.maskBit == 0 ? nil : UInt32(Self.number(in: head[lengthEnd...]))

        guard opcode.isControl else { return }
        guard isFinal else { throw .protocolViolation("a control frame in fragments") }
        guard !isCompressed else { throw .protocolViolation("a compressed control frame") }
        guard length <= Self.maxControlPayload else { throw .protocolViolation("a control frame of over 125 bytes") }
    }

    /// A whole frame. A mask comes from the system's secure generator, as §10.3 asks.
    static func bytes(_ opcode: Opcode, _ payload: Data, isCompressed: Bool = false, isMasked: Bool) -> [UInt8] {
        var bytes: [UInt8] = []
        bytes.reserveCapacity(headSize(second: .max) + payload.count)
        bytes.append(finalBit | (isCompressed ? compressedBit : 0) | opcode.rawValue)
        if payload.count < mediumLength {
            bytes.append(UInt8(payload.count))
        } else if let length = UInt16(exactly: payload.count) {
            bytes += [mediumLength] + length.bigEndianBytes
        } else {
            bytes += [longLength] + UInt64(payload.count).bigEndianBytes
        }
        let mask: UInt32? = isMasked ? .random(in: .min ... .max) : nil
        if let mask {
            bytes[1] |= maskBit
            bytes += mask.bigEndianBytes
        }
        let start = bytes.count
        payload.withUnsafeBytes { bytes += $0 }
        if let mask { bytes.withUnsafeMutableBytes { apply(mask, to: .init(rebasing: $0[start...]), at: 0) } }
        return bytes
    }

    /// Masks or unmasks bytes that stand at `position` in their payload (§5.3).
    static func apply(_ mask: UInt32, to bytes: UnsafeMutableRawBufferPointer, at position: Int) {
        let turn = position % maskSize * UInt8.bitWidth
        let turned = UInt64(mask << turn | mask >> (UInt32.bitWidth - turn))
        let pattern = (turned << UInt32.bitWidth | turned).bigEndian
        let wordSize = MemoryLayout<UInt64>.size
        var offset = 0
        while bytes.count - offset >= wordSize {
            let word = bytes.loadUnaligned(fromByteOffset: offset, as: UInt64.self)
            bytes.storeBytes(of: word ^ pattern, toByteOffset: offset, as: UInt64.self)
            offset += wordSize
        }
        withUnsafeBytes(of: pattern) { key in for index in offset..<bytes.count { bytes[index] ^= key[index - offset] }
        }
    }

    private static func extraLengthSize(second: UInt8) -> Int {
        switch second & ~maskBit {
        case mediumLength: MemoryLayout<UInt16>.size
        case longLength: MemoryLayout<UInt64>.size
        default: 0
        }
    }

    private static func number(in bytes: ArraySlice<UInt8>) -> UInt64 { bytes.reduce(0) { $0 << 8 | UInt64($1) } }
}
