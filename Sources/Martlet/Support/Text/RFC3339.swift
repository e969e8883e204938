import Foundation

extension Date {
    /// Reads RFC 3339, with any fraction and offset, or a day alone as its midnight.
    ///
    /// With a `zone`, a day or a time that has no offset is local time in that zone. With no `zone`, a day is in UTC
    /// and a time must have an offset.
    package init?(rfc3339 text: String, zone: TimeZone? = nil) {
        guard let date = text.withBytes({ Date(rfc3339: UnsafeRawBufferPointer($0), zone: zone) }) else { return nil }
        self = date
    }

    init?(rfc3339 bytes: UnsafeRawBufferPointer, zone: TimeZone?) {
        var reader = RFC3339Reader(bytes: bytes)
        guard let components = reader.read(), let localTime = components.time.date else { return nil }
        if let offset = components.offset {
            self = (localTime - offset).adding(fraction: components.fraction)
        } else if let zone {
            self = Self.instant(ofLocalTime: localTime, in: zone).adding(fraction: components.fraction)
        } else {
            guard components.isDateOnly else { return nil }
            self = localTime
        }
    }

    /// It never rounds up to the next second, which would put .NET's largest date into the year 10000.
    private func adding(fraction: TimeInterval) -> Date {
        let seconds = timeIntervalSinceReferenceDate
        return Date(timeIntervalSinceReferenceDate: min(seconds + fraction, (seconds + 1).nextDown))
    }

    /// A local time that a daylight-saving change repeats or skips is read with the offset from before the change.
    private static func instant(ofLocalTime localTime: Date, in zone: TimeZone) -> Date {
        let day: TimeInterval = 24 * 3600
        let offsets: [Int] = [localTime - day, localTime + day].map(zone.secondsFromGMT)
        let fitting: Int? = offsets.first { zone.secondsFromGMT(for: localTime - TimeInterval($0)) == $0 }
        return localTime - TimeInterval(fitting ?? offsets[0])
    }

    /// RFC 3339 in UTC, with as much of a microsecond fraction as is needed; nil outside the years 0 to 9999.
    package var rfc3339: String? {
        let text = String(unsafeUninitializedCapacity: Self.maxRFC3339Length) {
            writeRFC3339(to: UnsafeMutableRawBufferPointer($0)) ?? 0
        }
        return text.isEmpty ? nil : text
    }

    static var maxRFC3339Length: Int { "0000-00-00T00:00:00.000000Z".utf8.count }

    /// Writes the text of `rfc3339`, and returns its length.
    func writeRFC3339(to text: UnsafeMutableRawBufferPointer) -> Int? {
        var seconds = timeIntervalSince1970.rounded(.down)
        var microseconds = ((timeIntervalSince1970 - seconds) * 1e6).rounded()
        if microseconds == 1e6 {
            seconds += 1
            microseconds = 0
        }
        guard let time = CivilTime.at(seconds) else { return nil }
        let fraction = Int(microseconds)
        var length = 0
        @inline(__always)
        func add(_ value: Int, digits: Int, then mark: Unicode.Scalar) {
            var rest = UInt32(truncatingIfNeeded: value)
            for place in (length..<length + digits).reversed() {
                text[place] = UInt8(ascii: "0") + UInt8(rest % 10)
                rest /= 10
            }
            text[length + digits] = UInt8(ascii: mark)
            length += digits + 1
        }
        add(time.year, digits: 4, then: "-")
        add(time.month, digits: 2, then: "-")
        add(time.day, digits: 2, then: "T")
        add(time.hour, digits: 2, then: ":")
        add(time.minute, digits: 2, then: ":")
        add(time.second, digits: 2, then: fraction == 0 ? "Z" : ".")
        if !fraction.isMultiple(of: 1000) {
            add(fraction, digits: 6, then: "Z")
        } else if fraction > 0 {
            add(fraction / 1000, digits: 3, then: "Z")
        }
        return length
    }
}

/// Each method takes its part from the front of the text, and returns nil if that part is malformed.
private struct RFC3339Reader {
    struct Components {
        var time: CivilTime
        var isDateOnly = false
        var fraction: TimeInterval = 0
        /// The seconds ahead of UTC.
        var offset: TimeInterval?
    }

    /// Ten to this power is still exact in a `Double`, and `Date` cannot hold more digits.
    private static let maxFractionDigits = 15

    let bytes: UnsafeRawBufferPointer
    var index = 0

    private var isAtEnd: Bool { index == bytes.count }
    private var current: UInt8 { index < bytes.count ? bytes[index] : 0 }

    mutating func read() -> Components? {
        guard let year = digits(4), skip("-"), let month = digits(2), skip("-"), let day = digits(2) else { return nil }
        if isAtEnd { return Components(time: CivilTime(year: year, month: month, day: day), isDateOnly: true) }
        guard skip("T") || skip("t") || skip(" ") else { return nil }
        guard let hour = digits(2), skip(":"), let minute = digits(2), skip(":"), let second = digits(2) else {
            return nil
        }
        guard let fraction = fractionOfSecond() else { return nil }
        let time = CivilTime(year: year, month: month, day: day, hour: hour, minute: minute, second: second)
        if isAtEnd { return Components(time: time, fraction: fraction) }
        guard let offset = secondsAheadOfUTC(), isAtEnd else { return nil }
        return Components(time: time, fraction: fraction, offset: offset)
    }

    /// Zero if there is none.
    private mutating func fractionOfSecond() -> TimeInterval? {
        guard skip(".") else { return 0 }
        let start = index
        var numerator: Double = 0
        var denominator: Double = 1
        while let digit = digits(1) {
            guard index - start <= Self.maxFractionDigits else { continue }
            numerator = numerator * 10 + Double(digit)
            denominator *= 10
        }
        return index > start ? numerator / denominator : nil
    }

    /// Reads `Z`, `+01:00`, `+0100` or `+01`.
    private mutating func secondsAheadOfUTC() -> TimeInterval? {
        if skip("Z") || skip("z") { return 0 }
        let sign = current == UInt8(ascii: "-") ? -1 : 1
        guard skip("+") || skip("-"), let hours = digits(2), hours < 24 else { return nil }
        let hasMinutes = skip(":") || !isAtEnd
        guard let minutes = hasMinutes ? digits(2) : 0, minutes < 60 else { return nil }
        return TimeInterval(sign * (hours * 3600 + minutes * 60))
    }

    @inline(__always)
    private mutating func digits(_ count: Int) -> Int? {
        var value = 0
        for _ in 0..<count {
            guard current.isDigit else { return nil }
            value = value &* 10 &+ Int(current &- UInt8(ascii: "0"))
            index &+= 1
        }
        return value
    }

    @inline(__always)
    private mutating func skip(_ mark: Unicode.Scalar) -> Bool {
        guard current == UInt8(ascii: mark) else { return false }
        index += 1
        return true
    }
}
