import Foundation

extension JSONCoding {
    /// How dates look in JSON, for ``JSONCoding/readingDates(_:)`` and ``JSONCoding/writingDates(_:forKeys:)``.
    public struct DateFormat: Sendable {
        private enum Form: Sendable {
            case rfc3339
            case localTime(TimeZone)
            case day(TimeZone)
            case number(perSecond: Double)
        }

        private let form: Form

        /// `2024-03-01T10:00:00Z`, the default. It reads any fraction and offset, and a day alone as midnight UTC.
        public static let rfc3339 = DateFormat(form: .rfc3339)

        /// `1709287200`, with any fraction.
        public static let secondsSince1970 = DateFormat(form: .number(perSecond: 1))

        /// `1709287200000`. It is written as a whole number.
        public static let millisecondsSince1970 = DateFormat(form: .number(perSecond: 1000))

        /// `2024-03-01T10:00:00`, on the clocks of a time zone. It also reads a day alone, and a time with its own
        /// offset.
        public static func localTime(in zone: TimeZone = .gmt) -> DateFormat { DateFormat(form: .localTime(zone)) }

        /// `1990-05-01`, in a time zone. It reads all that ``localTime(in:)`` does.
        public static func day(in zone: TimeZone = .gmt) -> DateFormat { DateFormat(form: .day(zone)) }

        func read(from decoder: any Decoder) throws -> Date {
            let zone: TimeZone?
            switch form {
            case .number(let perSecond): return Date(timeIntervalSince1970: try Double(from: decoder) / perSecond)
            case .localTime(let own), .day(let own): zone = own
            case .rfc3339: zone = nil
            }
            let text = try Self.text(from: decoder)
            if let date = Date(rfc3339: text, zone: zone) { return date }
            var cause = "expected an RFC 3339 date with a time zone, such as 2024-03-01T10:00:00Z"
            if zone != nil {
                cause = "expected an RFC 3339 date, such as 2024-03-01T10:00:00"
            } else if Date(rfc3339: text, zone: .gmt) != nil {
                cause += "; JSONCoding's readingDates(.localTime(in:)) reads one with no zone"
            }
            throw DecodingError.corrupt(cause, at: decoder.codingPath)
        }

        func write(_ date: Date, to encoder: any Encoder) throws {
            let text: String?
            switch form {
            case .number(let perSecond):
                let number = date.timeIntervalSince1970 * perSecond
                return try (perSecond == 1 ? number : number.rounded()).encode(to: encoder)
            case .rfc3339: text = date.rfc3339
            case .localTime(let zone): text = Self.localTimeText(of: date, in: zone)
            case .day(let zone): text = Self.localTimeText(of: date, in: zone)?.cut(at: "T").head
            }
            guard let text else {
                // To describe a date that is not a number would trap.
                let seconds = date.timeIntervalSince1970
                throw EncodingError.invalid(
                    seconds, "the date lies outside the years 0 to 9999", at: encoder.codingPath)
            }
            try text.encode(to: encoder)
        }

        private static func text(from decoder: any Decoder) throws -> String {
            do {
                return try String(from: decoder)
            } catch DecodingError.typeMismatch(let type, let context) where (try? Double(from: decoder)) != nil {
                let cause =
                    "expected a date as text, found a number; JSONCoding's readingDates(.secondsSince1970) reads that"
                throw DecodingError.typeMismatch(type, .init(codingPath: context.codingPath, debugDescription: cause))
            }
        }

        /// RFC 3339 without its `Z`.
        private static func localTimeText(of date: Date, in zone: TimeZone) -> String? {
            guard date.rfc3339 != nil else { return nil }
            return (date + TimeInterval(zone.secondsFromGMT(for: date))).rfc3339.map { String($0.dropLast()) }
        }
    }
}
