import Foundation

/// A number's exact value, so that `100`, `1e2` and `100.0` are one number and no `Double` rounds on the way.
struct JSONNumber: Hashable {
    /// `UInt64.max` has 20 digits.
    private static let integerExponents: ClosedRange<Int64> = 0...20
    /// What a `Decimal` can hold.
    static let maxDecimalDigits = 38
    private static let decimalExponents: ClosedRange<Int64> = -128...127

    private var sign = ""
    /// With no zero at either end; empty for zero.
    private var digits = ""
    /// The power of ten that multiplies the digits.
    private var exponent: Int64 = 0

    init(_ text: String) {
        let (mantissa, power) = text.lowercased().cut(at: "e")
        let (whole, fraction) = mantissa.cut(at: ".")
        let allDigits = Array((whole + (fraction ?? "")).utf8.drop { $0.isOne(of: "-0") })
        guard let lastNonzero = allDigits.lastIndex(where: { $0 != UInt8(ascii: "0") }) else { return }
        sign = text.begins(with: "-") ? "-" : ""
        digits = String(utf8: allDigits[...lastNonzero])
        let trailingZeros = allDigits.count - 1 - lastNonzero
        let decimalPlaces = fraction?.utf8.count ?? 0
        exponent = Int64(Self.clampedExponent(power ?? "0")) + Int64(trailingZeros - decimalPlaces)
    }

    /// Clamps the exponent to 32 bits, so that adding a count of digits to it cannot overflow an `Int64`.
    private static func clampedExponent(_ text: String) -> Int32 {
        Int32(text) ?? (text.begins(with: "-") ? .min : .max)
    }

    var digitCount: Int { digits.utf8.count }

    /// Plain digits, if the number is whole and could fit a machine integer.
    var integerText: String? {
        guard Self.integerExponents.contains(exponent) else { return nil }
        return digits.isEmpty ? "0" : sign + digits + String(repeating: "0", count: Int(exponent))
    }

    var decimal: Decimal? {
        guard !digits.isEmpty else { return 0 }
        let kept: Substring = digits.prefix(Self.maxDecimalDigits)
        let power = exponent + Int64(digits.utf8.count - kept.utf8.count)
        guard Self.decimalExponents.contains(power), digits.utf8.allSatisfy(\.isDigit) else { return nil }
        return Decimal(string: "\(sign)\(kept)e\(power)")
    }
}
