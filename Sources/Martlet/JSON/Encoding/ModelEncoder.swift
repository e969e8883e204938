import Foundation

/// Encodes one value, with the bytes and the errors of Foundation's `JSONEncoder`.
final class ModelEncoder: Encoder {
    let state: EncodingState
    let depth: Int
    @exclusivity(unchecked) var value: EncodedValue
    @exclusivity(unchecked) var parent: ModelEncoder?
    /// The key of a member. An element has only its `index`.
    @exclusivity(unchecked) var key: (any CodingKey)?
    @exclusivity(unchecked) var index = 0
    /// Whether the value has gone into its parent. As in Foundation, what a model writes here afterwards is dropped.
    @exclusivity(unchecked) var isClosed = false
    /// The encoder of the last child, whose buffers the next child uses.
    @exclusivity(unchecked) var spare: ModelEncoder?
    /// The places of an object's first members by their names, once a nested container has been asked for.
    @exclusivity(unchecked) var placesByName: (places: [String: Int], count: Int)?

    init(state: EncodingState, depth: Int, value: consuming EncodedValue = EncodedValue()) {
        self.value = value
        self.state = state
        self.depth = depth
    }

    var codingPath: [any CodingKey] {
        sequence(first: self, next: \.parent).filter { $0.parent != nil }.reversed().map {
            $0.key ?? PathKey(index: $0.index)
        }
    }

    var userInfo: [CodingUserInfoKey: Any] { state.rules.userInfo }

    func container<Key: CodingKey>(keyedBy type: Key.Type) -> KeyedEncodingContainer<Key> {
        state.containers.writerMaker(keyedBy: type).container(for: opened(as: .object))
    }

    func unkeyedContainer() -> any UnkeyedEncodingContainer { UnkeyedWriter(array: opened(as: .array)) }

    func singleValueContainer() -> any SingleValueEncodingContainer { self }

    @inline(__always)
    func write<Model: Encodable>(_ model: Model) throws { try write(model, by: state.plan(for: Model.self)) }

    @inline(__always)
    func write<Model: Encodable>(_ model: Model, by plan: EncodingPlan) throws {
        guard depth < DeepStack.safeDepth else { return try writeOnDeepStack(model, by: plan) }
        try writeOnCurrentStack(model, by: plan)
    }

    /// Makes this value a container of that kind, unless it is one already.
    @inline(never)
    func opened(as kind: EncodedValue.Kind) -> ModelEncoder {
        guard value.kind == .blank, depth < JSON.maxDepth else { return reopened(as: kind) }
        value.kind = kind
        if kind == .array { value.output.append("[") }
        return self
    }

    /// Writes a `JSON` value with its own key order and digits. Returns false if the model has already encoded
    /// something here, or the value cannot be written.
    func writeVerbatim(_ json: JSON) -> Bool {
        guard value.kind == .blank, let text = try? JSONWriter.write(json, pretty: false, strict: true) else {
            return false
        }
        setText { $0.append(text) }
        return true
    }

    /// If this value is already a container, the container is kept and the text is dropped, as in Foundation.
    @inline(__always)
    func setText(_ write: (inout JSONOutput) -> Void) {
        if value.kind == .text { fail("two values were encoded in one place") }
        guard value.kind == .blank else { return }
        value.kind = .text
        write(&value.output)
    }

    @inline(__always)
    private func writeOnCurrentStack<Model: Encodable>(_ model: Model, by plan: EncodingPlan) throws {
        switch plan {
        case .model: try model.encode(to: self)
        case .collection(let collection): try collection.write(model, to: self)
        default: try writeLeaf(model, by: plan)
        }
    }

    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    private func writeOnDeepStack<Model: Encodable>(_ model: Model, by plan: EncodingPlan) throws {
        // Stop at the first failure, or a model that contains itself would recurse for ever.
        if let failure = state.failure { throw failure }
        guard !state.isOnDeepStack else { return try writeOnCurrentStack(model, by: plan) }
        state.isOnDeepStack = true
        defer { state.isOnDeepStack = false }
        try DeepStack.run { try self.writeOnCurrentStack(model, by: plan) }
    }

    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    private func writeLeaf<Model: Encodable>(_ model: Model, by plan: EncodingPlan) throws {
        switch plan {
        case .plain(let plain)
        where value.kind == .blank && depth < JSON.maxDepth && value.output.append(model, as: plain):
            value.kind = .text
        case .date, .plain(.date): try write(date: identityCast(model))
        case .data: try write(data: identityCast(model))
        case .url: write(url: identityCast(model))
        case .decimal: try write(decimal: identityCast(model))
        case .duration: try write(duration: identityCast(model))
        case .model, .plain, .collection: try model.encode(to: self)
        }
    }

    @inline(never)
    private func reopened(as kind: EncodedValue.Kind) -> ModelEncoder {
        if value.kind == .text { splitText() }
        guard value.kind != kind else { return self }
        let isTooDeep = depth >= JSON.maxDepth
        fail(
            isTooDeep
                ? "the model nests deeper than \(JSON.maxDepth) levels" : "two kinds of value were encoded in one place"
        )
        // Give the model a container that has no place in the output, so that its further writes are discarded. It has
        // no parent, or a chain of them would be released by a recursion as deep.
        let stray = ModelEncoder(state: state, depth: depth)
        stray.value.kind = kind
        stray.isClosed = true
        return stray
    }

    /// Makes the whole text of an array or an object a container again, so that the model can add to it.
    private func splitText() {
        let text = Data(value.output.reading { $0.array(in: 0..<$0.count) })
        guard let json = try? JSON.parse(text), json.isContainer else { return }
        value.reset()
        if let members = json.objectMembers {
            value.kind = .object
            for (name, member) in members { addMember(name, converting: false) { $0.appendPlain(member.description) } }
        } else {
            value.kind = .array
            value.output.append(text.dropLast())
            value.elementCount = json.array?.count ?? 0
        }
    }

    @inline(never)
    private func fail(_ cause: String) {
        if state.failure == nil { state.failure = .invalid(cause, cause, at: codingPath) }
    }
}
