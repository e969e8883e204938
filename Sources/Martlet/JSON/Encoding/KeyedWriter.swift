/// The commonest types have their own overloads, for speed. The generic method handles the rest.
struct KeyedWriter<Key: CodingKey>: KeyedEncodingContainerProtocol {
    let object: ModelEncoder

    var codingPath: [any CodingKey] { object.codingPath }

    func encodeNil(forKey key: Key) { object.addMember(name(key), literal: "null") }
    func encode(_ value: Bool, forKey key: Key) { object.addMember(name(key), literal: value ? "true" : "false") }
    func encode(_ value: String, forKey key: Key) { object.addMember(name(key), string: value) }
    func encode(_ value: Int, forKey key: Key) { object.addMember(name(key), integer: Int64(value)) }
    func encode(_ value: Int64, forKey key: Key) { object.addMember(name(key), integer: value) }

    func encode(_ value: Double, forKey key: Key) throws {
        if value.isFinite { object.addMember(name(key), finite: value) } else { try add(value, for: key) }
    }

    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    func encode(_ value: Int128, forKey key: Key) { object.addMember(name(key), literal: String(value)) }

    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    func encode(_ value: UInt128, forKey key: Key) { object.addMember(name(key), literal: String(value)) }

    func encode<Model: Encodable>(_ value: Model, forKey key: Key) throws { try add(value, for: key) }

    func encodeIfPresent(_ value: Bool?, forKey key: Key) { if let value { encode(value, forKey: key) } }
    func encodeIfPresent(_ value: String?, forKey key: Key) { if let value { encode(value, forKey: key) } }
    func encodeIfPresent(_ value: Int?, forKey key: Key) { if let value { encode(value, forKey: key) } }
    func encodeIfPresent(_ value: Int64?, forKey key: Key) { if let value { encode(value, forKey: key) } }

    func nestedContainer<Nested: CodingKey>(keyedBy type: Nested.Type, forKey key: Key) -> KeyedEncodingContainer<
        Nested
    > {
        object.reopenMember(name(key), key: key).container(keyedBy: type)
    }

    func nestedUnkeyedContainer(forKey key: Key) -> any UnkeyedEncodingContainer {
        object.reopenMember(name(key), key: key).unkeyedContainer()
    }

    func superEncoder() -> any Encoder { object.openMember(name(PathKey.superKey), key: PathKey.superKey) }
    func superEncoder(forKey key: Key) -> any Encoder { object.openMember(name(key), key: key) }

    /// A key's name after a custom strategy. The snake-case strategy is applied as the name is written.
    @inline(__always)
    private func name(_ key: some CodingKey) -> String {
        object.state.hasCustomKeys ? object.customName(for: key) : key.stringValue
    }

    @inline(__always)
    private func add<Model: Encodable>(_ model: Model, for key: Key) throws {
        try object.addMember(name(key), key: key, model: model, by: object.state.plan(for: Model.self))
    }
}

extension ModelEncoder {
    @inline(never)
    fileprivate func customName(for key: any CodingKey) -> String {
        guard case .custom(let convert) = state.rules.keys else { return key.stringValue }
        return convert(codingPath + [key]).stringValue
    }
}
