import Foundation

/// Encodes one value into a draft, with the bytes and the errors of Foundation's `JSONEncoder`.
struct ModelEncoder: Encoder {
    let draft: ModelDraft
    let node: Int

    var codingPath: [any CodingKey] { draft.codingPath(to: node) }
    var userInfo: [CodingUserInfoKey: Any] { draft.rules.userInfo }

    func container<Key: CodingKey>(keyedBy type: Key.Type) -> KeyedEncodingContainer<Key> {
        KeyedEncodingContainer(KeyedWriter(object: opened(as: .object)))
    }

    func unkeyedContainer() -> any UnkeyedEncodingContainer { UnkeyedWriter(array: opened(as: .array)) }

    func singleValueContainer() -> any SingleValueEncodingContainer { self }

    @inline(__always)
    func write<Model: Encodable>(_ model: Model) throws { try write(model, by: draft.plan(for: Model.self)) }

    @inline(__always)
    func write<Model: Encodable>(_ model: Model, by plan: EncodingPlan) throws {
        guard draft.nodes[node].depth < DeepStack.safeDepth else { return try writeDeep(model, by: plan) }
        try writeHere(model, by: plan)
    }

    func makeMember(_ name: String, key: any CodingKey) -> ModelEncoder {
        defer { draft.codingKeys.append(key) }
        return ModelEncoder(draft: draft, node: draft.makeMember(name, of: node))
    }

    /// This value as a container, which it may be already.
    @inline(__always)
    func opened(as kind: ModelDraft.Kind) -> ModelEncoder {
        guard draft.nodes[node].kind == .blank, draft.nodes[node].depth < JSON.maxDepth else {
            return reopened(as: kind)
        }
        draft.nodes[node].kind = kind
        return self
    }

    /// Keeps a value's order and digits, unless the model has put something else here. Returns false if it cannot.
    func writeVerbatim(_ json: JSON) -> Bool {
        guard draft.nodes[node].kind == .blank, let text = try? JSONWriter.write(json, pretty: false, strict: true)
        else {
            return false
        }
        setText { $0.appendPlain(String(utf8: text)) }
        draft.nodes[node].kind = .json
        draft.verbatim[node] = json
        return true
    }

    @inline(__always)
    func setText(_ write: (inout JSONOutput) -> Void) {
        let start = draft.bytes.count
        write(&draft.bytes)
        setText(from: start)
    }

    /// A container that is here already wins, as in Foundation.
    @inline(__always)
    private func setText(from start: Int) {
        let earlier: ModelDraft.Kind = draft.setText(of: node, from: start)
        if earlier == .text || earlier == .json { fail("two values were encoded in one place") }
    }

    @inline(__always)
    private func writeHere<Model: Encodable>(_ model: Model, by plan: EncodingPlan) throws {
        switch plan {
        case .model: try model.encode(to: self)
        case .collection(let collection): try collection.write(model, to: self)
        default: try writeLeaf(model, by: plan)
        }
    }

    @inline(never)
    private func writeDeep<Model: Encodable>(_ model: Model, by plan: EncodingPlan) throws {
        // A model that holds itself would never end.
        if let failure = draft.failure { throw failure }
        guard !draft.isOnDeepStack else { return try writeHere(model, by: plan) }
        draft.isOnDeepStack = true
        defer { draft.isOnDeepStack = false }
        try DeepStack.run { try writeHere(model, by: plan) }
    }

    @inline(never)
    private func writeLeaf<Model: Encodable>(_ model: Model, by plan: EncodingPlan) throws {
        switch plan {
        case .string: encode(retyped(model) as String)
        case .date: try write(date: retyped(model))
        case .data: try write(data: retyped(model))
        case .url: encode((retyped(model) as URL).absoluteString)
        case .decimal: try write(decimal: retyped(model))
        case .strings: writeRun(retyped(model) as [String]) { $1.appendQuoted($0) }
        case .ints: writeRun(retyped(model) as [Int]) { $1.appendNumber(Int64($0)) }
        case .doubles:
            let numbers: [Double] = retyped(model)
            guard numbers.allSatisfy(\.isFinite) else { return try model.encode(to: self) }
            writeRun(numbers) { $1.appendNumber(real: $0.description) }
        case .model, .collection: try model.encode(to: self)
        }
    }

    /// Writes all the elements of an array as one child.
    @inline(__always)
    private func writeRun<Element>(_ elements: [Element], by write: (Element, inout JSONOutput) -> Void) {
        let array: Int = opened(as: .array).node
        guard !elements.isEmpty else { return }
        let run = ModelEncoder(draft: draft, node: draft.makeElement(of: array))
        run.setText { bytes in
            for index in elements.indices {
                if index > 0 { bytes.append(",") }
                write(elements[index], &bytes)
            }
        }
        draft.link(run.node)
        draft.nodes[array].count += elements.count - 1
    }

    private func reopened(as kind: ModelDraft.Kind) -> ModelEncoder {
        if let json = draft.verbatim.removeValue(forKey: node) {
            draft.nodes[node].kind = .blank
            do { try json.encodeParts(to: self) } catch { fail("the JSON here cannot be added to") }
        }
        guard draft.nodes[node].kind != kind else { return self }
        let isTooDeep = draft.nodes[node].depth >= JSON.maxDepth
        fail(
            isTooDeep
                ? "the model nests deeper than \(JSON.maxDepth) levels" : "two kinds of value were encoded in one place"
        )
        // What the model goes on to write goes into a container that nothing holds.
        draft.nodes.append(
            ModelDraft.Node(
                kind: kind, depth: draft.nodes[node].depth, parent: draft.nodes[node].parent,
                step: draft.nodes[node].step))
        return ModelEncoder(draft: draft, node: draft.nodes.count - 1)
    }

    @inline(never)
    private func fail(_ cause: String) {
        if draft.failure == nil { draft.failure = .invalid(cause, cause, at: codingPath) }
    }
}
