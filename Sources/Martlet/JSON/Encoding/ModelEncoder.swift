import Foundation

/// Encodes one value into an `EncodingTree`, with the bytes and the errors of Foundation's `JSONEncoder`.
struct ModelEncoder: Encoder {
    let tree: EncodingTree
    let node: Int

    var codingPath: [any CodingKey] { tree.codingPath(to: node) }
    var userInfo: [CodingUserInfoKey: Any] { tree.rules.userInfo }

    func container<Key: CodingKey>(keyedBy type: Key.Type) -> KeyedEncodingContainer<Key> {
        KeyedEncodingContainer(KeyedWriter(object: opened(as: .object)))
    }

    func unkeyedContainer() -> any UnkeyedEncodingContainer { UnkeyedWriter(array: opened(as: .array)) }

    func singleValueContainer() -> any SingleValueEncodingContainer { self }

    @inline(__always)
    func write<Model: Encodable>(_ model: Model) throws { try write(model, by: tree.plan(for: Model.self)) }

    @inline(__always)
    func write<Model: Encodable>(_ model: Model, by plan: EncodingPlan) throws {
        guard tree.nodes[node].depth < DeepStack.safeDepth else { return try writeOnDeepStack(model, by: plan) }
        try writeOnCurrentStack(model, by: plan)
    }

    func makeMember(_ name: String, key: any CodingKey) -> ModelEncoder {
        defer { tree.codingKeys.append(key) }
        return ModelEncoder(tree: tree, node: tree.makeMember(name, of: node))
    }

    /// Makes this value a container of that kind, unless it is one already.
    @inline(__always)
    func opened(as kind: EncodingTree.Kind) -> ModelEncoder {
        guard tree.nodes[node].kind == .blank, tree.nodes[node].depth < JSON.maxDepth else {
            return reopened(as: kind)
        }
        tree.nodes[node].kind = kind
        return self
    }

    /// Writes a `JSON` value with its own key order and digits. Returns false if the model has already encoded
    /// something here, or the value cannot be written.
    func writeVerbatim(_ json: JSON) -> Bool {
        guard tree.nodes[node].kind == .blank, let text = try? JSONWriter.write(json, pretty: false, strict: true)
        else {
            return false
        }
        setText { $0.appendPlain(String(utf8: text)) }
        tree.nodes[node].kind = .json
        tree.verbatim[node] = json
        return true
    }

    @inline(__always)
    func setText(_ write: (inout JSONOutput) -> Void) {
        let start = tree.bytes.count
        write(&tree.bytes)
        setText(from: start)
    }

    /// If this value is already a container, the container is kept and the text is dropped, as in Foundation.
    @inline(__always)
    private func setText(from start: Int) {
        let earlier: EncodingTree.Kind = tree.setText(of: node, from: start)
        if earlier == .text || earlier == .json { fail("two values were encoded in one place") }
    }

    @inline(__always)
    private func writeOnCurrentStack<Model: Encodable>(_ model: Model, by plan: EncodingPlan) throws {
        switch plan {
        case .model: try model.encode(to: self)
        case .collection(let collection): try collection.write(model, to: self)
        default: try writeLeaf(model, by: plan)
        }
    }

    @inline(never)
    private func writeOnDeepStack<Model: Encodable>(_ model: Model, by plan: EncodingPlan) throws {
        // Stop at the first failure, or a model that contains itself would recurse for ever.
        if let failure = tree.failure { throw failure }
        guard !tree.isOnDeepStack else { return try writeOnCurrentStack(model, by: plan) }
        tree.isOnDeepStack = true
        defer { tree.isOnDeepStack = false }
        try DeepStack.run { try writeOnCurrentStack(model, by: plan) }
    }

    @inline(never)
    private func writeLeaf<Model: Encodable>(_ model: Model, by plan: EncodingPlan) throws {
        switch plan {
        case .string: encode(forceCast(model) as String)
        case .date: try write(date: forceCast(model))
        case .data: try write(data: forceCast(model))
        case .url: encode((forceCast(model) as URL).absoluteString)
        case .decimal: try write(decimal: forceCast(model))
        case .duration: try write(duration: forceCast(model))
        case .strings: writeScalarArray(forceCast(model) as [String]) { $1.appendQuoted($0) }
        case .ints: writeScalarArray(forceCast(model) as [Int]) { $1.appendNumber(Int64($0)) }
        case .doubles:
            let numbers: [Double] = forceCast(model)
            guard numbers.allSatisfy(\.isFinite) else { return try model.encode(to: self) }
            writeScalarArray(numbers) { $1.appendNumber(real: $0.description) }
        case .model, .collection: try model.encode(to: self)
        }
    }

    /// Writes all the elements of an array as one child.
    @inline(__always)
    private func writeScalarArray<Element>(_ elements: [Element], by write: (Element, inout JSONOutput) -> Void) {
        let array: Int = opened(as: .array).node
        guard !elements.isEmpty else { return }
        let run = ModelEncoder(tree: tree, node: tree.makeElement(of: array))
        run.setText { bytes in
            for index in elements.indices {
                if index > 0 { bytes.append(",") }
                write(elements[index], &bytes)
            }
        }
        tree.link(run.node)
        tree.nodes[array].count += elements.count - 1
    }

    private func reopened(as kind: EncodingTree.Kind) -> ModelEncoder {
        if let json = tree.verbatim.removeValue(forKey: node) {
            tree.nodes[node].kind = .blank
            do { try json.encodeParts(to: self) } catch { fail("the JSON here cannot be added to") }
        }
        guard tree.nodes[node].kind != kind else { return self }
        let isTooDeep = tree.nodes[node].depth >= JSON.maxDepth
        fail(
            isTooDeep
                ? "the model nests deeper than \(JSON.maxDepth) levels" : "two kinds of value were encoded in one place"
        )
        // Give the model a container that is not linked into the tree, so that its further writes are discarded.
        tree.nodes.append(
            EncodingTree.Node(
                kind: kind, depth: tree.nodes[node].depth, parent: tree.nodes[node].parent,
                pathIndex: tree.nodes[node].pathIndex))
        return ModelEncoder(tree: tree, node: tree.nodes.count - 1)
    }

    @inline(never)
    private func fail(_ cause: String) {
        if tree.failure == nil { tree.failure = .invalid(cause, cause, at: codingPath) }
    }
}
