import Foundation

/// A view of UTF-8. Every access is checked against the end.
///
/// Reading `Data` or an array byte by byte would cost more than all the rest of a decode. A view does not own its
/// bytes: a `PaddedText` does, a buffer, or a caller of `reading`.
struct JSONText {
    static var wordSize: Int { MemoryLayout<UInt64>.size }

    /// Not a buffer pointer, which would recompute its count for each byte. For empty text, this is a placeholder that
    /// is never read.
    private let start: UnsafeRawPointer
    let count: Int

    var bytes: UnsafeRawBufferPointer { UnsafeRawBufferPointer(start: start, count: count) }

    @inline(__always)
    init(start: UnsafeRawPointer, count: Int) {
        self.start = start
        self.count = count
    }

    @inline(__always)
    init(_ room: UnsafeMutableRawBufferPointer) { self.init(bytes: UnsafeRawBufferPointer(room)) }

    @inline(__always)
    init(bytes: UnsafeRawBufferPointer) {
        start = bytes.baseAddress ?? UnsafeRawPointer(("" as StaticString).utf8Start)
        count = bytes.count
    }

    @inline(__always)
    static func reading<Value>(_ string: String, _ read: (JSONText) -> Value) -> Value {
        // `withBytes` would retain a copy. Only a string from Objective-C has no UTF-8 to lend.
        string.utf8.withContiguousStorageIfAvailable { read(JSONText(bytes: UnsafeRawBufferPointer($0))) }
            ?? bytes(of: string).withUnsafeBytes { read(JSONText(bytes: $0)) }
    }

    @inline(never)
    private static func bytes(of string: String) -> [UInt8] { Array(string.utf8) }

    /// Reads zero outside the text, and writes nothing there.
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
        _fastPath(offset >= 0 && offset <= count &- Self.wordSize) ? load(at: offset) : partialWord(at: offset)
    }

    @inline(__always)
    private func load(at offset: Int) -> UInt64 {
        UInt64(littleEndian: start.loadUnaligned(fromByteOffset: offset, as: UInt64.self))
    }

    @inline(__always)
    func part(_ range: Range<Int>) -> JSONText { JSONText(bytes: slice(range)) }

    /// Copies the bytes before the next quote, backslash or control character, and returns how many they are.
    ///
    /// It writes whole words, so `output` needs room for a word more than the rest of the text. `bits` gains the bits
    /// of the bytes that it passes.
    @inline(__always)
    func copyUpToSpecial(from first: Int, to output: JSONText, at place: Int, bits: inout UInt64) -> Int {
        precondition(first >= 0 && place >= 0 && output.count &- place >= count &- first &+ Self.wordSize)
        let target = UnsafeMutableRawPointer(mutating: output.start) + place
        var offset = first
        var word: UInt64
        while true {
            guard offset <= count &- Self.wordSize else {
                // Its zeros count as special.
                word = partialWord(at: offset)
                break
            }
            word = load(at: offset)
            guard word.specials == 0 else { break }
            target.storeBytes(of: word.littleEndian, toByteOffset: offset &- first, as: UInt64.self)
            bits |= word
            offset &+= Self.wordSize
        }
        target.storeBytes(of: word.littleEndian, toByteOffset: offset &- first, as: UInt64.self)
        bits |= word.before(firstOf: word.specials)
        return offset &- first &+ word.specials.firstMarkedByte
    }

    /// The bytes must be valid UTF-8, as those of a scanned token are. They are not checked again.
    @inline(__always)
    func string(in range: Range<Int>, isASCII: Bool) -> String {
        let bytes: UnsafeBufferPointer<UInt8> = slice(range).assumingMemoryBound(to: UInt8.self)
        guard #available(macOS 26, iOS 26, tvOS 26, watchOS 26, visionOS 26, *) else { return String(utf8: bytes) }
        return String(copying: UTF8Span(unchecked: bytes.span, isKnownASCII: isASCII))
    }

    func date(in range: Range<Int>) -> Date? { Date(rfc3339: slice(range), zone: nil) }

    func array(in range: Range<Int>) -> [UInt8] { Array(slice(range)) }

    @inline(__always)
    func append(_ range: Range<Int>, to output: inout JSONOutput) { output.buffer.appendOrFail(slice(range)) }

    @inline(never)
    func precedes(_ other: JSONText) -> Bool {
        let order = memcmp(start, other.start, min(count, other.count))
        return order == 0 ? count < other.count : order < 0
    }

    /// The text of a string whose escapes are known to be well formed.
    @inline(never)
    func unescapedString(in range: Range<Int>) -> String {
        // No escape is shorter than what it stands for.
        withUnsafeTemporaryAllocation(byteCount: range.count + Self.wordSize, alignment: 1) { buffer in
            let (source, output) = (part(range), JSONText(buffer))
            var (read, written) = (0, 0)
            var bits: UInt64 = 0
            while true {
                let length: Int = source.copyUpToSpecial(from: read, to: output, at: written, bits: &bits)
                written &+= length
                read &+= length
                guard read < source.count else { return output.string(in: 0..<written, isASCII: bits.isASCII) }
                let escape = source.escape(at: read)
                if !escape.scalar.isASCII { bits = .topBits }
                written = output.write(escape.scalar, at: written)
                read &+= escape.length
            }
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

    /// Reads a word that reaches past the end.
    @inline(__always)
    private func partialWord(at offset: Int) -> UInt64 {
        guard contains(offset) else { return 0 }
        let last = count &- Self.wordSize
        let shift: Int = 8 &* (offset &- max(last, 0))
        return (last >= 0 ? load(at: last) : shortWord) &>> UInt64(truncatingIfNeeded: shift)
    }

    /// All of a text that is shorter than a word. Reads that overlap cover each length with no loop.
    @inline(__always)
    private var shortWord: UInt64 {
        func bits<Part: FixedWidthInteger & BitwiseCopyable>(_ type: Part.Type, at offset: Int) -> UInt64 {
            let part = Part(littleEndian: start.loadUnaligned(fromByteOffset: offset, as: type))
            return UInt64(truncatingIfNeeded: part) &<< UInt64(truncatingIfNeeded: 8 &* offset)
        }
        if count >= 4 { return bits(UInt32.self, at: 0) | bits(UInt32.self, at: count &- 4) }
        if count >= 2 { return bits(UInt16.self, at: 0) | bits(UInt16.self, at: count &- 2) }
        return count == 1 ? bits(UInt8.self, at: 0) : 0
    }
}
