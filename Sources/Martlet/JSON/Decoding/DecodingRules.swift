import Foundation

/// The strategies of a `JSONDecoder`, in the form that our own decoder follows.
struct DecodingRules: Sendable {
    typealias Reader<Value> = @Sendable (any Decoder) throws -> Value

    /// Boxed, because the size of Foundation's type is known only at run time, which would slow each copy of the rules.
    @Boxed var keys: JSONDecoder.KeyDecodingStrategy
    /// Whether a property is also read under the snake_case key that it is written with, as `userID` under `user_id`.
    var readsKeysAsWritten = false
    /// Nil for RFC 3339.
    var date: Reader<Date>?
    /// Nil for Base64.
    var data: Reader<Data>?
    /// The strings that stand for the infinities and NaN.
    var nonConformingFloats: [String: Double] = [:]
    var userInfo: [CodingUserInfoKey: any Sendable]
    /// Whether Foundation's decoder reads text that is not JSON.
    let allowsOtherSyntax: Bool

    /// Nil if the decoder has a strategy that only Foundation implements.
    init?(_ decoder: JSONDecoder) {
        allowsOtherSyntax = decoder.allowsJSON5 || decoder.assumesTopLevelDictionary
        guard let date = Self.reader(for: decoder.dateDecodingStrategy) else { return nil }
        self.date = date
        userInfo = decoder.userInfo
        keys = decoder.keyDecodingStrategy
        switch keys {
        case .useDefaultKeys, .convertFromSnakeCase, .custom: break
        @unknown default: return nil
        }
        switch decoder.dataDecodingStrategy {
        case .base64: break
        case .deferredToData: data = { try Data(from: $0) }
        case .custom(let read): data = read
        @unknown default: return nil
        }
        if case .convertFromString(let positive, let negative, let nan) = decoder.nonConformingFloatDecodingStrategy {
            nonConformingFloats = Dictionary([(positive, .infinity), (negative, -.infinity), (nan, .nan)]) { first, _ in
                first
            }
        }
    }

    var convertsKeys: Bool { if case .useDefaultKeys = keys { false } else { true } }

    private static func reader(for strategy: JSONDecoder.DateDecodingStrategy) -> Reader<Date>? {
        switch strategy {
        case .deferredToDate: { try Date(from: $0) }
        case .secondsSince1970: { Date(timeIntervalSince1970: try Double(from: $0)) }
        case .millisecondsSince1970: { Date(timeIntervalSince1970: try Double(from: $0) / 1000) }
        case .iso8601: readISO8601
        case .custom(let read): read
        #if canImport(Darwin)
            case .formatted(let formatter): reader(using: formatter)
        #endif
        @unknown default: nil
        }
    }

    private static func reader(using formatter: DateFormatter) -> Reader<Date> {
        { decoder in
            if let date = formatter.date(from: try String(from: decoder)) { return date }
            throw DecodingError.corrupt("expected a date in the formatter's format", at: decoder.codingPath)
        }
    }

    @Sendable
    private static func readISO8601(from decoder: any Decoder) throws -> Date {
        if let date = try? Date.ISO8601FormatStyle().parse(String(from: decoder)) { return date }
        _ = try String(from: decoder)
        // Foundation's error has the path of the date's container, not of the date.
        throw DecodingError.corrupt("expected an ISO 8601 date", at: decoder.codingPath.dropLast())
    }
}
