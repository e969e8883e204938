import Foundation

/// Checks a document against RFC 8259 in one pass, and makes its tape. It keeps its own stack, so depth costs no thread's.
struct JSONScanner {
    private typealias Token = JSONTape.Token

    /// A first guess at how dense a document is.
    private static let bytesPerToken: Int = 8

    private let text: JSONText
    /// Foundation's decoder takes a comma before a closing bracket, so models do.
    private let allowsTrailingCommas: Bool
    private var index: Int = 0
    private var tokens: [Token] = []
    /// The token of the innermost open container. Until that closes, its length holds one more than its parent's index.
    private var open: Int = -1
    private var depth: Int = 0
    private var greatestDepth: Int = 0

    static func scan(_ data: Data, allowingTrailingCommas: Bool = false) throws -> JSONTape {
        guard data.count < Int32.max else { throw Problem(.tooLarge, "The JSON is larger than 2 GiB") }
        var scanner = JSONScanner(text: JSONText(data), allowsTrailingCommas: allowingTrailingCommas)
        scanner.tokens.reserveCapacity(data.count / bytesPerToken + 1)
        try scanner.document()
        return JSONTape(text: scanner.text, tokens: scanner.tokens, depth: scanner.greatestDepth)
    }

    private var current: UInt8 { text[index] }

    private mutating func document() throws {
        while true {
            skipWhitespace()
            if current == UInt8(ascii: "[") || current == UInt8(ascii: "{") {
                try openContainer()
                guard takeCloser() else {
                    try beginChild()
                    continue
                }
            } else {
                try scalar()
            }
            guard try findNextChild() else { break }
        }
        skipWhitespace()
        guard index == text.count else { throw failure("more text after the value") }
    }

    /// Closes the containers that end after a value. Returns false once the outermost has.
    @inline(__always)
    private mutating func findNextChild() throws -> Bool {
        while open >= 0 {
            if take(",") {
                if allowsTrailingCommas, takeCloser() { continue }
                try beginChild()
                return true
            }
            guard takeCloser() else {
                throw failure(tokens[open].kind.isObject ? "expected ',' or '}'" : "expected ',' or ']'")
            }
        }
        return false
    }

    @inline(__always)
    private mutating func openContainer() throws {
        guard depth < JSON.maxDepth else { throw failure("nesting deeper than \(JSON.maxDepth) levels") }
        depth += 1
        greatestDepth = max(greatestDepth, depth)
        let kind: JSONTape.Kind = current == UInt8(ascii: "{") ? .object : .array
        tokens.append(Token(offset: 0, length: UInt32(truncatingIfNeeded: open + 1), kind: kind))
        open = tokens.count - 1
        index += 1
    }

    @inline(__always)
    private mutating func takeCloser() -> Bool {
        guard take(tokens[open].kind.isObject ? "}" : "]") else { return false }
        let parent: Int = Int(tokens[open].length) - 1
        tokens[open].length = UInt32(truncatingIfNeeded: tokens.count - open - 1)
        open = parent
        depth -= 1
        return true
    }

    /// Counts a child, and reads its key if it has one.
    @inline(__always)
    private mutating func beginChild() throws {
        tokens[open].offset += 1
        guard tokens[open].kind.isObject else { return }
        skipWhitespace()
        guard current == UInt8(ascii: "\"") else { throw failure("expected a key in double quotes") }
        if try string() != .ascii { tokens[open].kind = .oddObject }
        guard take(":") else { throw failure("expected ':'") }
    }

    @inline(__always)
    private mutating func scalar() throws {
        if current == UInt8(ascii: "\"") {
            _ = try string()
        } else if current.isDigit || current == UInt8(ascii: "-") {
            try number()
        } else if !take(word: "true", as: .true), !take(word: "false", as: .false), !take(word: "null", as: .null) {
            throw failure("expected a value")
        }
    }

    private mutating func number() throws {
        let start: Int = index
        var kind: JSONTape.Kind = .integer
        if current == UInt8(ascii: "-") { index += 1 }
        if current == UInt8(ascii: "0") { index += 1 } else { try digits() }
        if current == UInt8(ascii: ".") {
            kind = .real
            index += 1
            try digits()
        }
        if current.lowercased == UInt8(ascii: "e") {
            kind = .real
            index += 1
            if current == UInt8(ascii: "+") || current == UInt8(ascii: "-") { index += 1 }
            try digits()
        }
        add(kind, start..<index)
    }

