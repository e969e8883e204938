// The grammar of scalars (RFC 8259 §3, §6 and §7). These functions do not take the scanner, so that its state can stay
// in registers.
extension PaddedText {
    /// A scalar's kind, and the offset just past it. A string ends at the offset of its closing quote.
    typealias Extent = (kind: JSONTape.Kind, end: Int)

    /// `start` is the offset after the opening quote.
    @inline(__always)
    func extentOfString(from start: Int) throws(JSONSyntaxError) -> Extent {
        var end = start
        while true {
            let word: UInt64 = word(at: end)
            let marks: UInt64 = word.specials | word & .topBits
            guard marks != 0 else {
                end &+= JSONText.wordSize
                continue
            }
            end &+= marks.firstMarkedByte
            return self[end] == UInt8(ascii: "\"") ? (.ascii, end) : try extentOfComplexString(from: end)
        }
    }

    @inline(__always)
    func extentOfNumber(from start: Int) throws(JSONSyntaxError) -> Extent {
        var kind: JSONTape.Kind = .integer
        var index = self[start] == UInt8(ascii: "-") ? start &+ 1 : start
        index = self[index] == UInt8(ascii: "0") ? index &+ 1 : try endOfDigits(from: index)
        if self[index] == UInt8(ascii: ".") {
            kind = .real
            index = try endOfDigits(from: index &+ 1)
        }
        if self[index].isExponentMark {
            kind = .real
            index &+= 1
            if self[index] == UInt8(ascii: "+") || self[index] == UInt8(ascii: "-") { index &+= 1 }
            index = try endOfDigits(from: index)
        }
        return (kind, index)
    }

    @inline(__always)
    func extentOfLiteral(from start: Int) throws(JSONSyntaxError) -> Extent {
        // These are the words' bytes, from the last to the first.
        if word(at: start).keepingBytes(4) == 0x65_75_72_74 { return (.true, start &+ 4) }
        if word(at: start).keepingBytes(5) == 0x65_73_6C_61_66 { return (.false, start &+ 5) }
        if word(at: start).keepingBytes(4) == 0x6C_6C_75_6E { return (.null, start &+ 4) }
        throw JSONSyntaxError("expected a value", at: start)
    }

    @inline(never)
    func endOfWhitespace(from start: Int) -> Int {
        var end = start
        while self[end].isWhitespace {
            end &+= 1
            // Most white space is the indent after a line break.
            end &+= (word(at: end) ^ .repeating(UInt8(ascii: " "))).firstMarkedByte
        }
        return end
    }

    @inline(__always)
    private func endOfDigits(from start: Int) throws(JSONSyntaxError) -> Int {
        guard self[start].isDigit else { throw JSONSyntaxError("expected a digit", at: start) }
        var end = start
        while true {
            let count: Int = word(at: end).leadingDigitCount
            end &+= count
            guard count == JSONText.wordSize else { return end }
        }
    }

    /// The rest of a string, from its first escape or character beyond ASCII.
    @inline(never)
    private func extentOfComplexString(from start: Int) throws(JSONSyntaxError) -> Extent {
        var kind: JSONTape.Kind = .unicode
        var bits: UInt64 = 0
        var index: Int = nextSpecial(from: start, bits: &bits)
        while self[index] != UInt8(ascii: "\"") {
            guard self[index] == UInt8(ascii: "\\") else {
                throw JSONSyntaxError("a control character in a string", at: index)
            }
            kind = .escaped
            index = nextSpecial(from: try endOfEscape(from: index), bits: &bits)
        }
        guard bits.isASCII || isUTF8(in: start..<index) else {
            throw JSONSyntaxError("a string that is not valid UTF-8", at: index)
        }
        return (kind, index)
    }

    @inline(__always)
    private func endOfEscape(from start: Int) throws(JSONSyntaxError) -> Int {
        switch Unicode.Scalar(self[start + 1]) {
        case "\"", "\\", "/", "b", "f", "n", "r", "t": return start + 2
        case "u" where view.codeUnit(at: start) != nil: return start + JSONText.unicodeEscapeLength
        case "u":
            var index = start + 2
            while self[index].hexValue != nil { index += 1 }
            throw JSONSyntaxError("expected four hex digits", at: index)
        default: throw JSONSyntaxError("an unknown escape", at: start + 1)
        }
    }
}

extension UInt8 {
    @inline(__always)
    var isExponentMark: Bool { self == UInt8(ascii: "e") || self == UInt8(ascii: "E") }
}
