import Foundation

/// A view of UTF-8. All the pointers of the JSON layer are in this file, and every access is checked against the end.
///
/// Reading `Data` or an array byte by byte would cost more than all the rest of a decode. A view does not own its
/// bytes: a `JSONTape` does, or a caller of `reading`.
struct JSONText {
    static var wordSize: Int { MemoryLayout<UInt64>.size }

    /// Not a buffer pointer, which would recompute its count for each byte. For empty text, this is a placeholder that
    /// is never read.
    private let start: UnsafeRawPointer
    let count: Int

    private var bytes: UnsafeRawBufferPointer { UnsafeRawBufferPointer(start: start, count: count) }

    @inline(__always)
    private init(bytes: UnsafeRawBufferPointer) {
        start = bytes.baseAddress ?? UnsafeRawPointer(("" as StaticString).utf8Start)
        count = bytes.count
    }

    @inline(__always)
    static func reading<Value>(_ string: String, _ read: (JSONText) -> Value) -> Value {
        string.withBytes { read(JSONText(bytes: UnsafeRawBufferPointer($0))) }
    }

    /// A copy, which its owner may change and must `free`.
    static func copy(of source: some ContiguousBytes) -> JSONText {
        source.withUnsafeBytes { bytes in
            let copy = UnsafeMutableRawBufferPointer.allocate(byteCount: bytes.count, alignment: 1)
            copy.copyMemory(from: bytes)
            return JSONText(bytes: UnsafeRawBufferPointer(copy))
        }
    }

    func copy() -> JSONText { Self.copy(of: bytes) }

    func free() { bytes.deallocate() }

    /// Reads zero outside the text. A zero byte is valid nowhere in JSON, so every loop stops at the end.
    @inline(__always)
    subscript(offset: Int) -> UInt8 {
        get { contains(offset) ? start.load(fromByteOffset: offset, as: UInt8.self) : 0 }
        nonmutating set {
            guard contains(offset) else { return }
            UnsafeMutableRawPointer(mutating: start).storeBytes(of: newValue, toByteOffset: offset, as: UInt8.self)
        }
    }

    /// Eight bytes as a little-endian word.
    @inline(__always)
    func word(at offset: Int) -> UInt64 {
        offset >= 0 && offset <= count &- Self.wordSize ? load(at: offset) : partialWord(at: offset)
    }

    @inline(__always)
    private func load(at offset: Int) -> UInt64 {
        UInt64(littleEndian: start.loadUnaligned(fromByteOffset: offset, as: UInt64.self))
    }

    func string(in range: Range<Int>) -> String { String(decoding: slice(range), as: UTF8.self) }

    func date(in range: Range<Int>) -> Date? { Date(rfc3339: slice(range), zone: nil) }

    func array(in range: Range<Int>) -> [UInt8] { Array(slice(range)) }

    @inline(__always)
    func append(_ range: Range<Int>, to output: inout JSONOutput) { output.buffer.appendOrFail(slice(range)) }

    /// Whether the bytes at `offset` are those of `other`.
    @inline(__always)
    func matches(_ other: JSONText, at offset: Int) -> Bool {
        guard offset >= 0, other.count <= count &- offset else { return false }
        if other.count == 0 { return true }
        return self[offset] == other[0] && memcmp(start + offset, other.start, other.count) == 0
    }

    @inline(__always)
    func contains(_ byte: UInt8, in range: Range<Int>) -> Bool {
        let part: UnsafeRawBufferPointer = slice(range)
        return memchr(part.baseAddress ?? start, Int32(byte), part.count) != nil
    }

    /// The text of a string whose escapes are known to be well formed.
    func unescapedString(in range: Range<Int>) -> String {
        // No escape is shorter than what it stands for.
        String(unsafeUninitializedCapacity: range.count) { buffer in
            let output = JSONText(bytes: UnsafeRawBufferPointer(buffer))
            var written = 0
            var read = range.lowerBound
            while read < range.upperBound {
                let end = min(nextSpecial(from: read), range.upperBound)
                UnsafeMutableRawBufferPointer(mutating: output.slice(written..<written + end - read))
                    .copyMemory(from: slice(read..<end))
                written += end - read
                guard end < range.upperBound else { break }
                let (scalar, length) = escape(at: end)
                written = output.write(scalar, at: written)
                read = end + length
            }
            return min(written, buffer.count)
        }
    }

    /// Returns the offset after the scalar's bytes.
    @inline(__always)
    private func write(_ scalar: Unicode.Scalar, at offset: Int) -> Int {
        var end = offset
        UTF8.encode(scalar) { byte in
            self[end] = byte
            end += 1
        }
        return end
    }

    @inline(__always)
    private func contains(_ offset: Int) -> Bool { UInt(bitPattern: offset) < UInt(bitPattern: count) }

    @inline(__always)
    private func slice(_ range: Range<Int>) -> UnsafeRawBufferPointer {
        precondition(range.lowerBound >= 0 && range.upperBound <= count, "A token lies outside its text")
        return UnsafeRawBufferPointer(start: start + range.lowerBound, count: range.upperBound &- range.lowerBound)
    }

    /// Reads a word that reaches past the end. Inlining this would take registers from every loop over words.
    @inline(never)
    private func partialWord(at offset: Int) -> UInt64 {
        guard contains(offset) else { return 0 }
        let last = count &- Self.wordSize
        if last >= 0 { return load(at: last) &>> UInt64(truncatingIfNeeded: 8 &* (offset &- last)) }
        let half = Self.wordSize / 2
        if count &- offset >= half {
            // Two halves that overlap cover any length from four to seven.
            let low = UInt32(littleEndian: start.loadUnaligned(fromByteOffset: offset, as: UInt32.self))
            let high = UInt32(littleEndian: start.loadUnaligned(fromByteOffset: count &- half, as: UInt32.self))
            return UInt64(low) | UInt64(high) &<< UInt64(truncatingIfNeeded: 8 &* (count &- half &- offset))
        }
        var word: UInt64 = 0
        var index = count
        while index > offset {
            index &-= 1
            word = word << 8 | UInt64(self[index])
        }
        return word
    }
}