    @inline(__always)
    private mutating func digits() throws {
        guard current.isDigit else { throw failure("expected a digit") }
        var end: Int = index + 1
        while text[end].isDigit { end &+= 1 }
        index = end
    }

    @inline(__always)
    private mutating func string() throws -> JSONTape.Kind {
        let start: Int = index + 1
        skipPlainBytes(from: start)
        let kind: JSONTape.Kind = current == UInt8(ascii: "\"") ? .ascii : try restOfString()
        add(kind, start..<index)
        index += 1
        return kind
    }

    @inline(__always)
    private mutating func skipPlainBytes(from start: Int) {
        var end: Int = start
        while true {
            let plain: Int = text.word(at: end).plainStringBytes
            end &+= plain
            if plain < UInt64.bitWidth / 8 { break }
        }
        index = end
    }

    /// Goes on to the closing quote from an escape or a character beyond ASCII.
    private mutating func restOfString() throws -> JSONTape.Kind {
        var kind: JSONTape.Kind = .unicode
        while current != UInt8(ascii: "\"") {
            if current == UInt8(ascii: "\\") {
                kind = .escaped
                try skipEscape()
            } else if current.isASCII {
                throw failure("a control character in a string")
            }
            while !current.isASCII {
                guard let length = text.lengthOfSequence(at: index) else {
                    throw failure("a string that is not valid UTF-8")
                }
                index &+= length
            }
            skipPlainBytes(from: index)
        }
        return kind
    }

    private mutating func skipEscape() throws {
        switch Unicode.Scalar(text[index + 1]) {
        case "\"", "\\", "/", "b", "f", "n", "r", "t": index += 2
        case "u" where text.codeUnit(at: index) != nil: index += JSONText.unicodeEscapeLength
        case "u":
            index += 2
            while current.hexValue != nil { index += 1 }
            throw failure("expected four hex digits")
        default:
            index += 1
            throw failure("an unknown escape")
        }
    }

    @inline(__always)
    private mutating func add(_ kind: JSONTape.Kind, _ range: Range<Int>) {
        let offset = UInt32(truncatingIfNeeded: range.lowerBound)
        tokens.append(Token(offset: offset, length: UInt32(truncatingIfNeeded: range.count), kind: kind))
    }

    @inline(__always)
    private mutating func skipWhitespace() {
        while current <= UInt8(ascii: " "), current.isWhitespace { index &+= 1 }
    }

    @inline(__always)
    private mutating func take(_ mark: Unicode.Scalar) -> Bool {
        skipWhitespace()
        guard current == UInt8(ascii: mark) else { return false }
        index &+= 1
        return true
    }

    private mutating func take(word: StaticString, as kind: JSONTape.Kind) -> Bool {
        guard has(word) else { return false }
        add(kind, index..<index + word.utf8CodeUnitCount)
        index += word.utf8CodeUnitCount
        return true
    }

    private func has(_ word: StaticString) -> Bool {
        word.withUTF8Buffer { letters in letters.indices.allSatisfy { text[index + $0] == letters[$0] } }
    }

    @inline(never)
    private func failure(_ expectation: String) -> Problem {
        let before: [UInt8] = text.array(in: 0..<min(index, text.count))
        let line: Int = before.count { $0 == UInt8(ascii: "\n") } + 1
        let lineSoFar: [UInt8] = before.reversed().prefix { $0 != UInt8(ascii: "\n") }
        let column: Int = lineSoFar.count { !UTF8.isContinuation($0) } + 1
        var cause: String = index < text.count ? expectation : "the text ends too soon"
        if has("NaN") || has("Infinity") {
            cause =
                "NaN and Infinity are not JSON; JSONCoding(decoder: { $0.allowsJSON5 = true }) reads them into a model"
        }
        return Problem(.undecodable, "Invalid JSON at line \(line), column \(column): \(cause)")
    }
}
