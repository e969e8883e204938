extension PaddedText {
    /// The offset of the next quote, backslash or control character, or of the end. `bits` gains the bits of the bytes
    /// that it passes.
    @inline(__always)
    func nextSpecial(from start: Int, bits: inout UInt64) -> Int {
        var offset = start
        while true {
            let word: UInt64 = word(at: offset)
            let specials: UInt64 = word.specials
            guard specials == 0 else {
                bits |= word.before(firstOf: specials)
                return offset &+ specials.firstMarkedByte
            }
            bits |= word
            offset &+= JSONText.wordSize
        }
    }

    /// Validates by RFC 3629 §4. A table replaces branches, which would mispredict on text that mixes scripts.
    func isUTF8(in range: Range<Int>) -> Bool {
        let table: [UInt64] = UTF8State.transitions
        var state: UInt64 = UTF8State.accept.shift
        // This lets the compiler drop the bounds check on each lookup in the table.
        guard table.count > UInt8.max else { return false }
        var offset = range.lowerBound
        while range.upperBound &- offset >= JSONText.wordSize {
            let word: UInt64 = word(at: offset)
            offset &+= JSONText.wordSize
            if word.isASCII, state & UTF8State.mask == UTF8State.accept.shift { continue }
            for place in 0..<JSONText.wordSize {
                state = table[Int(UInt8(truncatingIfNeeded: word &>> (8 &* place)))] &>> state
            }
        }
        for rest in offset..<range.upperBound { state = table[Int(self[rest])] &>> state }
        return state & UTF8State.mask == UTF8State.accept.shift
    }
}
