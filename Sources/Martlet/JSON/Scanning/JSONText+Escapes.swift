extension JSONText {
    private static let highSurrogates: Range<UInt32> = 0xD800..<0xDC00
    private static let lowSurrogates: Range<UInt32> = 0xDC00..<0xE000
    private static let replacement: Unicode.Scalar = "\u{FFFD}"
    /// A backslash, a `u` and four digits.
    static let unicodeEscapeLength = 6

    /// What the escape that starts here stands for, and its length. Half of a surrogate pair stands for U+FFFD.
    @inline(__always)
    func escape(at offset: Int) -> (scalar: Unicode.Scalar, length: Int) {
        let letter = Unicode.Scalar(self[offset + 1])
        switch letter {
        case "b": return ("\u{8}", 2)
        case "f": return ("\u{C}", 2)
        case "n": return ("\n", 2)
        case "r": return ("\r", 2)
        case "t": return ("\t", 2)
        case "u": return unicodeEscape(at: offset)
        default: return (letter, 2)
        }
    }

    /// Writes the text with its escapes, and returns that length.
    @inline(__always)
    func escape(into output: JSONText) -> Int {
        var bits: UInt64 = 0
        var (read, written) = (0, 0)
        while true {
            let length: Int = copyUpToSpecial(from: read, to: output, at: written, bits: &bits)
            read &+= length
            written &+= length
            guard read < count else { return written }
            written &+= output.writeEscape(of: self[read], at: written)
            read &+= 1
        }
    }

    /// Returns the escape's length.
    @inline(__always)
    private func writeEscape(of byte: UInt8, at offset: Int) -> Int {
        self[offset] = UInt8(ascii: "\\")
        switch Unicode.Scalar(byte) {
        case "\"", "\\": self[offset &+ 1] = byte
        case "\n": self[offset &+ 1] = UInt8(ascii: "n")
        case "\r": self[offset &+ 1] = UInt8(ascii: "r")
        case "\t": self[offset &+ 1] = UInt8(ascii: "t")
        default:
            self[offset &+ 1] = UInt8(ascii: "u")
            (self[offset &+ 2], self[offset &+ 3]) = (UInt8(ascii: "0"), UInt8(ascii: "0"))
            (self[offset &+ 4], self[offset &+ 5]) = ((byte >> 4).hexDigit, byte.hexDigit)
            return Self.unicodeEscapeLength
        }
        return 2
    }

    /// The number in a `\u` escape; nil if there is no such escape here.
    func codeUnit(at offset: Int) -> UInt32? {
        guard self[offset] == UInt8(ascii: "\\"), self[offset + 1] == UInt8(ascii: "u") else { return nil }
        var unit: UInt32 = 0
        for position in offset + 2..<offset + Self.unicodeEscapeLength {
            guard let digit = self[position].hexValue else { return nil }
            unit = unit << 4 | UInt32(digit)
        }
        return unit
    }

    /// A scalar above U+FFFF is written as two escapes.
    private func unicodeEscape(at offset: Int) -> (scalar: Unicode.Scalar, length: Int) {
        let length = Self.unicodeEscapeLength
        guard let unit = codeUnit(at: offset) else { return (Self.replacement, length) }
        if Self.highSurrogates.contains(unit), let low = codeUnit(at: offset + length), Self.lowSurrogates.contains(low)
        {
            let highBits = (unit - Self.highSurrogates.lowerBound) << 10
            let value = 0x10000 + highBits + (low - Self.lowSurrogates.lowerBound)
            return (Unicode.Scalar(value) ?? Self.replacement, 2 * length)
        }
        return (Unicode.Scalar(unit) ?? Self.replacement, length)
    }
}
