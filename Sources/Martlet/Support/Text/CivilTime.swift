import Foundation

/// A Gregorian date and time in UTC, in the years 0 to 9999.
///
/// Foundation's formatters each read only one format, turn 30 February into March, and keep only milliseconds. The C
/// library's functions end in 2038 on a watch, where `time_t` has 32 bits. So has `Int`, which must never hold seconds
/// since 1970.
struct CivilTime {
    var year: Int
    var month: Int
    var day: Int
    var hour = 0
    var minute = 0
    var second = 0

    private static let years: Range<Int> = 0..<10_000
    private static let secondsInDay: Int64 = 24 * 3600
    /// The number of 1 January 1970. Day 0 is 1 January of the year 0.
    private static let epochDay = 719_528

    /// Nil if the fields are not a valid date and time. A leap second counts as the second after it.
    var date: Date? {
        guard Self.years.contains(year), (1...12).contains(month), day >= 1 else { return nil }
        guard hour < 24, minute < 60, second <= 60 else { return nil }
        let dayNumber = Self.firstDay(year: year, month: month) + day - 1
        guard dayNumber < Self.firstDay(year: year, month: month + 1) else { return nil }
        let seconds = Int64(dayNumber - Self.epochDay) * Self.secondsInDay + Int64(hour * 3600 + minute * 60 + second)
        return Date(timeIntervalSince1970: TimeInterval(seconds))
    }

    /// The time at a whole second since 1970; nil outside the years 0 to 9999.
    static func at(_ seconds: Double) -> CivilTime? {
        guard let sinceDayZero = Int64(exactly: seconds + Double(Int64(epochDay) * secondsInDay)),
            (0..<Int64(firstDay(year: years.upperBound, month: 1)) * secondsInDay).contains(sinceDayZero)
        else { return nil }
        let (dayNumber, time) = (Int(sinceDayZero / secondsInDay), Int(sinceDayZero % secondsInDay))
        // Each estimate is never too low, and soon corrected.
        var year = dayNumber / 365
        while firstDay(year: year, month: 1) > dayNumber { year -= 1 }
        var month = min((dayNumber - firstDay(year: year, month: 1)) / 28 + 1, 12)
        while firstDay(year: year, month: month) > dayNumber { month -= 1 }
        return CivilTime(
            year: year, month: month, day: dayNumber - firstDay(year: year, month: month) + 1, hour: time / 3600,
            minute: time / 60 % 60, second: time % 60)
    }

    /// The number of a month's first day. Month 13 is the next year's January.
    private static func firstDay(year: Int, month: Int) -> Int {
        // The leap days that have passed are those of the years below this one, of which the year 0 has one.
        let limit = month > 2 ? year + 1 : year
        let leapDays = (limit + 3) / 4 - (limit + 99) / 100 + (limit + 399) / 400
        // This gives the months their 30 or 31 days, and February 30.
        let daysBeforeMonth = (367 * month - 362) / 12 - (month > 2 ? 2 : 0)
        return 365 * year + leapDays + daysBeforeMonth
    }
}
