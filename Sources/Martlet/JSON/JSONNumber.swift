import Foundation

/// A number's exact value, so that `100`, `1e2` and `100.0` are one number and no `Double` rounds on the way.
struct JSONNumber: Hashable {
    private var sign: String = ""
    /// With no zero at either end; empty for zero.
    private var digits: String = ""
    private var exponent: Int64 = 0

    init(_ text: String) {
        let (mantissa, power): (String, String?) = text.lowercased().cut(at: "e")
        let (whole, fraction): (String, String?) = mantissa.cut(at: ".")
        let all: [UInt8] = Array((whole + (fraction ?? "")).utf8.drop { $0.isOne(of: "-0") })
        guard let last = all.lastIndex(where: { $0 != UInt8(ascii: "0") }) else { return }
        let written = Int64(Int32(power ?? "0") ?? (power?.begins(with: "-") == true ? .min : .max))
        sign = text.begins(with: "-") ? "-" : ""
        digits = String(utf8: all[...last])
        exponent = written + Int64(all.count - 1 - last - (fraction?.utf8.count ?? 0))
    }

    /// Plain digits, if the number is whole and could fit a machine integer.
    var wholeText: String? {
        guard (0...20).contains(exponent) else { return nil }
        return digits.isEmpty ? "0" : sign + digits + String(repeating: "0", count: Int(exponent))
    }

    var decimal: Decimal? {
        guard !digits.isEmpty else { return 0 }
        let kept: Substring = digits.prefix(38)
        let power: Int64 = exponent + Int64(digits.utf8.count - kept.utf8.count)
        guard (-128...127).contains(power), digits.utf8.allSatisfy(\.isDigit) else { return nil }
        return Decimal(string: "\(sign)\(kept)e\(power)")
    }
}
