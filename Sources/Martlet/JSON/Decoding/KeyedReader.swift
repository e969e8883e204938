/// Finds an object's members. It is not generic, so that the search is compiled once, fully optimised.
struct ObjectReader {
    let decoder: ModelDecoder
    let table: KeyTables.Table?

    @inline(__always)
    func token(of name: String) -> Int? { decoder.document.value(for: name, in: decoder.token, table: table) }

    @inline(__always)
    func member(_ key: some CodingKey) throws -> ModelDecoder {
        guard let token = token(of: key.stringValue) else { throw decoder.missing(key) }
        return decoder.moved(to: token)
    }

    /// Nil for a member that is missing or `null`.
    @inline(__always)
    func ifPresent<Value>(_ key: some CodingKey, read: (ModelDecoder) throws -> Value) rethrows -> Value? {
        guard let token = token(of: key.stringValue), !decoder.moved(to: token).decodeNil() else { return nil }
        return try read(decoder.moved(to: token))
    }

    /// The object's keys, without duplicates.
    private var names: [String] {
        let document = decoder.document
        return document.tape.children(of: decoder.token).compactMap { value in
            let name: String = document.name(ofMember: value, in: decoder.token)
            return token(of: name) == value ? name : nil
        }
    }

    func keys<Key: CodingKey>() -> [Key] { names.compactMap { decoder.document.key(Key.self, named: $0) } }

    /// A missing member reads as `null`.
    func superDecoder(for key: any CodingKey) -> ModelDecoder {
        if let token = token(of: key.stringValue) { return decoder.moved(to: token) }
        let path = decoder.codingPath + [key]
        return decoder.moved(to: decoder.document.paths.addMissing(path))
    }
}

/// The commonest types have their own overloads, for speed. The generic methods handle the rest.
struct KeyedReader<Key: CodingKey>: KeyedDecodingContainerProtocol {
    let object: ObjectReader

    var codingPath: [any CodingKey] { object.decoder.codingPath }
    var allKeys: [Key] { object.keys() }

    func contains(_ key: Key) -> Bool { object.token(of: key.stringValue) != nil }
    func decodeNil(forKey key: Key) throws -> Bool { try member(key).decodeNil() }

    func decode(_ type: Bool.Type, forKey key: Key) throws -> Bool { try member(key).decode(type) }
    func decode(_ type: String.Type, forKey key: Key) throws -> String { try member(key).decode(type) }
    func decode(_ type: Double.Type, forKey key: Key) throws -> Double { try member(key).decode(type) }
    func decode(_ type: Int.Type, forKey key: Key) throws -> Int { try member(key).decode(type) }
    func decode(_ type: Int64.Type, forKey key: Key) throws -> Int64 { try member(key).decode(type) }
    func decode<Model: Decodable>(_ type: Model.Type, forKey key: Key) throws -> Model { try member(key).value(type) }

    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    func decode(_ type: Int128.Type, forKey key: Key) throws -> Int128 { try member(key).decode(type) }

    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    func decode(_ type: UInt128.Type, forKey key: Key) throws -> UInt128 { try member(key).decode(type) }

    func decodeIfPresent(_ type: Bool.Type, forKey key: Key) throws -> Bool? {
        try object.ifPresent(key) { try $0.decode(type) }
    }
    func decodeIfPresent(_ type: String.Type, forKey key: Key) throws -> String? {
        try object.ifPresent(key) { try $0.decode(type) }
    }
    func decodeIfPresent(_ type: Double.Type, forKey key: Key) throws -> Double? {
        try object.ifPresent(key) { try $0.decode(type) }
    }
    func decodeIfPresent(_ type: Int.Type, forKey key: Key) throws -> Int? {
        try object.ifPresent(key) { try $0.decode(type) }
    }
    func decodeIfPresent(_ type: Int64.Type, forKey key: Key) throws -> Int64? {
        try object.ifPresent(key) { try $0.decode(type) }
    }

    func decodeIfPresent<Model: Decodable>(_ type: Model.Type, forKey key: Key) throws -> Model? {
        try object.ifPresent(key) { try $0.value(type) }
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
}
