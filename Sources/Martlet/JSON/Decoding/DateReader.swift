import Foundation

/// Reads a date by whichever of some formats it looks like, so that their order does not matter.
struct DateReader: Sendable {
    static let rfc3339 = DateReader([.rfc3339])

    private var readsText = false
    private var timeZone: TimeZone?
    private var dayZone: TimeZone?
    private var unitsPerSecond: Set<Double> = []

    init(_ formats: [JSONCoding.DateFormat]) {
        for format in formats {
            switch format.form {
            case .rfc3339: break
            case .localTime(let zone): timeZone = timeZone ?? zone
            case .day(let zone): dayZone = dayZone ?? zone
            case .number(let perSecond):
                unitsPerSecond.insert(perSecond)
                continue
            }
            readsText = true
        }
    }

    @Sendable
    func read(from decoder: any Decoder) throws -> Date {
        guard readsText else { return try date(from: Double(from: decoder), in: decoder) }
        let text = Result { try String(from: decoder) }
        if let date = try? date(from: text.get()) { return date }
        if let number = try? Double(from: decoder) {
            guard unitsPerSecond.isEmpty else { return try date(from: number, in: decoder) }
            if case .failure(DecodingError.typeMismatch(let type, let context)) = text {
                let cause =
                    "expected a date as text, found a number; JSONCoding's readingDates(.secondsSince1970) reads that"
                throw DecodingError.typeMismatch(type, .init(codingPath: context.codingPath, debugDescription: cause))
            }
        }
        throw DecodingError.corrupt(expectation(for: try text.get()), at: decoder.codingPath)
    }

    private func date(from text: String) -> Date? {
        let isDayAlone = text.utf8.count == "0000-00-00".utf8.count
        return Date(rfc3339: text, zone: isDayAlone ? dayZone ?? timeZone : timeZone ?? dayZone)
    }

    private func date(from number: Double, in decoder: any Decoder) throws -> Date {
        guard unitsPerSecond.count == 1, let perSecond = unitsPerSecond.first else {
            let cause = "seconds cannot be told from milliseconds; give readingDates only one of them"
            throw DecodingError.corrupt(cause, at: decoder.codingPath)
        }
        return Date(timeIntervalSince1970: number / perSecond)
    }

    private func expectation(for text: String) -> String {
        guard timeZone == nil, dayZone == nil else { return "expected an RFC 3339 date, such as 2024-03-01T10:00:00" }
        let cause = "expected an RFC 3339 date with a time zone, such as 2024-03-01T10:00:00Z"
        guard Date(rfc3339: text, zone: .gmt) != nil else { return cause }
        return cause + "; JSONCoding's readingDates(.localTime(in:)) reads one with no zone"
    }
}
