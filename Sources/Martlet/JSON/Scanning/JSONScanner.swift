import Foundation

/// Checks a document against RFC 8259 in one pass, and makes its tape. It keeps its own stack, so depth costs no
/// thread's.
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
    /// What that token would say, kept here because it changes with each child.
    private var isInObject: Bool = false
    private var childCount: UInt32 = 0
    private var depth: Int = 0
    private var greatestDepth: Int = 0

    static func scan(_ data: Data, allowingTrailingCommas: Bool = false) throws -> JSONTape {
        guard data.count < Int32.max else { throw Problem(.tooLarge, "The JSON is larger than 2 GiB") }
        var scanner = JSONScanner(text: .copy(of: data), allowsTrailingCommas: allowingTrailingCommas)
        scanner.tokens.reserveCapacity(data.count / bytesPerToken + 1)
        do { try scanner.document() } catch {
            scanner.text.free()
            throw error
        }
        return JSONTape(owning: scanner.text, tokens: scanner.tokens, depth: scanner.greatestDepth)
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
                throw failure(isInObject ? "expected ',' or '}'" : "expected ',' or ']'")
            }
        }
        return false
    }

    @inline(__always)
    private mutating func openContainer() throws {
        guard depth < JSON.maxDepth else { throw failure("nesting deeper than \(JSON.maxDepth) levels") }
        depth += 1
        greatestDepth = max(greatestDepth, depth)
        if open >= 0 { tokens[open].offset = childCount }
        if isInObject { tokens[tokens.count - 1].isBeforeContainer = true }
        childCount = 0
        isInObject = current == UInt8(ascii: "{")
        let kind: JSONTape.Kind = isInObject ? .object : .array
        tokens.append(Token(offset: 0, length: UInt32(truncatingIfNeeded: open + 1), kind: kind))
        open = tokens.count - 1
        index &+= 1
    }

    @inline(__always)
    private mutating func takeCloser() -> Bool {
        guard take(isInObject ? "}" : "]") else { return false }
        let parent: Int = Int(tokens[open].length) - 1
        tokens[open].length = UInt32(truncatingIfNeeded: tokens.count - open - 1)
        tokens[open].offset = childCount
        open = parent
        depth -= 1
        guard open >= 0 else { return true }
        isInObject = tokens[open].kind.isObject
        childCount = tokens[open].offset
        return true
    }

    /// Counts a child, and reads its key if it has one.
    @inline(__always)
    private mutating func beginChild() throws {
        childCount &+= 1
        guard isInObject else { return }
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
        if current == UInt8(ascii: "-") { index &+= 1 }
        if current == UInt8(ascii: "0") { index &+= 1 } else { try digits() }
        if current == UInt8(ascii: ".") {
            kind = .real
            index &+= 1
            try digits()
        }
        if current.lowercased == UInt8(ascii: "e") {
            kind = .real
            index &+= 1
            if current == UInt8(ascii: "+") || current == UInt8(ascii: "-") { index &+= 1 }
            try digits()
        }
        add(kind, from: start)
    }

    @inline(__always)
    private mutating func digits() throws {
        guard current.isDigit else { throw failure("expected a digit") }
        var end: Int = index &+ 1
        while text[end].isDigit { end &+= 1 }
        index = end
    }

    @inline(__always)
    private mutating func string() throws -> JSONTape.Kind {
        let start: Int = index &+ 1
        var isASCII: Bool = true
        index = text.nextSpecial(from: start, isASCII: &isASCII)
        let isPlain: Bool = isASCII && current == UInt8(ascii: "\"")
        let kind: JSONTape.Kind = isPlain ? .ascii : try restOfString(from: start, isASCII: isASCII)
        add(kind, from: start)
        index &+= 1
        return kind
    }

    /// Goes on to the closing quote of a string that has escapes, or characters beyond ASCII.
    private mutating func restOfString(from start: Int, isASCII: Bool) throws -> JSONTape.Kind {
        var kind: JSONTape.Kind = .unicode
        var isASCII: Bool = isASCII
        while current != UInt8(ascii: "\"") {
            guard current == UInt8(ascii: "\\") else { throw failure("a control character in a string") }
            kind = .escaped
            try skipEscape()
            index = text.nextSpecial(from: index, isASCII: &isASCII)
        }
        guard isASCII || text.isUTF8(in: start..<index) else { throw failure("a string that is not valid UTF-8") }
        return kind
    }

    private mutating func skipEscape() throws {
        switch Unicode.Scalar(text[index + 1]) {
        case "\"", "\\", "/", "b", "f", "n", "r", "t": index += 2
        case "u" where text.codeUnit(at: index) != nil: index += JSONText.unicodeEscapeLength
        case "u":
            index += 2
            while current.hexValue != nil { index &+= 1 }
            throw failure("expected four hex digits")
        default:
            index &+= 1
            throw failure("an unknown escape")
        }
    }

    @inline(__always)
    private mutating func add(_ kind: JSONTape.Kind, from start: Int) {
        let length = UInt32(truncatingIfNeeded: index &- start)
        tokens.append(Token(offset: UInt32(truncatingIfNeeded: start), length: length, kind: kind))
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

    @inline(__always)
    private mutating func take(word: String, as kind: JSONTape.Kind) -> Bool {
        guard has(word) else { return false }
        index += word.utf8.count
        add(kind, from: index - word.utf8.count)
        return true
    }

    @inline(__always)
    private func has(_ word: String) -> Bool {
        JSONText.reading(word) { text.holds($0, at: index) }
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
