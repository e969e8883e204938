/// The commonest types have their own overloads, for speed. The generic method handles the rest.
struct UnkeyedWriter: UnkeyedEncodingContainer {
    let array: ModelEncoder

    var codingPath: [any CodingKey] { array.codingPath }
    var count: Int { array.tree.nodes[array.node].count }

    func encodeNil() { add { $0.encodeNil() } }
    func encode(_ value: String) { add { $0.encode(value) } }
    func encode(_ value: Int) { add { $0.encode(value) } }
    func encode(_ value: Double) throws { try add { try $0.encode(value) } }

    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    func encode(_ value: Int128) { add { $0.encode(value) } }

    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    func encode(_ value: UInt128) { add { $0.encode(value) } }

    func encode<Model: Encodable>(_ value: Model) throws { try add { try $0.write(value) } }

    func nestedContainer<Nested: CodingKey>(keyedBy type: Nested.Type) -> KeyedEncodingContainer<Nested> {
        add { $0.container(keyedBy: type) }
    }

    func nestedUnkeyedContainer() -> any UnkeyedEncodingContainer { add { $0.unkeyedContainer() } }
    func superEncoder() -> any Encoder { add { $0 } }

    @inline(__always)
    func add<Value>(write: (ModelEncoder) throws -> Value) rethrows -> Value {
        let element = ModelEncoder(tree: array.tree, node: array.tree.makeElement(of: array.node))
        let result: Value = try write(element)
        array.tree.link(element.node)
        return result
    }
}
