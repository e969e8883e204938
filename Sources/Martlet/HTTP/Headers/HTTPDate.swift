import Foundation

extension Date {
    private static let months: [String] = [
        "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
    ]

    private static let maxHTTPDateLength = 40
    /// What follows the weekday in an HTTP date, with "0" for each digit and "a" for each letter.
    private static let shapesWithZone: [String] = [
        "00 aaa 0000 00:00:00 aaa", "0 aaa 0000 00:00:00 aaa", "00-aaa-00 00:00:00 aaa",
    ]
    private static let asctimeShapes = ["aaa 00 00:00:00 0000", "aaa 0 00:00:00 0000"]

    /// Reads the three forms of RFC 9110 §5.6.7, and nothing looser, because a cache must treat an invalid date as
    /// expired.
    init?(httpDate text: String) {
        guard text.utf8.count <= Self.maxHTTPDateLength else { return nil }
        let words = text.lowercased().split(separator: " ").map(String.init)
        guard let weekday = words.first else { return nil }
        let rest = words.dropFirst().joined(separator: " ")
        let shape: String = Self.shape(of: rest)
        let isGMTForm = weekday.hasSuffix(",") && Self.shapesWithZone.contains(shape) && words.last == "gmt"
        guard isGMTForm || Self.asctimeShapes.contains(shape) else { return nil }
        self.init(cookieDate: rest)
    }

    /// Finds a time, day, month and year in any order and spelling, by RFC 6265 §5.1.1.
    init?(cookieDate text: String) {
        var clock: (hour: Int, minute: Int, second: Int)?
        var day: Int?
        var month: Int?
        var year: Int?
        for token in text.utf8.split(whereSeparator: Self.isDelimiter) {
            if clock == nil, let value = Self.clock(in: token) {
                clock = value
            } else if day == nil, let value = Self.leadingNumber(in: token, digits: 1...2) {
                day = value
            } else if month == nil, let index = Self.months.firstIndex(of: String(utf8: token.prefix(3)).lowercased()) {
                month = index + 1
            } else if year == nil, let value = Self.leadingNumber(in: token, digits: 2...4) {
                year = Self.fullYear(value)
            }
        }
        guard let (hour, minute, second) = clock, let day, let month, let year, year >= 1601 else { return nil }
        let time = CivilTime(year: year, month: month, day: day, hour: hour, minute: minute, second: second)
        guard let date = time.date else { return nil }
        self = date
    }

    private static func shape(of text: String) -> String {
        let bytes: [UInt8] = text.utf8.map { byte in
            if byte.isDigit { return UInt8(ascii: "0") }
            return byte.isLetter ? UInt8(ascii: "a") : byte
        }
        return String(utf8: bytes)
    }

    /// A tab, a space, or any punctuation but the colon.
    private static func isDelimiter(_ byte: UInt8) -> Bool {
        if byte.isDigit || byte.isLetter || byte == UInt8(ascii: ":") { return false }
        let isPrintable = byte.isASCII && !byte.isControl
        return isPrintable || byte == UInt8(ascii: "\t")
    }

    /// Reads `8:49:37`. Other text may follow the seconds.
    private static func clock(in token: Substring.UTF8View) -> (hour: Int, minute: Int, second: Int)? {
        let parts = token.split(separator: UInt8(ascii: ":"), maxSplits: 2, omittingEmptySubsequences: false)
        let numbers: [Int] = parts.compactMap { leadingNumber(in: $0, digits: 1...2) }
        guard numbers.count == 3, parts[0].allSatisfy(\.isDigit), parts[1].allSatisfy(\.isDigit) else { return nil }
        return (numbers[0], numbers[1], numbers[2])
    }

    private static func leadingNumber(in token: Substring.UTF8View, digits: ClosedRange<Int>) -> Int? {
        let run = String(utf8: token.prefix(while: \.isDigit))
        return digits.contains(run.utf8.count) ? Int(run) : nil
    }

    /// A year of two digits lies between 1970 and 2069.
    private static func fullYear(_ year: Int) -> Int {
        switch year {
        case ..<70: 2000 + year
        case ..<100: 1900 + year
        default: year
        }
    }
}

extension Request.Headers {
    /// The first field of that name as an HTTP date; nil if it is absent or is not one.
    public func date(for name: String) -> Date? { values(for: name).first.flatMap(Date.init(httpDate:)) }
}
