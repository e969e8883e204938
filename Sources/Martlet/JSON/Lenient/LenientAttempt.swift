/// One run of a model's `init(from:)`. It makes each of the model's reads strictly or leniently, and notes a failure.
final class LenientAttempt {
    private let model: ObjectIdentifier
    private let value: LenientValue
    private var lastFailure: (read: LenientState.Read, token: Int, isOfList: Bool, error: any Error)?

    init(_ model: Any.Type, at value: LenientValue) {
        self.model = ObjectIdentifier(model)
        self.value = value
    }

    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    func decode<Model: Decodable>(_ type: Model.Type, from decoder: ModelDecoder, key: String? = nil) throws -> Model {
        try read(
            type, from: decoder, key: key, strictly: { try decoder.value(type) }, leniently: { try $0.decode(type) })
    }

    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    func optional<Model: Decodable>(_ type: Model.Type, from decoder: ModelDecoder, key: String? = nil) throws -> Model?
    {
        guard !decoder.decodeNil() else { return nil }
        return try read(
            type, from: decoder, key: key, strictly: { try decoder.value(type) }, leniently: { try $0.optional(type) })
    }

    /// Makes a read lenient from now on, if its error is the one that has failed the model. Returns whether it did.
    func relaxRead(thatThrew error: any Error) -> Bool {
        // Errors have no identity, so they are compared by their words. A `DecodingError`'s include its path.
        guard let lastFailure, LenientState.explain(lastFailure.error) == LenientState.explain(error) else {
            return false
        }
        return value.state.relax(lastFailure.read, of: model)
    }

    private func read<Value>(
        _ type: Any.Type, from decoder: ModelDecoder, key: String?, strictly: () throws -> Value,
        leniently: (LenientValue) throws -> Value
    ) throws -> Value {
        let read = LenientState.Read(key: key, type: ObjectIdentifier(type))
        guard value.state.isRelaxed(read, of: model) else {
            do { return try strictly() } catch {
                lastFailure = (read, decoder.token, type is any LenientContainer.Type, error)
                throw error
            }
        }
        // If the model has tried another list here, that one may be meant, and an empty list would hide it.
        let isAlternative = lastFailure?.token == decoder.token && lastFailure?.isOfList == true
        let isOwnValue = decoder.token == value.strict.token
        return try leniently(
            LenientValue(
                strict: decoder, state: value.state,
                needsFittingElement: isAlternative || isOwnValue && value.needsFittingElement))
    }
}
