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
