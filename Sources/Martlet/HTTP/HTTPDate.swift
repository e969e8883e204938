import Foundation

extension Date {
    private static let months: [String] = [
        "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
    ]

    /// Reads the three forms of RFC 9110 §5.6.7, and nothing looser: a cache must take a bad date as past.
    init?(httpDate text: String) {
        guard text.utf8.count <= 40 else { return nil }
        let words: [String] = text.lowercased().split(separator: " ").map(String.init)
        let shape = String(
            utf8: words.dropFirst().joined(separator: " ").utf8.map {
                $0.isDigit ? UInt8(ascii: "0") : $0.isLetter ? UInt8(ascii: "a") : $0
            })
        let zoned: [String] = ["00 aaa 0000 00:00:00 aaa", "0 aaa 0000 00:00:00 aaa", "00-aaa-00 00:00:00 aaa"]
        let isZoned: Bool = zoned.contains(shape) && words.last == "gmt" && words.first?.hasSuffix(",") == true
        guard isZoned || shape == "aaa 00 00:00:00 0000" || shape == "aaa 0 00:00:00 0000" else { return nil }
        self.init(cookieDate: words.dropFirst().joined(separator: " "))
    }

    /// Finds a time, day, month and year in any order and spelling, by RFC 6265 §5.1.1.
    init?(cookieDate text: String) {
        func number(_ token: some Collection<UInt8>, digits: ClosedRange<Int>) -> Int? {
            let run = String(utf8: token.prefix(while: \.isDigit))
            return digits.contains(run.utf8.count) ? Int(run) : nil
        }
        var time: [Int]?
        var (day, month, year): (Int?, Int?, Int?) = (nil, nil, nil)
        for token in text.utf8.split(whereSeparator: {
            $0 == 0x09 || !($0.isDigit || $0.isLetter || $0 == 0x3A || $0 > 0x7E || $0 < 0x20)
        }) {
            let parts: [Substring.UTF8View] = token.split(
                separator: UInt8(ascii: ":"), maxSplits: 2, omittingEmptySubsequences: false)
            let clock: [Int] = parts.compactMap { number($0, digits: 1...2) }
            if time == nil, clock.count == 3, parts.prefix(2).allSatisfy({ $0.allSatisfy(\.isDigit) }) {
                time = clock
            } else if day == nil, let value = number(token, digits: 1...2) {
                day = value
            } else if month == nil, let index = Self.months.firstIndex(of: String(utf8: token.prefix(3)).lowercased()) {
                month = index + 1
            } else if year == nil, let value = number(token, digits: 2...4) {
                year = value < 70 ? value + 2000 : value < 100 ? value + 1900 : value
            }
        }
        guard let time, let day, let month, let year, year >= 1601,
            let date = CivilTime(year: year, month: month, day: day, hour: time[0], minute: time[1], second: time[2])
                .date
        else { return nil }
        self = date
    }
}

extension Request.Headers {
    /// The first field of that name as an HTTP date; nil if it is absent or is not one.
    public func date(for name: String) -> Date? { values(for: name).first.flatMap(Date.init(httpDate:)) }
}
