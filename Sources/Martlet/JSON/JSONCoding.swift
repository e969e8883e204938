import Foundation

/// How a service turns models into JSON and back.
///
/// By default dates are RFC 3339 and keys are written in sorted order. The rules are set on Foundation's coders, and
/// Martlet's own, which are several times faster, follow them.
public struct JSONCoding: Sendable {
    private struct Setup: Sendable {
        var decoder: @Sendable (JSONDecoder) -> Void
        var encoder: @Sendable (JSONEncoder) -> Void
        /// The rules, read once from Foundation's coders. Nil if the user gave a closure: it may not always set the
        /// same rules, so it runs for each use.
        var decoding: DecodingRules?
        var encoding: EncodingRules?
    }

    @Boxed private var setup: Setup

    /// Rules that start from the defaults. Each closure changes what it needs to.
    public init(
        decoder: @escaping @Sendable (JSONDecoder) -> Void = { _ in },
        encoder: @escaping @Sendable (JSONEncoder) -> Void = { _ in }
    ) {
        setup = Setup(decoder: decoder, encoder: encoder)
    }

    /// The defaults.
    public static let standard = JSONCoding().withFixedRules()

    /// The defaults, with `snake_case` keys on the wire for `camelCase` properties.
    public static let snakeCase = JSONCoding(
        decoder: { $0.keyDecodingStrategy = .convertFromSnakeCase },
        encoder: { $0.keyEncodingStrategy = .convertToSnakeCase }
    ).withFixedRules()

    /// These rules, with dates read in another format: `.snakeCase.readingDates(.localTime())`.
    public func readingDates(_ format: DateFormat) -> JSONCoding {
        var coding = self
        coding.setup.decoder = { [earlier = setup.decoder] decoder in
            earlier(decoder)
            decoder.dateDecodingStrategy = .custom { try format.read(from: $0) }
        }
        coding.setup.decoding?.date = { try format.read(from: $0) }
        return coding
    }

    /// These rules, with dates written in another format: `.snakeCase.writingDates(.day(), forKeys: ["birthday"])`.
    ///
    /// - Parameters:
    ///   - format: How the dates look.
    ///   - keys: The names, as the model or the dictionary spells them, of the values that this is for; nil for every
    ///   date.
    public func writingDates(_ format: DateFormat, forKeys keys: Set<String>? = nil) -> JSONCoding {
        var coding = self
        coding.setup.encoder = { [earlier = setup.encoder] encoder in
            earlier(encoder)
            let other: EncodingRules.Writer<Date>? = EncodingRules.writer(for: encoder.dateEncodingStrategy)
            encoder.dateEncodingStrategy = .custom { date, encoder in
                guard let keys, let other else { return try format.write(date, to: encoder) }
                let isChosen = PathStep.lastKey(of: encoder.codingPath).map(keys.contains) ?? false
                if isChosen { try format.write(date, to: encoder) } else { try other(date, encoder) }
            }
        }
        if setup.encoding != nil { coding.setup.encoding = EncodingRules(coding.makeEncoder()) }
        return coding
    }

    var fixedDecodingRules: DecodingRules? { setup.decoding }
    var fixedEncodingRules: EncodingRules? { setup.encoding }

    func makeDecoder() -> JSONDecoder {
        let decoder = JSONDecoder()
        decoder.dateDecodingStrategy = .custom { try DateFormat.rfc3339.read(from: $0) }
        setup.decoder(decoder)
        return decoder
    }

    func makeEncoder() -> JSONEncoder {
        let encoder = JSONEncoder()
        encoder.outputFormatting = [.sortedKeys, .withoutEscapingSlashes]
        encoder.dateEncodingStrategy = .custom { try DateFormat.rfc3339.write($0, to: $1) }
        setup.encoder(encoder)
        return encoder
    }

    /// Caches the rules. Only for Martlet's own closures, which do not change the date strategy.
    private func withFixedRules() -> JSONCoding {
        var coding = self
        coding.setup.decoding = DecodingRules(makeDecoder())
        coding.setup.decoding?.date = nil
        coding.setup.encoding = EncodingRules(makeEncoder())
        coding.setup.encoding?.date = nil
        return coding
    }
}
