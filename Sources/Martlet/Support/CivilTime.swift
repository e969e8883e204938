import Foundation

/// A Gregorian date and time in UTC.
///
/// Foundation's formatters each read one spelling, roll 30 February over, and keep only milliseconds.
struct CivilTime {
    var year: Int
    var month: Int
    var day: Int
    var hour: Int = 0
    var minute: Int = 0
    var second: Int = 0

    private static let daysBeforeMonth: [Int] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365]

    private static func daysSinceEpoch(year: Int, month: Int) -> Int {
        let isLeap: Bool = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
        let leapDays: Int = (year + 3) / 4 - (year + 99) / 100 + (year + 399) / 400
        return year * 365 + leapDays + daysBeforeMonth[month - 1] + (isLeap && month > 2 ? 1 : 0) - 719_528
    }

    /// Nil when the fields name no real moment. A leap second counts as the one after it.
    var date: Date? {
        guard (0...9999).contains(year), (1...12).contains(month), day >= 1, hour < 24, minute < 60, second <= 60
        else { return nil }
        let days: Int = Self.daysSinceEpoch(year: year, month: month) + day - 1
        guard days < Self.daysSinceEpoch(year: year, month: month + 1) else { return nil }
        return Date(timeIntervalSince1970: Double(days) * 86400 + Double(hour * 3600 + minute * 60 + second))
    }

    /// The time at a whole second since 1970, for the years 0 to 9999.
    static func at(_ seconds: Double) -> CivilTime? {
        guard seconds >= -62_167_219_200, seconds < 253_402_300_800 else { return nil }
        let days = Int((seconds / 86400).rounded(.down))
        let rest = Int(seconds - Double(days) * 86400)
        var year: Int = (days + 719_528) / 366
        while daysSinceEpoch(year: year + 1, month: 1) <= days { year += 1 }
        let month: Int = (1...12).last { daysSinceEpoch(year: year, month: $0) <= days } ?? 1
        let day: Int = days - daysSinceEpoch(year: year, month: month) + 1
        return CivilTime(
            year: year, month: month, day: day, hour: rest / 3600, minute: rest / 60 % 60, second: rest % 60)
    }
}

extension Date {
    /// Reads RFC 3339, with any fraction and offset, or a date alone as midnight UTC.
    init?(rfc3339 text: String) {
        var rest = ArraySlice<UInt8>(text.utf8)
        func skip(_ set: String) -> Bool { rest.first?.isOne(of: set) == true && rest.popFirst() != nil }
        func digits(_ count: Int) -> Int? {
            guard rest.count >= count, rest.prefix(count).allSatisfy(\.isDigit) else { return nil }
            defer { rest.removeFirst(count) }
            return rest.prefix(count).reduce(0) { $0 * 10 + Int($1 - 0x30) }
        }
        guard let year = digits(4), skip("-"), let month = digits(2), skip("-"), let day = digits(2) else { return nil }
        var time = CivilTime(year: year, month: month, day: day)
        var shift: Double = 0
        if skip("Tt ") {
            guard let hour = digits(2), skip(":"), let minute = digits(2), skip(":"), let second = digits(2) else {
                return nil
            }
            (time.hour, time.minute, time.second) = (hour, minute, second)
            if skip(".") {
                let fraction: ArraySlice<UInt8> = rest.prefix(while: \.isDigit)
                guard !fraction.isEmpty else { return nil }
                shift = Double("0." + String(utf8: fraction.prefix(18))) ?? 0
                rest.removeFirst(fraction.count)
            }
            if !skip("Zz") {
                let sign: Double = rest.first == UInt8(ascii: "-") ? 1 : -1
                guard skip("+-"), let hours = digits(2), hours < 24 else { return nil }
                guard let minutes = skip(":") || !rest.isEmpty ? digits(2) : 0, minutes < 60 else { return nil }
                shift += sign * Double(hours * 3600 + minutes * 60)
            }
        }
        guard rest.isEmpty, let date = time.date else { return nil }
        self = date + shift
    }

    /// RFC 3339 in UTC, with as much of a microsecond fraction as is needed; nil outside the years 0 to 9999.
    var rfc3339: String? {
        let whole: Double = timeIntervalSince1970.rounded(.down)
        let micros: Double = ((timeIntervalSince1970 - whole) * 1e6).rounded()
        guard let time = CivilTime.at(micros == 1e6 ? whole + 1 : whole) else { return nil }
        func padded(_ value: Int, _ width: Int = 2) -> String { String(("00000" + String(value)).suffix(width)) }
        let fraction = Int(micros) % 1_000_000
        let tail: String = fraction == 0 ? "" : "." + padded(fraction, 6).prefix(fraction % 1000 == 0 ? 3 : 6)
        return "\(padded(time.year, 4))-\(padded(time.month))-\(padded(time.day))"
            + "T\(padded(time.hour)):\(padded(time.minute)):\(padded(time.second))\(tail)Z"
    }
}
