import Foundation

extension Date {
    /// Reads RFC 3339, with any fraction and offset, or a date alone as midnight UTC.
    init?(rfc3339 text: String) {
        var reader = RFC3339Reader(text)
        guard let date = reader.date() else { return nil }
        self = date
    }

    /// RFC 3339 in UTC, with as much of a microsecond fraction as is needed; nil outside the years 0 to 9999.
    var rfc3339: String? {
        func padded(_ value: Int, _ width: Int = 2) -> String { String(("00000" + String(value)).suffix(width)) }
        var seconds: Double = timeIntervalSince1970.rounded(.down)
        var microseconds: Double = ((timeIntervalSince1970 - seconds) * 1e6).rounded()
        if microseconds == 1e6 {
            seconds += 1
            microseconds = 0
        }
        guard let time = CivilTime.at(seconds) else { return nil }
        var text: String = "\(padded(time.year, 4))-\(padded(time.month))-\(padded(time.day))"
        text += "T\(padded(time.hour)):\(padded(time.minute)):\(padded(time.second))"
        let fraction = Int(microseconds)
        if fraction > 0 {
            text += "."
            text += fraction.isMultiple(of: 1000) ? padded(fraction / 1000, 3) : padded(fraction, 6)
        }
        return text + "Z"
    }
}

/// Each method takes its part from the front of the text, and returns nil if that part is malformed.
private struct RFC3339Reader {
    /// A `Double` has no use for more.
    private static let maxFractionDigits: Int = 18

    private var rest: ArraySlice<UInt8>

    init(_ text: String) { rest = ArraySlice(text.utf8) }

    mutating func date() -> Date? {
        guard let year = digits(4), skip("-"), let month = digits(2), skip("-"), let day = digits(2) else { return nil }
        if rest.isEmpty { return CivilTime(year: year, month: month, day: day).date }
        guard skip("Tt "), let hour = digits(2), skip(":"), let minute = digits(2), skip(":"), let second = digits(2)
        else { return nil }
        guard let fraction = fractionOfSecond(), let offset = secondsAheadOfUTC(), rest.isEmpty else { return nil }
        let time = CivilTime(year: year, month: month, day: day, hour: hour, minute: minute, second: second)
        return time.date?.addingTimeInterval(fraction - offset)
    }

    /// Zero if there is none.
    private mutating func fractionOfSecond() -> TimeInterval? {
        guard skip(".") else { return 0 }
        let run: ArraySlice<UInt8> = rest.prefix(while: \.isDigit)
        guard !run.isEmpty else { return nil }
        rest.removeFirst(run.count)
        return TimeInterval("0." + String(utf8: run.prefix(Self.maxFractionDigits))) ?? 0
    }

    /// Reads `Z`, `+01:00`, `+0100` or `+01`.
    private mutating func secondsAheadOfUTC() -> TimeInterval? {
        if skip("Zz") { return 0 }
        let sign: Int = rest.first == UInt8(ascii: "-") ? -1 : 1
        guard skip("+-"), let hours = digits(2), hours < 24 else { return nil }
        let hasMinutes: Bool = skip(":") || !rest.isEmpty
        guard let minutes = hasMinutes ? digits(2) : 0, minutes < 60 else { return nil }
        return TimeInterval(sign * (hours * 3600 + minutes * 60))
    }

    private mutating func digits(_ count: Int) -> Int? {
        let run: ArraySlice<UInt8> = rest.prefix(count)
        guard run.count == count, run.allSatisfy(\.isDigit) else { return nil }
        rest.removeFirst(count)
        return run.reduce(0) { $0 * 10 + Int($1 - UInt8(ascii: "0")) }
    }

    /// Takes the next byte if it is one of these, and returns whether it was.
    private mutating func skip(_ set: String) -> Bool {
        guard let next = rest.first, next.isOne(of: set) else { return false }
        rest.removeFirst()
        return true
    }
}
