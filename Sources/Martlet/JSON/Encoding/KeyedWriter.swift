/// The commonest types have their own overloads, for speed. The generic method handles the rest.
struct KeyedWriter<Key: CodingKey>: KeyedEncodingContainerProtocol {
    let object: ModelEncoder

    var codingPath: [any CodingKey] { object.codingPath }

    func encodeNil(forKey key: Key) { addScalar(key) { $0.encodeNil() } }
    func encode(_ value: Bool, forKey key: Key) { addScalar(key) { $0.encode(value) } }
    func encode(_ value: String, forKey key: Key) { addScalar(key) { $0.encode(value) } }
    func encode(_ value: Int, forKey key: Key) { addScalar(key) { $0.encode(value) } }

    func encode(_ value: Double, forKey key: Key) throws {
        if value.isFinite { try addScalar(key) { try $0.encode(value) } } else { try add(key) { try $0.encode(value) } }
    }

    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    func encode(_ value: Int128, forKey key: Key) { addScalar(key) { $0.encode(value) } }

    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    func encode(_ value: UInt128, forKey key: Key) { addScalar(key) { $0.encode(value) } }

    func encode<Model: Encodable>(_ value: Model, forKey key: Key) throws { try add(key) { try $0.write(value) } }

    func nestedContainer<Nested: CodingKey>(keyedBy type: Nested.Type, forKey key: Key) -> KeyedEncodingContainer<
        Nested
    > {
        existingOrNewMember(key).container(keyedBy: type)
    }

    func nestedUnkeyedContainer(forKey key: Key) -> any UnkeyedEncodingContainer {
        existingOrNewMember(key).unkeyedContainer()
    }

    func superEncoder() -> any Encoder { add(PathKey.superKey) { $0 } }
    func superEncoder(forKey key: Key) -> any Encoder { add(key) { $0 } }

    private var tree: EncodingTree { object.tree }

    /// Adds a value that cannot fail, and so needs no coding path.
    @inline(__always)
    private func addScalar(_ key: Key, write: (ModelEncoder) throws -> Void) rethrows {
        let member: Int = tree.makeMember(tree.name(for: key, in: object.node), of: object.node)
        try write(ModelEncoder(tree: tree, node: member))
        tree.link(member)
    }

    @inline(__always)
    private func add<Value>(_ key: some CodingKey, write: (ModelEncoder) throws -> Value) rethrows -> Value {
        let member: ModelEncoder = object.makeMember(tree.name(for: key, in: object.node), key: key)
        let result: Value = try write(member)
        tree.link(member.node)
        return result
    }

    private func existingOrNewMember(_ key: Key) -> ModelEncoder {
        guard let member = tree.member(tree.name(for: key, in: object.node), of: object.node) else {
            return add(key) { $0 }
        }
        // The existing member may have been a scalar, for which no coding key was recorded.
        tree.nodes[member].pathIndex = tree.codingKeys.count
        tree.codingKeys.append(key)
        return ModelEncoder(tree: tree, node: member)
    }
}
