import Foundation

/// JSON text as it is written.
struct JSONOutput: ~Copyable {
    var buffer = ByteBuffer()

    var count: Int { buffer.count }

    @inline(__always)
    mutating func append(_ mark: Unicode.Scalar) { buffer.appendOrFail(UInt8(truncatingIfNeeded: mark.value)) }

    /// Appends text that needs no escapes.
    mutating func appendPlain(_ string: String) { JSONText.reading(string) { $0.append(0..<$0.count, to: &self) } }

    mutating func appendQuoted(_ string: String) { JSONText.reading(string) { _ = appendQuoted($0) } }

    /// Returns whether the text is in ASCII and needed no escapes.
    mutating func appendQuoted(_ text: JSONText) -> Bool {
        var isPlain = true
        var start = 0
        append("\"")
        while true {
            let end: Int = text.nextSpecial(from: start, isASCII: &isPlain)
            text.append(start..<end, to: &self)
            guard end < text.count else { break }
            appendEscape(text[end])
            isPlain = false
            start = end + 1
        }
        append("\"")
        return isPlain
    }

    mutating func appendNumber(_ value: Int64) {
        if value < 0 { append("-") }
        appendDigits(value.magnitude)
    }

    /// A whole number loses its ".0".
    mutating func appendNumber(real description: String) {
        JSONText.reading(description) { text in
            let isWhole = text[text.count - 1] == UInt8(ascii: "0") && text[text.count - 2] == UInt8(ascii: ".")
            text.append(0..<text.count - (isWhole ? 2 : 0), to: &self)
        }
    }

    mutating func take() throws -> Data {
        guard !buffer.hasFailed else { throw Problem(.tooLarge, "The JSON does not fit in memory") }
        return buffer.take()
    }

    private mutating func appendDigits(_ value: UInt64) {
        if value >= 10 { appendDigits(value / 10) }
        buffer.appendOrFail(UInt8(ascii: "0") &+ UInt8(truncatingIfNeeded: value % 10))
    }

    private mutating func appendEscape(_ byte: UInt8) {
        append("\\")
        switch Unicode.Scalar(byte) {
        case "\"", "\\": buffer.appendOrFail(byte)
        case "\n": append("n")
        case "\r": append("r")
        case "\t": append("t")
        default:
            appendPlain("u00")
            buffer.appendOrFail((byte >> 4).hexDigit)
            buffer.appendOrFail(byte.hexDigit)
        }
    }
}
