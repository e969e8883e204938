import Foundation

/// Checks a document against RFC 8259 in one pass, and makes its tape. It does not recurse, so deep nesting cannot
/// overflow the stack.
struct JSONScanner: ~Copyable {
    private typealias Token = JSONTape.Token

    /// A first guess at how dense a document is.
    private static let bytesPerToken = 8

    private let text: PaddedText
    /// Set when decoding a model, because Foundation's decoder accepts a comma before a closing bracket.
    private let allowsTrailingCommas: Bool
    private var index = 0
    private var tokens: TrivialArray<Token>
    /// The token of the innermost open container. While it is open, its `length` holds its parent's index plus one.
    private var open = -1
    /// The open container's kind and child count, kept outside its token because every child uses them.
    private var isInObject = false
    private var childCount: UInt32 = 0
    private var depth = 0
    private var deepestLevel = 0

    static func scan(_ data: Data, coding: JSONCoding?, allowingTrailingCommas: Bool = false) throws -> JSONTape {
        try checkSize(of: data)
        var scanner = JSONScanner(
            text: data.withUnsafeBytes { PaddedText(copying: JSONText(bytes: $0)) },
            allowsTrailingCommas: allowingTrailingCommas,
            tokens: TrivialArray(capacity: data.count / bytesPerToken))
        do { try scanner.document() } catch {
            let text = scanner.text
            defer { text.free() }
            throw error.problem(in: text.view)
        }
        return JSONTape(owning: scanner.text, depth: scanner.deepestLevel, coding: coding, tokens: scanner.tokens)
    }

    /// A token's offset has 32 bits.
    static func checkSize(of data: Data) throws {
        guard data.count < Int32.max else { throw Problem(.tooLarge, "The JSON is larger than 2 GiB") }
    }

    private var current: UInt8 { text[index] }

    @inline(__always)
    private mutating func document() throws(JSONSyntaxError) {
        while true {
            skipWhitespace()
            let isComplete = try beginValue()
            if isComplete, try !findNextChild() { break }
            try beginChild()
        }
        skipWhitespace()
        guard index == text.count else { throw syntaxError("more text after the value") }
    }

    /// Reads a scalar, or opens a container. Returns false if the container has children, which come next.
    @inline(__always)
    private mutating func beginValue() throws(JSONSyntaxError) -> Bool {
        guard current == UInt8(ascii: "[") || current == UInt8(ascii: "{") else {
            try scalar()
            return true
        }
        try openContainer()
        return consumeClosingBracket()
    }

    /// Closes the containers that end after a value. Returns false once the outermost container has closed.
    @inline(__always)
    private mutating func findNextChild() throws(JSONSyntaxError) -> Bool {
        while open >= 0 {
            if consume(",") {
                if allowsTrailingCommas, consumeClosingBracket() { continue }
                return true
            }
            guard consumeClosingBracket() else {
                throw syntaxError(isInObject ? "expected ',' or '}'" : "expected ',' or ']'")
            }
        }
        return false
    }

    @inline(__always)
    private mutating func openContainer() throws(JSONSyntaxError) {
        guard depth < JSON.maxDepth else { throw syntaxError("nesting deeper than \(JSON.maxDepth) levels") }
        let level = UInt8(truncatingIfNeeded: depth)
        depth += 1
        deepestLevel = max(deepestLevel, depth)
        if open >= 0 { tokens[open].offset = childCount }
        childCount = 0
        isInObject = current == UInt8(ascii: "{")
        let kind: JSONTape.Kind = isInObject ? .object : .array
        tokens.append(Token(offset: 0, length: UInt32(truncatingIfNeeded: open + 1), kind: kind, level: level))
        open = tokens.count - 1
        index &+= 1
    }

    @inline(__always)
    private mutating func consumeClosingBracket() -> Bool {
        guard consume(isInObject ? "}" : "]") else { return false }
        let parent = Int(tokens[open].length) - 1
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
    private mutating func beginChild() throws(JSONSyntaxError) {
        childCount &+= 1
        guard isInObject else { return }
        skipWhitespace()
        guard current == UInt8(ascii: "\"") else { throw syntaxError("expected a key in double quotes") }
        if try string() != .ascii { tokens[open].kind = .complexKeyObject }
        guard consume(":") else { throw syntaxError("expected ':'") }
    }

    @inline(__always)
    private mutating func scalar() throws(JSONSyntaxError) {
        if current == UInt8(ascii: "\"") {
            _ = try string()
        } else if current.isDigit || current == UInt8(ascii: "-") {
            add(try text.extentOfNumber(from: index))
        } else {
            add(try text.extentOfLiteral(from: index))
        }
    }

    @inline(__always)
    private mutating func string() throws(JSONSyntaxError) -> JSONTape.Kind {
        index &+= 1
        let extent = try text.extentOfString(from: index)
        add(extent)
        index &+= 1
        return extent.kind
    }

    /// Makes a token of the scalar that starts here, and moves on to its end.
    @inline(__always)
    private mutating func add(_ extent: PaddedText.Extent) {
        let length = UInt32(truncatingIfNeeded: extent.end &- index)
        tokens.append(Token(offset: UInt32(truncatingIfNeeded: index), length: length, kind: extent.kind))
        index = extent.end
    }

    @inline(__always)
    private mutating func skipWhitespace() {
        if current <= UInt8(ascii: " ") { index = text.endOfWhitespace(from: index) }
    }

    @inline(__always)
    private mutating func consume(_ mark: Unicode.Scalar) -> Bool {
        if current != UInt8(ascii: mark) { skipWhitespace() }
        guard current == UInt8(ascii: mark) else { return false }
        index &+= 1
        return true
    }

    @inline(__always)
    private func syntaxError(_ expectation: String) -> JSONSyntaxError { JSONSyntaxError(expectation, at: index) }
}
