extension JSONText {
    private static var lowBits: UInt64 { 0x0101_0101_0101_0101 }
    private static var topBits: UInt64 { 0x8080_8080_8080_8080 }

    /// The offset of the next quote, backslash or control character, or of the end.
    @inline(__always)
    func nextSpecial(from start: Int) -> Int {
        var isASCII = true
        return nextSpecial(from: start, isASCII: &isASCII)
    }

    /// Scans eight bytes at a time. Clears `isASCII` if it skips a byte that is not ASCII.
    @inline(__always)
    func nextSpecial(from start: Int, isASCII: inout Bool) -> Int {
        var offset = start
        var skippedBits: UInt64 = 0
        while true {
            let word: UInt64 = word(at: offset)
            // Subtracting n from each byte sets the top bit of a byte below n. A borrow can also mark later bytes, but
            // only the first mark is used.
            let controls = word &- Self.lowBits &* 0x20
            let quotes = (word ^ Self.lowBits &* 0x22) &- Self.lowBits
            let backslashes = (word ^ Self.lowBits &* 0x5C) &- Self.lowBits
            let specials = (controls | quotes | backslashes) & ~word & Self.topBits
            // Keep the bits below the first special byte's mark, or all the bits if no byte is special.
            skippedBits |= word & (specials &- 1) & ~specials
            guard specials == 0 else {
                if skippedBits & Self.topBits != 0 { isASCII = false }
                return offset &+ specials.trailingZeroBitCount / 8
            }
            offset &+= Self.wordSize
        }
    }

    /// Validates by RFC 3629 §4. A table replaces branches, which would mispredict on text that mixes scripts.
    func isUTF8(in range: Range<Int>) -> Bool {
        let table: [UInt64] = UTF8State.transitions
        var state: UInt64 = UTF8State.accept.shift
        // This lets the compiler drop the bounds check on each lookup in the table.
        guard table.count > UInt8.max else { return false }
        var offset = range.lowerBound
        while range.upperBound &- offset >= Self.wordSize {
            let word: UInt64 = word(at: offset)
            offset &+= Self.wordSize
            if word & Self.topBits == 0, state & UTF8State.mask == UTF8State.accept.shift { continue }
            for place in 0..<Self.wordSize {
                state = table[Int(UInt8(truncatingIfNeeded: word &>> (8 &* place)))] &>> state
            }
        }
        for rest in offset..<range.upperBound { state = table[Int(self[rest])] &>> state }
        return state & UTF8State.mask == UTF8State.accept.shift
    }
}
