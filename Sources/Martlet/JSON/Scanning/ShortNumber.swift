/// A number of at most 19 digits and a small exponent, which 64-bit arithmetic converts exactly. Nearly all numbers in
/// practice are this short.
struct ShortNumber {
    private static let maxDigits = 19
    /// 5²⁷ is the last power that fits 64 bits.
    private static let powersOfFive: [UInt64] = Array(sequence(first: 1) { $0 &* 5 }.prefix(28))

    private let isNegative: Bool
    private var digits: UInt64 = 0
    /// The power of ten that multiplies the digits.
    private var exponent = 0

    /// Reads the valid number that starts here; nil if it is not short.
    @inline(__always)
    init?(at start: Int, in text: JSONText) {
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
        guard text[index].lowercased == UInt8(ascii: "e") else { return }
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
    private mutating func consume(digitsAt start: Int, in text: JSONText) -> Int {
        var index = start
        while case let byte = text[index], byte.isDigit {
            digits = digits &* 10 &+ UInt64(byte &- UInt8(ascii: "0"))
            index &+= 1
        }
        return index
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
