import Foundation

extension JSONCoding {
    private static let maxDetailLength = 300

    func read<Model: Decodable>(_ type: Model.Type, fromUTF8 data: Data) throws -> Model {
        if type == JSON.self { return forceCast(try JSON.parse(data)) }
        let foundation = fixedDecodingRules == nil ? makeDecoder() : nil
        let rules = fixedDecodingRules ?? foundation.flatMap(DecodingRules.init)
        let tape = Result { try JSONScanner.scan(data, allowingTrailingCommas: true) }
        do {
            if let rules, case .success(let tape) = tape { return try ModelDocument(tape, rules: rules).decode(type) }
            // Fall back on Foundation, which reads JSON5 and overlooks some syntax errors in values that a model skips.
            return try (foundation ?? makeDecoder()).decode(type, from: data)
        } catch let error as UnrepresentableNumber {
            throw Problem(.undecodable, "Cannot decode \(type): \(error.cause)", underlyingError: error.decodingError)
        } catch let error as DecodingError {
            // Text that is no JSON at all gets a line and a column.
            if case .failure(let problem) = tape, rules != nil || Self.isSyntaxError(error) { throw problem }
            let keys: JSONDecoder.KeyDecodingStrategy? = foundation?.keyDecodingStrategy
            let message = "Cannot decode \(type): \(Self.explain(error))\(Self.hint(for: error, keys: keys))"
            throw Problem(.undecodable, message, underlyingError: error)
        }
    }

    /// Returns compact text. `path` gives the model's position in the parameters, for an error's message.
    func write(_ model: some Encodable, at path: () -> [PathStep]) throws -> Data {
        do {
            if let rules = fixedEncodingRules { return try EncodingTree(rules: rules).encode(model) }
            let foundation = makeEncoder()
            if let rules = EncodingRules(foundation) { return try EncodingTree(rules: rules).encode(model) }
            return try JSONWriter.write(JSON.parse(foundation.encode(model)), pretty: false, strict: true)
        } catch {
            var steps: [PathStep] = path()
            var cause: String?
            if case EncodingError.invalidValue(_, let context) = error {
                steps += context.codingPath.map(PathStep.init)
                cause = context.debugDescription
            }
            let message = "Cannot encode the value at \(PathStep.text(steps)): \(cause ?? "\(error)")"
            throw Problem(.badInput, message, underlyingError: error)
        }
    }

    private static func isSyntaxError(_ error: DecodingError) -> Bool {
        if case .dataCorrupted(let context) = error { context.codingPath.isEmpty } else { false }
    }

    private static func explain(_ error: DecodingError) -> String {
        func place(_ keys: [any CodingKey]) -> String { PathStep.text(keys.map(PathStep.init)) }
        switch error {
        case .keyNotFound(let key, let context): return "\(place(context.codingPath + [key])) is missing"
        case .valueNotFound(let type, let context): return "\(place(context.codingPath)) is null, not \(type)"
        case .typeMismatch(_, let context), .dataCorrupted(let context):
            // Foundation explains a number that does not fit its type only by the underlying error.
            let detail: String? = (context.underlyingError as NSError?)?.userInfo[NSDebugDescriptionErrorKey] as? String
            let cause: String = (detail ?? context.debugDescription).printable.wholeWords(within: maxDetailLength)
            return "at \(place(context.codingPath)): \(cause)"
        @unknown default: return "the JSON does not match"
        }
    }

    private static func hint(for error: DecodingError, keys: JSONDecoder.KeyDecodingStrategy?) -> String {
        guard case .keyNotFound(let key, _) = error, case .convertFromSnakeCase = keys else { return "" }
        // No converted key has an underscore or two capitals in a row, as `user_id` and `userID` do.
        let name = key.stringValue
        let hasAdjacentCapitals = zip(name, name.dropFirst()).contains { $0.isUppercase && $1.isUppercase }
        guard name.contains("_") || hasAdjacentCapitals else { return "" }
        return "; snake_case keys are converted first, so name user_id userId, or use JSONCoding.snakeCase"
    }
}
