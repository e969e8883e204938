import Foundation

/// A Gregorian date and time in UTC.
///
/// Foundation's formatters each read only one format, turn 30 February into March, and keep only milliseconds.
struct CivilTime {
    var year: Int
    var month: Int
    var day: Int
    var hour = 0
    var minute = 0
    var second = 0

    private static let years: ClosedRange<Int> = 0...9999
    /// The calendar repeats itself every 400 years.
    private static let secondsIn400Years: TimeInterval = 146_097 * 24 * 3600

    /// Nil if the fields are not a valid date and time. A leap second counts as the second after it.
    var date: Date? {
        guard Self.years.contains(year), (1...12).contains(month), (1...31).contains(day) else { return nil }
        guard hour < 24, minute < 60, second <= 60 else { return nil }
        // Apple's `timegm` refuses years before 1900, so add five 400-year cycles, and subtract them from the result.
        let cycles = year < 1900 ? 5 : 0
        var fields = tm()
        fields.tm_year = Int32(year + cycles * 400 - 1900)
        fields.tm_mon = Int32(month - 1)
        fields.tm_mday = Int32(day)
        let midnight: time_t = timegm(&fields)
        // `timegm` rolls 30 February over into March, and corrects the fields to match.
        guard midnight != -1, fields.tm_mday == Int32(day) else { return nil }
        let startOfDay = TimeInterval(midnight) - TimeInterval(cycles) * Self.secondsIn400Years
        return Date(timeIntervalSince1970: startOfDay + TimeInterval(hour * 3600 + minute * 60 + second))
    }

    /// The time at a whole second since 1970, for the years 0 to 9999.
    static func at(_ seconds: Double) -> CivilTime? {
        var fields = tm()
        guard var moment = time_t(exactly: seconds), gmtime_r(&moment, &fields) != nil else { return nil }
        let time = CivilTime(
            year: Int(fields.tm_year) + 1900, month: Int(fields.tm_mon) + 1, day: Int(fields.tm_mday),
            hour: Int(fields.tm_hour), minute: Int(fields.tm_min), second: Int(fields.tm_sec))
        return years.contains(time.year) ? time : nil
    }
}
