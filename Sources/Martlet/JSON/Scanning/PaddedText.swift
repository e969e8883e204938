import Foundation

/// A copy of a text with zeros after its end, so that a word can be read at any offset in it. A zero byte is valid
/// nowhere in JSON, so every loop stops there.
struct PaddedText {
    /// How far past the end a read may start. The grammar looks no more than a byte or two ahead.
    private static var slack: Int { JSONText.wordSize }
    private static var padding: Int { slack + JSONText.wordSize }

    private let start: UnsafeMutableRawPointer
    let count: Int

    /// Its owner must `free` it.
    init(copying text: JSONText) {
        self.init(copying: text, to: .allocate(byteCount: text.count + Self.padding, alignment: 1))
    }

    private init(copying text: JSONText, to memory: UnsafeMutableRawPointer) {
        start = memory
        count = text.count
        UnsafeMutableRawBufferPointer(start: start, count: count).copyMemory(from: text.bytes)
        (start + count).initializeMemory(as: UInt8.self, repeating: 0, count: Self.padding)
    }

    func free() { start.deallocate() }

    @inline(__always)
    static func reading<Value>(_ string: String, _ read: (PaddedText) -> Value?) -> Value? {
        withUnsafeTemporaryAllocation(byteCount: string.utf8.count + padding, alignment: 1) { memory in
            memory.baseAddress.flatMap { start in read(JSONText.reading(string) { PaddedText(copying: $0, to: start) })
            }
        }
    }

    @inline(__always)
    var view: JSONText { JSONText(start: start, count: count) }

    @inline(__always)
    subscript(offset: Int) -> UInt8 { address(of: offset).load(as: UInt8.self) }

    /// Eight bytes as a little-endian word.
    @inline(__always)
    func word(at offset: Int) -> UInt64 { UInt64(littleEndian: address(of: offset).loadUnaligned(as: UInt64.self)) }

    /// Whether the bytes at `offset` are those of `other`, whose first word the caller has at hand.
    @inline(__always)
    func matches(_ other: JSONText, firstWord: UInt64, at offset: Int) -> Bool {
        guard word(at: offset).keepingBytes(other.count) == firstWord else { return false }
        var place = JSONText.wordSize
        while place < other.count {
            let start = min(place, other.count &- JSONText.wordSize)
            guard word(at: offset &+ start) == other.word(at: start) else { return false }
            place &+= JSONText.wordSize
        }
        return true
    }

    @inline(__always)
    private func address(of offset: Int) -> UnsafeRawPointer {
        precondition(UInt(bitPattern: offset) <= UInt(bitPattern: count &+ Self.slack), "A read lies outside its text")
        return UnsafeRawPointer(start + offset)
    }
}
