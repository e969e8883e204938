import Foundation

/// How a service turns models into JSON and back.
///
/// By default dates are RFC 3339 and keys are written in sorted order. Each use gets a new coder, so a service stays
/// a value.
public struct JSONCoding: Sendable {
    @Boxed private var configure: (decoder: @Sendable (JSONDecoder) -> Void, encoder: @Sendable (JSONEncoder) -> Void)

    /// Rules that start from the defaults. Each closure changes what it needs to.
    public init(
        decoder: @escaping @Sendable (JSONDecoder) -> Void = { _ in },
        encoder: @escaping @Sendable (JSONEncoder) -> Void = { _ in }
    ) {
        configure = (decoder, encoder)
    }

    /// The defaults.
    public static let standard = JSONCoding()

    /// The defaults, with `snake_case` keys on the wire for `camelCase` properties.
    public static let snakeCase = JSONCoding(
        decoder: { $0.keyDecodingStrategy = .convertFromSnakeCase },
        encoder: { $0.keyEncodingStrategy = .convertToSnakeCase })

    func read<Model: Decodable>(_ type: Model.Type, fromUTF8 data: Data) throws -> Model {
        if type == JSON.self, let json = try JSONParser.parse(data) as? Model { return json }
        let decoder = JSONDecoder()
        decoder.dateDecodingStrategy = .custom { decoder in
            if let date = Date(rfc3339: try String(from: decoder)) { return date }
            let cause: String = "expected an RFC 3339 date with a time zone, such as 2024-03-01T10:00:00Z"
            throw DecodingError.dataCorrupted(.init(codingPath: decoder.codingPath, debugDescription: cause))
        }
        configure.decoder(decoder)
        do {
            return try decoder.decode(type, from: data)
        } catch let error as DecodingError {
            _ = try JSONParser.parse(data)  // Text that is no JSON at all gets a line and a column.
            var message: String = "Cannot decode \(type): \(Self.explain(error))"
            if case .keyNotFound(let key, _) = error, case .convertFromSnakeCase = decoder.keyDecodingStrategy,
                Self.isUnlikeConvertedKey(key.stringValue)
            {
                message += "; snake_case keys are converted first, so user_id must be named userId"
            }
            throw Problem(.undecodable, message, underlyingError: error)
        }
    }

    /// `path` says where the model stands, for an error's message.
    func write(_ model: any Encodable, at path: () -> [PathStep]) throws -> Data {
        let encoder = JSONEncoder()
        encoder.outputFormatting = [.sortedKeys, .withoutEscapingSlashes]
        encoder.dateEncodingStrategy = .custom { date, encoder in
            guard let text = date.rfc3339 else {
                let cause: String = "the date lies outside the years 0 to 9999"
                throw EncodingError.invalidValue(date, .init(codingPath: encoder.codingPath, debugDescription: cause))
            }
            try text.encode(to: encoder)
        }
        configure.encoder(encoder)
        do {
            return try encoder.encode(model)
        } catch {
            var steps: [PathStep] = path()
            var cause: String = "\(error)"
            if case EncodingError.invalidValue(_, let context) = error {
                steps += context.codingPath.map(PathStep.init)
                cause = context.debugDescription
            }
            let message: String = "Cannot encode the value at \(PathStep.text(steps)): \(cause)"
            throw Problem(.badInput, message, underlyingError: error)
        }
    }

    /// Whether a name has an underscore or two capitals in a row, as `user_id` and `userID` do and `userId` does not.
    private static func isUnlikeConvertedKey(_ name: String) -> Bool {
        name.contains("_") || zip(name, name.dropFirst()).contains { $0.isUppercase && $1.isUppercase }
    }

    private static let maxDetailLength: Int = 300

    private static func explain(_ error: DecodingError) -> String {
        func place(_ keys: [any CodingKey]) -> String { PathStep.text(keys.map(PathStep.init)) }
        switch error {
        case .keyNotFound(let key, let context): return "\(place(context.codingPath + [key])) is missing"
        case .valueNotFound(let type, let context): return "\(place(context.codingPath)) is null, not \(type)"
        case .typeMismatch(_, let context), .dataCorrupted(let context):
            // A number that does not fit its type is explained only by the underlying error.
            let detail: String? = (context.underlyingError as NSError?)?.userInfo[NSDebugDescriptionErrorKey] as? String
            let cause: Substring = (detail ?? context.debugDescription).printable.prefix(maxDetailLength)
            return "at \(place(context.codingPath)): \(cause)"
        @unknown default: return "the JSON does not match"
        }
    }
}
