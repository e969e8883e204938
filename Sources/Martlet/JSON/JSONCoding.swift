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
        var lossReporter: LossReporter?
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
    ///
    /// A property is read under the key that it is written with, so `userID` and `userId` both stand for `user_id`.
    public static let snakeCase = JSONCoding(
        decoder: { $0.keyDecodingStrategy = .convertFromSnakeCase },
        encoder: { $0.keyEncodingStrategy = .convertToSnakeCase }
    ).withFixedRules()

    /// These rules, with dates read in other formats: `.snakeCase.readingDates(.rfc3339, .secondsSince1970)`.
    ///
    /// Each date is read by the format that it looks like. Seconds look like milliseconds, so give only one of those.
    public func readingDates(_ format: DateFormat, _ others: DateFormat...) -> JSONCoding {
        let reader = DateReader([format] + others)
        var coding = self
        coding.setup.decoder = { [earlier = setup.decoder] decoder in
            earlier(decoder)
            decoder.dateDecodingStrategy = .custom(reader.read)
        }
        coding.setup.decoding?.date = reader.read
        return coding
    }

    /// These rules, with dates written in another format: `.writingDates(.day(in: .current), forKeys: ["birthday"])`.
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

    /// These rules, but one odd value does not fail a whole response. <doc:WorkingWithJSON> has the details.
    ///
    /// A number in text, text for a number, and 0, 1, "true" or "false" for a Bool are converted, if that is exact. An
    /// optional that does not fit is nil, and an element that does not fit is left out.
    ///
    /// - Parameter report: Gets each loss, once a model has been decoded and before you get it, on the same thread.
    public func lenient(_ report: @escaping @Sendable (Loss) -> Void) -> JSONCoding {
        var coding = self
        coding.lossReporter = LossReporter(report: report)
        return coding
    }

    /// Nil unless decoding is lenient.
    var lossReporter: LossReporter? {
        get { setup.lossReporter }
        set { setup.lossReporter = newValue }
    }

    var fixedDecodingRules: DecodingRules? { setup.decoding }
    var fixedEncodingRules: EncodingRules? { setup.encoding }

    func makeDecoder() -> JSONDecoder {
        let decoder = JSONDecoder()
        decoder.dateDecodingStrategy = .custom(DateReader.rfc3339.read)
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
        if var rules = DecodingRules(makeDecoder()) {
            rules.date = nil
            rules.readsKeysAsWritten = rules.convertsKeys
            coding.setup.decoding = rules
        }
        coding.setup.encoding = EncodingRules(makeEncoder())
        coding.setup.encoding?.date = nil
        return coding
    }
}
