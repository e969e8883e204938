/// Tests on eight bytes of text at once, with the first byte lowest. A test marks a byte by setting its top bit.
extension UInt64 {
    static var topBits: UInt64 { repeating(0x80) }

    @inline(__always)
    static func repeating(_ byte: UInt8) -> UInt64 { 0x0101_0101_0101_0101 &* UInt64(byte) }

    /// How many bytes come before the first that has a bit set; eight if none has.
    @inline(__always)
    var firstMarkedByte: Int { trailingZeroBitCount &>> 3 }

    @inline(__always)
    var isASCII: Bool { self & .topBits == 0 }

    /// With zeros in place of all but the first bytes.
    @inline(__always)
    func keepingBytes(_ count: Int) -> UInt64 { count >= 8 ? self : self & ~(UInt64.max &<< (8 &* count)) }

    /// The bits that lie below the first mark.
    @inline(__always)
    func before(firstOf marks: UInt64) -> UInt64 { self & (marks &- 1) & ~marks }

    /// Marks quotes, backslashes and control characters. Only the first mark counts, since a borrow can set later ones.
    @inline(__always)
    var specials: UInt64 {
        // Subtracting n from each byte sets the top bit of a byte below n.
        let controls = self &- .repeating(0x20)
        let quotes = (self ^ .repeating(UInt8(ascii: "\""))) &- .repeating(1)
        let backslashes = (self ^ .repeating(UInt8(ascii: "\\"))) &- .repeating(1)
        return (controls | quotes | backslashes) & ~self & .topBits
    }

    /// Marks the bytes that lie in a range of ASCII.
    @inline(__always)
    func marking(_ first: Unicode.Scalar, through last: Unicode.Scalar) -> UInt64 {
        let low = self & ~.topBits
        let (isAtLeast, isPast) = (
            low &+ .repeating(0x80 - UInt8(ascii: first)), low &+ .repeating(0x7F - UInt8(ascii: last))
        )
        return isAtLeast & ~isPast & ~self & .topBits
    }

    /// Each byte's value as a digit, which for any other byte is over nine.
    @inline(__always)
    var digitValues: UInt64 { self ^ .repeating(UInt8(ascii: "0")) }

    /// How many digits the word starts with.
    @inline(__always)
    var leadingDigitCount: Int {
        ((digitValues &+ .repeating(0x80 - 10) | digitValues) & .topBits).firstMarkedByte
    }

    /// The number that the first digits spell, from one to eight of them.
    @inline(__always)
    func value(ofDigits count: Int) -> UInt64 {
        let digits = digitValues &<< UInt64(truncatingIfNeeded: 64 &- 8 &* count)
        // Each step joins neighbours: into numbers of two digits, of four, and of eight.
        let pairs = (digits &* 10 &+ digits &>> 8) & 0x00FF_00FF_00FF_00FF
        let quads = (pairs &* 100 &+ pairs &>> 16) & 0x0000_FFFF_0000_FFFF
        return (quads &* 10_000 &+ quads &>> 32) & 0xFFFF_FFFF
    }
}
