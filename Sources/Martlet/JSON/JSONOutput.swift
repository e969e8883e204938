import Foundation

/// JSON text as it is written.
struct JSONOutput: ~Copyable {
    private static let maxPieceLength = 4096

    var buffer = ByteBuffer()

    var count: Int { buffer.count }

    @inline(__always)
    mutating func append(_ mark: Unicode.Scalar) { buffer.appendOrFail(UInt8(truncatingIfNeeded: mark.value)) }

    @inline(__always)
    mutating func append(_ range: Range<Int>, of other: borrowing JSONOutput) {
        buffer.appendOrFail(range, of: other.buffer)
    }

    mutating func append(_ text: Data) { text.withUnsafeBytes { buffer.appendOrFail($0) } }

    @inline(__always)
    func reading<Value>(_ read: (JSONText) -> Value) -> Value { buffer.reading { read(JSONText(bytes: $0)) } }

    /// Appends text that needs no escapes.
    @inline(never)
    mutating func appendPlain(_ string: String) { JSONText.reading(string) { $0.append(0..<$0.count, to: &self) } }

    @inline(never)
    mutating func appendQuoted(_ string: String) { JSONText.reading(string) { _ = appendQuoted($0) } }

    /// Returns whether the text is in ASCII and needed no escapes.
    @inline(never)
    mutating func appendQuoted(_ text: JSONText) -> Bool {
        var bits: UInt64 = 0
        var length = 0
        buffer.appendOrFail(upTo: text.count &+ 2 &+ JSONText.wordSize) { room in
            let output = JSONText(room)
            output[0] = UInt8(ascii: "\"")
            length = text.copyUpToSpecial(from: 0, to: output, at: 1, bits: &bits)
            output[length &+ 1] = UInt8(ascii: "\"")
            return length &+ (length == text.count ? 2 : 1)
        }
        guard length < text.count else { return bits.isASCII }
        appendEscaped(text, from: length)
        return false
    }

    /// Appends a key in snake_case. Returns false, and appends nothing, if it is not in plain camel case.
    @inline(never)
    mutating func appendQuoted(snakeCasing key: JSONText) -> Bool {
        var isWritten = false
        buffer.appendOrFail(upTo: 2 &* key.count &+ 2) { room in
            let output = JSONText(room)
            guard let end = SnakeCase.encode(plain: key, into: output, at: 1) else { return 0 }
            (output[0], output[end]) = (UInt8(ascii: "\""), UInt8(ascii: "\""))
            isWritten = true
            return end &+ 1
        }
        return isWritten
    }

    /// Appends the rest of a string, and its closing quote.
    @inline(never)
    private mutating func appendEscaped(_ text: JSONText, from start: Int) {
        var read = start
        while read < text.count {
            // Each piece gets room for the worst case, which for a long text would be far too much.
            let piece = text.part(read..<min(read &+ Self.maxPieceLength, text.count))
            buffer.appendOrFail(upTo: piece.count &* JSONText.unicodeEscapeLength &+ JSONText.wordSize) { room in
                piece.escape(into: JSONText(room))
            }
            read &+= piece.count
        }
        append("\"")
    }

    @inline(never)
    mutating func appendNumber(_ value: Int64) {
        if value < 0 { append("-") }
        var length = 1
        var bound: UInt64 = 10
        // No magnitude has more than 19 digits, so the bound cannot overflow.
        while value.magnitude >= bound {
            bound &*= 10
            length &+= 1
        }
        buffer.appendOrFail(upTo: length) { room in
            var rest: UInt64 = value.magnitude
            for place in room.indices.reversed() {
                room[place] = UInt8(ascii: "0") &+ UInt8(truncatingIfNeeded: rest % 10)
                rest /= 10
            }
            return length
        }
    }

    /// Appends the standard library's text for a finite number. A whole number loses its ".0".
    @inline(__always)
    mutating func appendNumber(real number: some BinaryFloatingPoint & TextOutputStreamable) {
        buffer.appendOrFail(upTo: NumberStream.maxLength) { room in
            var stream = NumberStream(room: room)
            number.write(to: &stream)
            let (text, length) = (JSONText(room), stream.count)
            return text[length - 1] == UInt8(ascii: "0") && text[length - 2] == UInt8(ascii: ".") ? length - 2 : length
        }
    }

    /// Returns false, and appends nothing, if the date has no RFC 3339 form.
    mutating func appendQuoted(_ date: Date) -> Bool {
        var isWritten = true
        buffer.appendOrFail(upTo: Date.maxRFC3339Length + 2) { room in
            guard let length = date.writeRFC3339(to: UnsafeMutableRawBufferPointer(rebasing: room[1...])) else {
                isWritten = false
                return 0
            }
            (room[0], room[length + 1]) = (UInt8(ascii: "\""), UInt8(ascii: "\""))
            return length + 2
        }
        return isWritten
    }

    mutating func take() throws -> Data {
        guard !buffer.hasFailed else { throw Problem(.tooLarge, "The JSON does not fit in memory") }
        return buffer.take()
    }
}

/// Takes a number's text from the standard library. `description` would put it in a string on the heap.
private struct NumberStream: TextOutputStream {
    /// The longest text, such as -2.2250738585072014e-308, has 24 bytes.
    static let maxLength = 32

    let room: UnsafeMutableRawBufferPointer
    var count = 0

    mutating func write(_ string: String) { string.withBytes { _writeASCII($0) } }

    /// The standard library calls this in place of `write`, if a stream has it.
    mutating func _writeASCII(_ bytes: UnsafeBufferPointer<UInt8>) {
        precondition(bytes.count <= room.count - count, "A number is longer than any should be")
        UnsafeMutableRawBufferPointer(rebasing: room[count...]).copyMemory(from: UnsafeRawBufferPointer(bytes))
        count += bytes.count
    }
}
