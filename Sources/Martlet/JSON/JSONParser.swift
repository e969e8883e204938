import Foundation

/// Parses RFC 8259 from UTF-8. `JSONSerialization` misreads doubles, confuses 1 with true, and is several times slower.
///
/// It keeps its own stack, so depth costs no thread stack. It reads through a pointer because `Data`'s subscript is
/// slow; every read is checked against the end first.
struct JSONParser {
    private struct Container {
        let isObject: Bool
        /// Where its own values start in `values`.
        let firstValue: Int
    }

    private let bytes: UnsafeRawBufferPointer
    private var index: Int = 0
    /// The values and keys read so far of every open container, outermost first.
    private var values: [JSON] = []
    private var keys: [String] = []

    static func parse(_ data: Data) throws -> JSON {
        try data.withUnsafeBytes { bytes in
            var parser = JSONParser(bytes: bytes)
            return try parser.document()
        }
    }

    /// The byte at `index`. At the end it is zero, which is valid nowhere, so every loop stops there.
    private var current: UInt8 { index < bytes.count ? bytes[index] : 0 }

    private mutating func document() throws -> JSON {
        var open: [Container] = []
        while true {
            var value: JSON
            skipWhitespace()
            if current == UInt8(ascii: "[") || current == UInt8(ascii: "{") {
                guard open.count < JSON.maxDepth else { throw failure("nesting deeper than \(JSON.maxDepth) levels") }
                let container = Container(isObject: current == UInt8(ascii: "{"), firstValue: values.count)
                index += 1
                guard take(container.isObject ? "}" : "]") else {
                    open.append(container)
                    if container.isObject { try key() }
                    continue
                }
                value = close(container)
            } else {
                value = try scalar()
            }
            // Hand the value to its container. If that ends here, it is in turn a value for the one around it.
            while true {
                guard let container = open.last else {
                    skipWhitespace()
                    guard index == bytes.count else { throw failure("more text after the value") }
                    return value
                }
                values.append(value)
                if take(",") {
                    if container.isObject { try key() }
                    break
                }
                guard take(container.isObject ? "}" : "]") else {
                    throw failure(container.isObject ? "expected ',' or '}'" : "expected ',' or ']'")
                }
                value = close(open.removeLast())
            }
        }
    }

    private mutating func close(_ container: Container) -> JSON {
        let count: Int = values.count - container.firstValue
        defer { values.removeLast(count) }
        guard container.isObject else { return JSON((0..<count).map { values[container.firstValue + $0] }) }
        defer { keys.removeLast(count) }
        let firstKey: Int = keys.count - count
        return JSON(members: (0..<count).map { (keys[firstKey + $0], values[container.firstValue + $0]) })
    }

    private mutating func key() throws {
        skipWhitespace()
        guard current == UInt8(ascii: "\"") else { throw failure("expected a key in double quotes") }
        keys.append(try string())
        guard take(":") else { throw failure("expected ':'") }
    }

    private mutating func scalar() throws -> JSON {
        if current == UInt8(ascii: "\"") { return JSON(try string()) }
        if current.isDigit || current == UInt8(ascii: "-") { return try number() }
        if take(word: "true") { return JSON(true) }
        if take(word: "false") { return JSON(false) }
        if take(word: "null") { return JSON(storage: .null) }
        throw failure("expected a value")
    }

    private mutating func number() throws -> JSON {
        let start: Int = index
        if current == UInt8(ascii: "-") { index += 1 }
        if current == UInt8(ascii: "0") { index += 1 } else { try digits() }
        if current == UInt8(ascii: ".") {
            index += 1
            try digits()
        }
        if current.lowercased == UInt8(ascii: "e") {
            index += 1
            if current == UInt8(ascii: "+") || current == UInt8(ascii: "-") { index += 1 }
            try digits()
        }
        return JSON(storage: .number(String(decoding: slice(from: start), as: UTF8.self)))
    }

    private mutating func digits() throws {
        guard current.isDigit else { throw failure("expected a digit") }
        while current.isDigit { index += 1 }
    }

