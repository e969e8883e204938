extension JSONText {
    private static let highSurrogates: Range<UInt32> = 0xD800..<0xDC00
    private static let lowSurrogates: Range<UInt32> = 0xDC00..<0xE000
    private static let replacement: Unicode.Scalar = "\u{FFFD}"
    /// A backslash, a `u` and four digits.
    static let unicodeEscapeLength: Int = 6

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
        let length: Int = Self.unicodeEscapeLength
        guard let unit = codeUnit(at: offset) else { return (Self.replacement, length) }
        if Self.highSurrogates.contains(unit), let low = codeUnit(at: offset + length), Self.lowSurrogates.contains(low)
        {
            let highBits: UInt32 = (unit - Self.highSurrogates.lowerBound) << 10
            let value: UInt32 = 0x10000 + highBits + (low - Self.lowSurrogates.lowerBound)
            return (Unicode.Scalar(value) ?? Self.replacement, 2 * length)
        }
        return (Unicode.Scalar(unit) ?? Self.replacement, length)
    }

    /// The length of the UTF-8 sequence of several bytes that starts here; nil if it is not valid (RFC 3629 §4).
    @inline(__always)
    func lengthOfSequence(at offset: Int) -> Int? {
        let bytes = UInt32(truncatingIfNeeded: word(at: offset))
        let lead = UInt8(truncatingIfNeeded: bytes)
        let second = UInt8(truncatingIfNeeded: bytes >> 8)
        // Each mask keeps the marks of a lead byte and of the bytes that must continue it.
        if bytes & 0xC0E0 == 0x80C0 { return lead >= 0xC2 ? 2 : nil }
        if bytes & 0xC0_C0F0 == 0x80_80E0 {
            let isOverlong: Bool = lead == 0xE0 && second < 0xA0
            let isSurrogate: Bool = lead == 0xED && second >= 0xA0
            return isOverlong || isSurrogate ? nil : 3
        }
        guard bytes & 0xC0C0_C0F8 == 0x8080_80F0 else { return nil }
        let isOverlong: Bool = lead == 0xF0 && second < 0x90
        let isTooHigh: Bool = lead > 0xF4 || (lead == 0xF4 && second >= 0x90)
        return isOverlong || isTooHigh ? nil : 4
    }
}

extension UInt64 {
    private static let eachByte: UInt64 = 0x0101_0101_0101_0101
    private static let topBits: UInt64 = 0x8080_8080_8080_8080

    /// How many of these eight bytes come before the first quote, backslash, control character or byte beyond ASCII.
    @inline(__always)
    var plainStringBytes: Int {
        // Subtracting borrows from, and so sets the top bit of, just those bytes that are less than what is taken.
        let controls: UInt64 = self &- Self.eachByte &* 0x20
        let quotes: UInt64 = (self ^ Self.eachByte &* 0x22) &- Self.eachByte
        let backslashes: UInt64 = (self ^ Self.eachByte &* 0x5C) &- Self.eachByte
        return ((controls | quotes | backslashes | self) & Self.topBits).trailingZeroBitCount / 8
    }
}
