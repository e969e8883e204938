import Foundation

/// Decodes a value strictly, and only if that fails looks inside it for something to convert or to lose.
struct LenientValue {
    let strict: ModelDecoder
    let state: LenientState
    /// Whether a list in which nothing fits is an error here, and not an empty list.
    var needsFittingElement = false

    static func decode<Model: Decodable>(_ type: Model.Type, from root: ModelDecoder) throws -> (
        model: Model, losses: [JSONCoding.Loss]
    ) {
        let state = LenientState(root: root.token)
        root.document.misfits = []
        // An empty list would pass for the server's answer.
        let model: Model = try LenientValue(strict: root, state: state, needsFittingElement: true).decode(type)
        return (model, try state.losses(in: root.document))
    }

    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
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
        guard let container = type as? any LenientContainer.Type else { return try model(type) }
        return forceCast(try state.keepingLossesOnSuccess { try container.init(leniently: self) })
    }

    /// Runs the type's own `init(from:)`, and again each time that a read which has failed it can be made lenient.
    ///
    /// A read whose failure the model catches stays strict, since the model may be trying one type after another.
    func model<Model: Decodable>(_ type: Model.Type) throws -> Model {
        while true {
            let attempt = LenientAttempt(type, at: self)
            do {
                return try state.keepingLossesOnSuccess {
                    try type.init(from: LenientDecoder(strict: strict, attempt: attempt))
                }
            } catch {
                guard attempt.relaxRead(thatThrew: error) else { throw error }
            }
        }
    }

    /// Nil for `null`, and for a value that does not fit.
    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    func optional<Model: Decodable>(_ type: Model.Type) throws -> Model? {
        strict.decodeNil() ? nil : try orLost { try decode(type) }
    }

    /// An array's elements, or an object's values.
    var children: some Sequence<LenientValue> {
        strict.document.tape.children(of: strict.token).lazy.map {
            LenientValue(strict: strict.moved(to: $0), state: state)
        }
    }

    /// Reads each child, and leaves out those that do not fit.
    func fittingChildren<Value>(by read: (LenientValue) throws -> Value) throws -> [Value] {
        let earlierLosses = state.losses.count
        var values: [Value] = []
        var doesAnyFit = false
        for child in children {
            if let value = try child.orLost({ try read(child) }) { values.append(value) }
            if state.losses.last?.token != child.strict.token { doesAnyFit = true }
        }
        if needsFittingElement, !doesAnyFit, let first = state.losses[earlierLosses...].first { throw first.error }
        return values
    }

    /// What `read` makes of this value, or nil once its loss has been recorded.
    private func orLost<Value>(_ read: () throws -> Value) throws -> Value? {
        do { return try read() } catch {
            try state.lose(strict.token, to: error)
            return nil
        }
    }

    /// A timestamp may be a number in text.
    private func date() throws -> Date {
        do { return try strict.date() } catch {
            let decoder = LenientDecoder(strict: strict, attempt: LenientAttempt(Date.self, at: self))
            guard strict.kind != .null, let date = try? strict.document.rules.date?(decoder) else { throw error }
            return date
        }
    }
}
