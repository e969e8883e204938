import Foundation

/// A valid document as a flat list of tokens, in the order of its text. Values are converted when they are asked for.
///
/// An object's token is followed by a key and a value for each member, and an array's by its elements.
final class JSONTape: @unchecked Sendable {  // Its text does not change once it has been made.
    enum Kind: UInt8 {
        case null
        case `true`
        case `false`
        /// A number with no fraction and no exponent.
        case integer
        case real
        /// Strings: in ASCII, with other characters, and with escapes.
        case ascii
        case unicode
        case escaped
        case array
        case object
        /// An object with a key that is not plain ASCII, and so cannot be found by its bytes.
        case complexKeyObject

        @inline(__always)
        var isNumber: Bool { self == .integer || self == .real }
        @inline(__always)
        var isString: Bool { self == .ascii || self == .unicode || self == .escaped }
        @inline(__always)
        var isContainer: Bool { rawValue >= Kind.array.rawValue }
        @inline(__always)
        var isObject: Bool { rawValue >= Kind.object.rawValue }
    }

    struct Token {
        /// Where a scalar's text starts, within any quotes. For a container, how many children it has.
        var offset: UInt32
        /// The length of a scalar's text. For a container, how many tokens lie inside it.
        var length: UInt32
        var kind: Kind
        /// For a container, the low bits of its depth.
        var level: UInt8 = 0

        @inline(__always)
        var range: Range<Int> { Int(offset)..<Int(offset) + Int(length) }
        @inline(__always)
        var childCount: Int { Int(offset) }
    }

    /// The tape frees this text, so only the tape's own methods may use it.
    let text: PaddedText
    let tokens: TrivialArray<Token>
    /// How deep its containers nest.
    let depth: Int
    /// What each `JSON` value that is made from the tape takes as its rules.
    let coding: JSONCoding?

    init(owning text: PaddedText, depth: Int, coding: JSONCoding?, tokens: consuming TrivialArray<Token>) {
        self.coding = coding
        self.text = text
        self.tokens = tokens
        self.depth = depth
    }

    deinit { text.free() }

    /// The index of the token after a value and all that it holds.
    @inline(__always)
    func end(of index: Int) -> Int {
        let token = tokens[index]
        return index &+ 1 &+ (token.kind.isContainer ? Int(token.length) : 0)
    }

    /// The indices of an array's elements, or of an object's values. A value's key is the token before it.
    @inline(__always)
    func children(of index: Int) -> Children {
        let keyTokenCount = tokens[index].kind.isObject ? 1 : 0
        return Children(tape: self, position: index &+ 1, end: end(of: index), keyTokenCount: keyTokenCount)
    }

    struct Children: Sequence, IteratorProtocol {
        let tape: JSONTape
        var position: Int
        let end: Int
        /// How many tokens stand before each value.
        let keyTokenCount: Int

        @inline(__always)
        mutating func next() -> Int? {
            guard position < end else { return nil }
            let child = position &+ keyTokenCount
            position = tape.end(of: child)
            return child
        }
    }

    /// The text of a string, or of a number as it was written.
    @inline(never)
    func string(at index: Int) -> String {
        let token = tokens[index]
        if token.kind == .escaped { return text.view.unescapedString(in: token.range) }
        return text.view.string(in: token.range, isASCII: token.kind != .unicode)
    }

    /// The RFC 3339 date in a string that has no escapes; nil for any other value.
    func date(at index: Int) -> Date? { tokens[index].kind == .ascii ? text.view.date(in: tokens[index].range) : nil }

    /// Whether a key is written exactly as `name`.
    @inline(__always)
    func isKey(_ index: Int, equalTo name: JSONText, firstWord: UInt64) -> Bool {
        let key = tokens[index]
        return key.length == name.count && text.matches(name, firstWord: firstWord, at: Int(key.offset))
    }

    /// The value of the last member with this key, in an object whose keys are all plain.
    func lastMember(_ name: String, of object: Int) -> Int? {
        JSONText.reading(name) { name in
            var found: Int?
            let firstWord: UInt64 = name.word(at: 0)
            for value in children(of: object) where isKey(value &- 1, equalTo: name, firstWord: firstWord) {
                found = value
            }
            return found
        }
    }

    /// The same tokens, with each plain key converted from snake_case.
    func withCamelCaseKeys() -> JSONTape {
        let copy = PaddedText(copying: text.view)
        var converted = tokens.copy()
        for object in tokens.indices where tokens[object].kind == .object {
            for value in children(of: object) {
                let key = tokens[value - 1]
                let length: Int = SnakeCase.decode(text.view.part(key.range), into: copy.view.part(key.range))
                converted[value - 1].length = UInt32(truncatingIfNeeded: length)
            }
        }
        return JSONTape(owning: copy, depth: depth, coding: nil, tokens: converted)
    }
}
