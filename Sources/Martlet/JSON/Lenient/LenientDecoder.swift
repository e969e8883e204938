import Foundation

/// Decodes a value strictly, and only if that fails looks inside it for something to convert or to lose.
///
/// So a value that fits is read as it always is, which a model that tries one type after another relies on.
struct LenientDecoder: Decoder, SingleValueDecodingContainer {
    let strict: ModelDecoder
    let log: LossLog

    var codingPath: [any CodingKey] { strict.codingPath }
    var userInfo: [CodingUserInfoKey: Any] { strict.userInfo }

    static func decode<Model: Decodable>(_ type: Model.Type, from root: ModelDecoder) throws -> (
        model: Model, losses: [JSONCoding.Loss]
    ) {
        let log = LossLog(root: root.token)
        root.document.misfits = []
        let model: Model = try LenientDecoder(strict: root, log: log).decode(type)
        return (model, try log.losses(in: root.document))
    }

    func container<Key: CodingKey>(keyedBy type: Key.Type) throws -> KeyedDecodingContainer<Key> {
        KeyedDecodingContainer(LenientKeyedReader(object: try strict.object(keyedBy: type), log: log))
    }

    func unkeyedContainer() throws -> any UnkeyedDecodingContainer {
        LenientUnkeyedReader(elements: try UnkeyedReader(strict), log: log)
    }

    func singleValueContainer() -> any SingleValueDecodingContainer { self }

    func decodeNil() -> Bool { strict.decodeNil() }

    func decode<Model: Decodable>(_ type: Model.Type) throws -> Model {
        if let scalar = type as? any LenientScalar.Type {
            return try scalar.converted(from: strict).map(forceCast) ?? strict.value(type)
        }
        let plan: DecodingPlan = strict.document.plan(for: type)
        switch plan {
        case .date: return forceCast(try date())
        case .data, .url, .json: return try strict.value(type, by: plan)
        default: break
        }
        if !strict.isKnownMisfit(for: type), let model = try? strict.value(type, by: plan) { return model }
        let earlierLosses = log.entries.count
        do {
            guard let container = type as? any LenientContainer.Type else { return try type.init(from: self) }
            return forceCast(try container.init(leniently: self))
        } catch {
            log.rollBack(to: earlierLosses)
            throw error
        }
    }

    /// Nil for `null`, and for a value that does not fit.
    func optional<Model: Decodable>(_ type: Model.Type) throws -> Model? {
        decodeNil() ? nil : try orLost { try decode(type) }
    }

    /// What `read` makes of this value, or nil once its loss has been recorded.
    func orLost<Value>(_ read: () throws -> Value) throws -> Value? {
        do { return try read() } catch {
            try log.lose(strict.token, to: error)
            return nil
        }
    }

    /// Reads each child of an array or an object, and leaves out those that do not fit.
    func fittingChildren<Value>(by read: (LenientDecoder) throws -> Value) throws -> [Value] {
        let earlierLosses = log.entries.count
        var values: [Value] = []
        var doesAnyFit = false
        for token in strict.document.tape.children(of: strict.token) {
            let child = LenientDecoder(strict: strict.moved(to: token), log: log)
            if let value = try child.orLost({ try read(child) }) { values.append(value) }
            if log.entries.last?.token != token { doesAnyFit = true }
        }
        // An empty list would pass for the server's answer.
        if strict.token == log.root, !doesAnyFit, let first = log.entries[earlierLosses...].first { throw first.error }
        return values
    }

    /// A timestamp may be a number in text.
    private func date() throws -> Date {
        do { return try strict.date() } catch {
            guard strict.kind != .null, let date = try? strict.document.rules.date?(self) else { throw error }
            return date
        }
    }
}
