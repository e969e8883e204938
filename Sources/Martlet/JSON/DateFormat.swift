import Foundation

extension JSONCoding {
    /// How dates look in JSON, for ``JSONCoding/readingDates(_:_:)`` and ``JSONCoding/writingDates(_:forKeys:)``.
    public struct DateFormat: Sendable {
        enum Form: Sendable {
            /// With nil, the fraction has as many digits as it needs.
            case rfc3339(fractionDigits: Int?)
            case localTime(TimeZone)
            case day(TimeZone)
            case number(perSecond: Double)
        }

        private static let fractionDigits = 0...9

        let form: Form

        /// `2024-03-01T10:00:00Z`, the default. It reads any fraction and offset, and a day alone as midnight UTC.
        public static let rfc3339 = DateFormat(form: .rfc3339(fractionDigits: nil))

        /// `1709287200`, with any fraction.
        public static let secondsSince1970 = DateFormat(form: .number(perSecond: 1))

        /// `1709287200000`. It is written as a whole number.
        public static let millisecondsSince1970 = DateFormat(form: .number(perSecond: 1000))

        /// `2024-03-01T10:00:00.000000Z`, always with this many digits, from 0 to 9. It reads any fraction.
        ///
        /// A date is exact to a microsecond. Fewer digits cut its fraction short, and more add zeros.
        public static func rfc3339(fractionDigits: Int) -> DateFormat {
            DateFormat(form: .rfc3339(fractionDigits: fractionDigits))
        }

        /// `2024-03-01T10:00:00`, on the clocks of a time zone. It also reads a day alone, and a time with its own
        /// offset.
        public static func localTime(in zone: TimeZone) -> DateFormat { DateFormat(form: .localTime(zone)) }

        /// `1990-05-01`, in a time zone. It reads all that ``localTime(in:)`` does.
        public static func day(in zone: TimeZone) -> DateFormat { DateFormat(form: .day(zone)) }

        func write(_ date: Date, to encoder: any Encoder) throws {
            // To describe a date that is not a number would trap.
            func invalid(_ cause: String) -> EncodingError {
                .invalid(date.timeIntervalSince1970, cause, at: encoder.codingPath)
            }
            let text: String?
            switch form {
            case .number(let perSecond):
                let number = date.timeIntervalSince1970 * perSecond
                return try (perSecond == 1 ? number : number.rounded()).encode(to: encoder)
            case .rfc3339(nil): text = date.rfc3339
            case .rfc3339(let digits?):
                guard Self.fractionDigits.contains(digits) else { throw invalid("fractionDigits must be from 0 to 9") }
                text = date.rfc3339.map { Self.fixingFraction(of: $0, digits: digits) }
            case .localTime(let zone): text = Self.localTimeText(of: date, in: zone)
            case .day(let zone): text = Self.localTimeText(of: date, in: zone)?.cut(at: "T").head
            }
            guard let text else { throw invalid("the date lies outside the years 0 to 9999") }
            try text.encode(to: encoder)
        }

        private static func fixingFraction(of text: String, digits: Int) -> String {
            let (seconds, fraction) = String(text.dropLast()).cut(at: ".")
            let padded = (fraction ?? "") + String(repeating: "0", count: digits)
            return digits == 0 ? "\(seconds)Z" : "\(seconds).\(padded.prefix(digits))Z"
        }

        /// RFC 3339 without its `Z`.
        private static func localTimeText(of date: Date, in zone: TimeZone) -> String? {
            guard date.rfc3339 != nil else { return nil }
            return (date + TimeInterval(zone.secondsFromGMT(for: date))).rfc3339.map { String($0.dropLast()) }
        }
    }
}
