// The grammar of scalars (RFC 8259 §3, §6 and §7). These functions do not take the scanner, so that its state can stay
// in registers.
extension JSONText {
    /// A scalar's kind, and the offset just past it. A string ends at the offset of its closing quote.
    typealias Extent = (kind: JSONTape.Kind, end: Int)

    /// `start` is the offset after the opening quote.
    @inline(__always)
    func extentOfString(from start: Int) throws(JSONSyntaxError) -> Extent {
        var isASCII = true
        let special: Int = nextSpecial(from: start, isASCII: &isASCII)
        if isASCII, self[special] == UInt8(ascii: "\"") { return (.ascii, special) }
        return try extentOfComplexString(from: start, firstSpecial: special, isASCII: isASCII)
    }

    func extentOfNumber(from start: Int) throws(JSONSyntaxError) -> Extent {
        var kind: JSONTape.Kind = .integer
        var index = self[start] == UInt8(ascii: "-") ? start &+ 1 : start
        index = self[index] == UInt8(ascii: "0") ? index &+ 1 : try endOfDigits(from: index)
        if self[index] == UInt8(ascii: ".") {
            kind = .real
            index = try endOfDigits(from: index &+ 1)
        }
        if self[index].lowercased == UInt8(ascii: "e") {
            kind = .real
            index &+= 1
            if self[index] == UInt8(ascii: "+") || self[index] == UInt8(ascii: "-") { index &+= 1 }
            index = try endOfDigits(from: index)
        }
        return (kind, index)
    }

    func extentOfLiteral(from start: Int) throws(JSONSyntaxError) -> Extent {
        if matches("true", at: start) { return (.true, start + "true".utf8.count) }
        if matches("false", at: start) { return (.false, start + "false".utf8.count) }
        if matches("null", at: start) { return (.null, start + "null".utf8.count) }
        throw JSONSyntaxError("expected a value", at: start)
    }

    @inline(__always)
    func matches(_ word: String, at offset: Int) -> Bool { Self.reading(word) { matches($0, at: offset) } }

    @inline(__always)
    private func endOfDigits(from start: Int) throws(JSONSyntaxError) -> Int {
        guard self[start].isDigit else { throw JSONSyntaxError("expected a digit", at: start) }
        var end = start &+ 1
        while self[end].isDigit { end &+= 1 }
        return end
    }

    /// For a string that has escapes, or characters beyond ASCII.
    @inline(never)
    private func extentOfComplexString(from start: Int, firstSpecial: Int, isASCII: Bool) throws(JSONSyntaxError)
        -> Extent
    {
        var kind: JSONTape.Kind = .unicode
        var isASCII = isASCII
        var index = firstSpecial
        while self[index] != UInt8(ascii: "\"") {
            guard self[index] == UInt8(ascii: "\\") else {
                throw JSONSyntaxError("a control character in a string", at: index)
            }
            kind = .escaped
            index = nextSpecial(from: try endOfEscape(from: index), isASCII: &isASCII)
        }
        guard isASCII || isUTF8(in: start..<index) else {
            throw JSONSyntaxError("a string that is not valid UTF-8", at: index)
        }
        return (kind, index)
    }

    @inline(__always)
    private func endOfEscape(from start: Int) throws(JSONSyntaxError) -> Int {
        switch Unicode.Scalar(self[start + 1]) {
        case "\"", "\\", "/", "b", "f", "n", "r", "t": return start + 2
        case "u" where codeUnit(at: start) != nil: return start + Self.unicodeEscapeLength
        case "u":
            var index = start + 2
            while self[index].hexValue != nil { index += 1 }
            throw JSONSyntaxError("expected four hex digits", at: index)
        default: throw JSONSyntaxError("an unknown escape", at: start + 1)
        }
    }
}
