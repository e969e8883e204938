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