    private mutating func string() throws -> String {
        index += 1
        // Nil until the first escape, since most strings have none and need no buffer.
        var unescaped: [UInt8]?
        // Every byte so far, ORed together. If this is ASCII then they all were, and need no validation.
        var combinedBits: UInt8 = 0
        while true {
            let start: Int = index
            while case let byte = current, Self.standsForItself(byte) {
                combinedBits |= byte
                index += 1
            }
            let run: UnsafeRawBufferPointer = slice(from: start)
            guard current >= UInt8(ascii: " ") else { throw failure("a control character in a string") }
            let isEnd: Bool = current == UInt8(ascii: "\"")
            index += 1
            if isEnd, unescaped == nil, combinedBits.isASCII { return String(decoding: run, as: UTF8.self) }
            var text: [UInt8] = unescaped.taken() ?? []
            text.append(contentsOf: run)
            if isEnd {
                if let string = String(validUTF8: text) { return string }
                index -= 1
                throw failure("a string that is not valid UTF-8")
            }
            UTF8.encode(try escape()) { text.append($0) }
            unescaped = text
        }
    }

    /// Whether a byte inside a string is neither a control character, the closing quote nor the start of an escape.
    @inline(__always)
    private static func standsForItself(_ byte: UInt8) -> Bool {
        byte >= UInt8(ascii: " ") && byte != UInt8(ascii: "\"") && byte != UInt8(ascii: "\\")
    }

    private mutating func escape() throws -> Unicode.Scalar {
        let letter = Unicode.Scalar(current)
        if index < bytes.count { index += 1 }
        switch letter {
        case "\"", "\\", "/": return letter
        case "b": return "\u{8}"
        case "f": return "\u{C}"
        case "n": return "\n"
        case "r": return "\r"
        case "t": return "\t"
        case "u": return try unicodeEscape()
        default: throw failure("an unknown escape")
        }
    }

    /// Reads what follows `\u`. A scalar above U+FFFF is written as two such escapes, a surrogate pair.
    private mutating func unicodeEscape() throws -> Unicode.Scalar {
        let highSurrogates: Range<UInt32> = 0xD800..<0xDC00
        let lowSurrogates: Range<UInt32> = 0xDC00..<0xE000
        var code: UInt32 = try hexQuad()
        if highSurrogates.contains(code), take(word: "\\u") {
            let low: UInt32 = try hexQuad()
            if lowSurrogates.contains(low) {
                let highBits: UInt32 = (code - highSurrogates.lowerBound) << 10
                code = 0x10000 + highBits + (low - lowSurrogates.lowerBound)
            }
        }
        guard let scalar = Unicode.Scalar(code) else { throw failure("half of a surrogate pair") }
        return scalar
    }

    private mutating func hexQuad() throws -> UInt32 {
        var code: UInt32 = 0
        for _ in 0..<4 {
            guard let digit = current.hexValue else { throw failure("expected four hex digits") }
            code = code << 4 | UInt32(digit)
            index += 1
        }
        return code
    }

    private mutating func skipWhitespace() {
        while current.isWhitespace { index += 1 }
    }

    @inline(__always)
    private mutating func take(_ mark: Unicode.Scalar) -> Bool {
        skipWhitespace()
        guard current == UInt8(ascii: mark) else { return false }
        index += 1
        return true
    }

    private mutating func take(word: StaticString) -> Bool {
        guard word.withUTF8Buffer({ bytes[index...].starts(with: $0) }) else { return false }
        index += word.utf8CodeUnitCount
        return true
    }

    private func slice(from start: Int) -> UnsafeRawBufferPointer { .init(rebasing: bytes[start..<index]) }

    private func failure(_ cause: String) -> Problem {
        let before: Slice<UnsafeRawBufferPointer> = bytes[..<index]
        let line: Int = before.count { $0 == UInt8(ascii: "\n") } + 1
        let lineSoFar = before.reversed().prefix { $0 != UInt8(ascii: "\n") }
        let column: Int = lineSoFar.count { !UTF8.isContinuation($0) } + 1
        let cause: String = index < bytes.count ? cause : "the text ends too soon"
        return Problem(.undecodable, "Invalid JSON at line \(line), column \(column): \(cause)")
    }
}
