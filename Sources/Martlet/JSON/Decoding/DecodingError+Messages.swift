import Foundation

extension DecodingError {
    static let maxDetailLength = 300

    static func corrupt(_ cause: String, at path: [any CodingKey]) -> DecodingError {
        .dataCorrupted(Context(codingPath: path, debugDescription: cause))
    }

    var isSyntaxError: Bool { if case .dataCorrupted(let context) = self { context.codingPath.isEmpty } else { false } }

    /// The path and the cause.
    var explanation: String {
        func place(_ keys: [any CodingKey]) -> String { PathStep.text(keys.map(PathStep.init)) }
        switch self {
        case .keyNotFound(let key, let context): return "\(place(context.codingPath + [key])) is missing"
        case .valueNotFound(let type, let context): return "\(place(context.codingPath)) is null, not \(type)"
        case .typeMismatch(_, let context), .dataCorrupted(let context):
            // Foundation explains a number that does not fit its type only by the underlying error.
            let detail: String? = (context.underlyingError as NSError?)?.userInfo[NSDebugDescriptionErrorKey] as? String
            let cause: String = (detail ?? context.debugDescription).printable.wholeWords(within: Self.maxDetailLength)
            return "at \(place(context.codingPath)): \(cause)"
        @unknown default: return "the JSON does not match"
        }
    }

    /// Advice for a key such as `userID`, which Foundation's snake-case strategy never finds.
    func hint(forKeys strategy: JSONDecoder.KeyDecodingStrategy?) -> String {
        guard case .keyNotFound(let key, _) = self, case .convertFromSnakeCase = strategy, !(key is PathKey),
            SnakeCase.roundTrip(key.stringValue) != key.stringValue
        else { return "" }
        return "; snake_case keys are converted first, so name user_id userId, or use JSONCoding.snakeCase"
    }
}
