import Foundation

/// The strategies of a `JSONEncoder`, in the form that our own encoder follows.
struct EncodingRules: Sendable {
    typealias Writer<Value> = @Sendable (Value, any Encoder) throws -> Void

    @Boxed var keys: JSONEncoder.KeyEncodingStrategy
    /// Nil for RFC 3339.
    var date: Writer<Date>?
    /// Nil for Base64.
    var data: Writer<Data>?
    @Boxed var nonConformingFloats: JSONEncoder.NonConformingFloatEncodingStrategy
    var userInfo: [CodingUserInfoKey: any Sendable]

    /// Nil if the encoder has a setting that only Foundation implements.
    init?(_ encoder: JSONEncoder) {
        guard let date = Self.writer(for: encoder.dateEncodingStrategy) else { return nil }
        self.date = date
        userInfo = encoder.userInfo
        nonConformingFloats = encoder.nonConformingFloatEncodingStrategy
        keys = encoder.keyEncodingStrategy
        switch keys {
        case .useDefaultKeys, .convertToSnakeCase, .custom: break
        @unknown default: return nil
        }
        switch encoder.dataEncodingStrategy {
        case .base64: break
        case .deferredToData: data = { try $0.encode(to: $1) }
        case .custom(let write): data = write
        @unknown default: return nil
        }
    }

    static func writer(for strategy: JSONEncoder.DateEncodingStrategy) -> Writer<Date>? {
        switch strategy {
        case .deferredToDate: return { try $0.encode(to: $1) }
        case .secondsSince1970: return { try $0.timeIntervalSince1970.encode(to: $1) }
        case .millisecondsSince1970: return { try (1000 * $0.timeIntervalSince1970).encode(to: $1) }
        case .iso8601: return { try $0.formatted(.iso8601).encode(to: $1) }
        case .custom(let write): return write
        #if canImport(Darwin)
            case .formatted(let formatter): return { try formatter.string(from: $0).encode(to: $1) }
        #endif
        @unknown default: return nil
        }
    }
}

extension EncodingError {
    static func invalid(_ value: Any, _ cause: String, at path: [any CodingKey]) -> EncodingError {
        .invalidValue(value, Context(codingPath: path, debugDescription: cause))
    }
}
