import Foundation

extension JSONCoding {
    /// Decodes the value under `keys`, or with none the whole document.
    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    func read<Model: Decodable>(_ type: Model.Type, fromUTF8 data: Data, at keys: [String] = []) throws -> Model {
        try JSONScanner.checkSize(of: data)
        if type == JSON.self, keys.isEmpty { return forceCast(try JSON.parse(data, coding: self)) }
        let foundation = fixedDecodingRules == nil ? makeDecoder() : nil
        let rules = fixedDecodingRules ?? foundation.flatMap(DecodingRules.init)
        let tape = Result { try JSONScanner.scan(data, coding: self, allowingTrailingCommas: type != JSON.self) }
        do {
            if let rules, case .success(let tape) = tape {
                return try read(type, from: ModelDocument(tape, rules: rules), at: keys)
            }
            guard keys.isEmpty, lossReporter == nil else {
                _ = try tape.get()
                throw Problem(.badInput, "The JSONCoding has a strategy that Martlet's own decoder does not know")
            }
            // Fall back on Foundation, which reads JSON5 and overlooks some syntax errors in values that a model skips.
            return try (foundation ?? makeDecoder()).decode(type, from: data)
        } catch let error as UnrepresentableNumber {
            throw Problem(.undecodable, "Cannot decode \(type): \(error.cause)", underlyingError: error.decodingError)
        } catch let error as DecodingError {
            // Text that is no JSON at all gets a line and a column.
            if case .failure(let problem) = tape, rules?.allowsOtherSyntax == false || error.isSyntaxError {
                throw problem
            }
            let hint: String = error.hint(forKeys: foundation?.keyDecodingStrategy)
            throw Problem(.undecodable, "Cannot decode \(type): \(error.explanation)\(hint)", underlyingError: error)
        }
    }

    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    private func read<Model: Decodable>(_ type: Model.Type, from document: ModelDocument, at keys: [String]) throws
        -> Model
    {
        guard let reporter = lossReporter else { return try document.decode(at: keys) { try $0.value(type) } }
        // Each level takes about twice the stack.
        let (model, losses) = try document.decode(at: keys, safeDepth: DeepStack.safeDepth / 2) {
            try LenientValue.decode(type, from: $0)
        }
        reporter.report(all: losses)
        return model
    }

    /// Returns compact text. `path` gives the model's position in the parameters, for an error's message.
    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    func write(_ model: some Encodable, at path: () -> [PathStep], isForForm: Bool) throws -> Data {
        do {
            if let rules = fixedEncodingRules {
                return try EncodingState(rules: rules, isForForm: isForForm).encode(model)
            }
            let foundation = makeEncoder()
            if let rules = EncodingRules(foundation) {
                return try EncodingState(rules: rules, isForForm: isForForm).encode(model)
            }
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
}
