/// A number of at most 19 digits and a small exponent, which 64-bit arithmetic converts exactly. Nearly all numbers in
/// practice are this short.
struct ShortNumber {
    private static let maxDigits = 19
    /// 5²⁷ is the last power that fits 64 bits. A literal needs no test at each use of whether it has been made.
    private static let powersOfFive: [UInt64] = [
        1, 5, 25, 125, 625, 3125, 15_625, 78_125, 390_625, 1_953_125, 9_765_625, 48_828_125, 244_140_625, 1_220_703_125,
        6_103_515_625, 30_517_578_125, 152_587_890_625, 762_939_453_125, 3_814_697_265_625, 19_073_486_328_125,
        95_367_431_640_625, 476_837_158_203_125, 2_384_185_791_015_625, 11_920_928_955_078_125, 59_604_644_775_390_625,
        298_023_223_876_953_125, 1_490_116_119_384_765_625, 7_450_580_596_923_828_125,
    ]

    private let isNegative: Bool
    private var digits: UInt64 = 0
    /// The power of ten that multiplies the digits.
    private var exponent = 0

    /// Reads the valid number that starts here; nil if it is not short.
    @inline(__always)
    init?(at start: Int, in text: PaddedText) {
        isNegative = text[start] == UInt8(ascii: "-")
        var index = isNegative ? start + 1 : start
        let first = index
        index = consume(digitsAt: index, in: text)
        // The leading zero of "0.5" cannot cause an overflow, so it is not counted.
        var digitCount = text[first] == UInt8(ascii: "0") ? 0 : index &- first
        if text[index] == UInt8(ascii: ".") {
            let point = index
            index = consume(digitsAt: point &+ 1, in: text)
            exponent = point &+ 1 &- index
            digitCount &-= exponent
        }
        guard digitCount <= Self.maxDigits else { return nil }
        guard text[index].isExponentMark else { return }
        let sign = text[index + 1] == UInt8(ascii: "-") ? -1 : 1
        index += text[index + 1].isDigit ? 1 : 2
        var power = 0
        while text[index].isDigit {
            power = power * 10 + Int(text[index] - UInt8(ascii: "0"))
            guard power < Int16.max else { return nil }
            index += 1
        }
        exponent += sign * power
    }

    /// Returns the offset after the digits.
    @inline(__always)
    private mutating func consume(digitsAt start: Int, in text: PaddedText) -> Int {
        var index = start
        while true {
            let word: UInt64 = text.word(at: index)
            let count: Int = word.leadingDigitCount
            guard count > 0 else { return index }
            digits = digits &* (Self.powersOfFive[count] &<< count) &+ word.value(ofDigits: count)
            index &+= count
            guard count == JSONText.wordSize else { return index }
        }
    }

    /// The value of a number that was written with no fraction and no exponent, if it fits.
    @inline(__always)
    func integer<Integer: FixedWidthInteger>() -> Integer? {
        guard exponent == 0 else { return nil }
        guard isNegative else { return Integer(exactly: digits) }
        return Int64(exactly: digits).flatMap { Integer(exactly: -$0) }
    }

    /// The nearest value, if it is finite.
    @inline(__always)
    func real<Real: BinaryFloatingPoint>() -> Real? {
        guard let (bits, power) = binary else { return nil }
        // Rounding to `Real` comes first, and scaling by a power of two then changes no digit.
        let magnitude = Real(Double(Real(bits)) * Self.powerOfTwo(power))
        guard magnitude.isNormal || bits == 0 else { return nil }
        return isNegative ? -magnitude : magnitude
    }

    /// The number as bits times a power of two. The lowest bit is a sticky bit: it is set if any bits were lost, so
    /// that rounding stays correct.
    @inline(__always)
    private var binary: (bits: UInt64, power: Int)? {
        if digits == 0 || exponent == 0 { return (digits, 0) }
        guard abs(exponent) < Self.powersOfFive.count else { return nil }
        // Ten is five times two, and the twos go straight into the power.
        let fives: UInt64 = Self.powersOfFive[abs(exponent)]
        let top = digits << digits.leadingZeroBitCount
        let factor = fives << fives.leadingZeroBitCount
        if exponent > 0 {
            let (high, low) = top.multipliedFullWidth(by: factor)
            return (high | min(low, 1), exponent + 64 - digits.leadingZeroBitCount - fives.leadingZeroBitCount)
        }
        let (quotient, remainder) = factor.dividingFullWidth((high: top >> 1, low: top << 63))
        return (quotient | min(remainder, 1), exponent - 63 - digits.leadingZeroBitCount + fives.leadingZeroBitCount)
    }

    /// The powers here lie well within a `Double`'s range.
    private static func powerOfTwo(_ power: Int) -> Double {
        Double(sign: .plus, exponentBitPattern: UInt(truncatingIfNeeded: 1023 + power), significandBitPattern: 0)
    }
}

extension JSONTape {
    @inline(__always)
    func shortNumber(at index: Int) -> ShortNumber? { ShortNumber(at: Int(tokens[index].offset), in: text) }
}
