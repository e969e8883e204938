/// Finds an object's members. It is not generic, so that the search is compiled once, fully optimised.
struct ObjectReader {
    let decoder: ModelDecoder
    /// Whether the object's keys are in the document's index. Only a flag is stored, because each call on a container
    /// copies this struct.
    let isIndexed: Bool

    @inline(__always)
    func member(_ name: String) -> ModelDecoder? {
        guard let token = token(of: name) else { return nil }
        return decoder.moved(to: token)
    }

    @inline(__always)
    func member(_ key: some CodingKey) throws -> ModelDecoder {
        guard let member = member(key.stringValue) else { throw decoder.missing(key) }
        return member
    }

    @inline(never)
    private func token(of name: String) -> Int? {
        if let token = exactToken(of: name) { return token }
        return decoder.document.alias(of: name).flatMap(exactToken)
    }

    @inline(__always)
    private func exactToken(of name: String) -> Int? {
        isIndexed ? indexedToken(of: name) : decoder.document.names.member(name, of: decoder.token)
    }

    @inline(never)
    private func indexedToken(of name: String) -> Int? { decoder.document.indexes[decoder.token]?[name] }

    /// The object's keys, without duplicates.
    private var names: [String] {
        let document = decoder.document
        return document.tape.children(of: decoder.token).compactMap { value in
            let name: String = document.name(ofMember: value, in: decoder.token)
            return member(name)?.token == value ? name : nil
        }
    }

    func keys<Key: CodingKey>() -> [Key] { names.compactMap { decoder.document.key(Key.self, named: $0) } }

    /// A missing member reads as `null`.
    func superDecoder(for key: any CodingKey) -> ModelDecoder {
        if let member = member(key.stringValue) { return member }
        let path = decoder.codingPath + [key]
        return decoder.moved(to: decoder.document.paths.addMissing(path))
    }
}

/// The commonest types have their own overloads, for speed. The generic methods handle the rest.
struct KeyedReader<Key: CodingKey>: KeyedDecodingContainerProtocol {
    let object: ObjectReader

    var codingPath: [any CodingKey] { object.decoder.codingPath }
    var allKeys: [Key] { object.keys() }

    func contains(_ key: Key) -> Bool { object.member(key.stringValue) != nil }
    func decodeNil(forKey key: Key) throws -> Bool { try member(key).decodeNil() }

    func decode(_ type: Bool.Type, forKey key: Key) throws -> Bool { try member(key).decode(type) }
    func decode(_ type: String.Type, forKey key: Key) throws -> String { try member(key).decode(type) }
    func decode(_ type: Double.Type, forKey key: Key) throws -> Double { try member(key).decode(type) }
    func decode(_ type: Int.Type, forKey key: Key) throws -> Int { try member(key).decode(type) }
    func decode<Model: Decodable>(_ type: Model.Type, forKey key: Key) throws -> Model { try member(key).value(type) }

    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    func decode(_ type: Int128.Type, forKey key: Key) throws -> Int128 { try member(key).decode(type) }

    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    func decode(_ type: UInt128.Type, forKey key: Key) throws -> UInt128 { try member(key).decode(type) }

    func decodeIfPresent(_ type: Bool.Type, forKey key: Key) throws -> Bool? { try present(key)?.decode(type) }
    func decodeIfPresent(_ type: String.Type, forKey key: Key) throws -> String? { try present(key)?.decode(type) }
    func decodeIfPresent(_ type: Double.Type, forKey key: Key) throws -> Double? { try present(key)?.decode(type) }
    func decodeIfPresent(_ type: Int.Type, forKey key: Key) throws -> Int? { try present(key)?.decode(type) }

    func decodeIfPresent<Model: Decodable>(_ type: Model.Type, forKey key: Key) throws -> Model? {
        try present(key)?.value(type)
    }

    func nestedContainer<Nested: CodingKey>(keyedBy type: Nested.Type, forKey key: Key) throws
        -> KeyedDecodingContainer<Nested>
    {
        try member(key).container(keyedBy: type)
    }

    func nestedUnkeyedContainer(forKey key: Key) throws -> any UnkeyedDecodingContainer {
        try member(key).unkeyedContainer()
    }

    func superDecoder() -> any Decoder { object.superDecoder(for: PathKey.superKey) }
    func superDecoder(forKey key: Key) -> any Decoder { object.superDecoder(for: key) }

    @inline(__always)
    private func member(_ key: Key) throws -> ModelDecoder { try object.member(key) }

    @inline(__always)
    private func present(_ key: Key) -> ModelDecoder? {
        guard let member = object.member(key.stringValue), member.kind != .null else { return nil }
        return member
    }
}
