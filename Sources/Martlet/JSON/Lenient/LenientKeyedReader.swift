/// Decodes the members of an object that has failed to decode strictly.
struct LenientKeyedReader<Key: CodingKey>: KeyedDecodingContainerProtocol {
    let object: ObjectReader
    let attempt: LenientAttempt

    var codingPath: [any CodingKey] { object.decoder.codingPath }
    var allKeys: [Key] { object.keys() }

    func contains(_ key: Key) -> Bool { object.token(of: key.stringValue) != nil }
    func decodeNil(forKey key: Key) throws -> Bool { try member(key).decodeNil() }
    func decode<Model: Decodable>(_ type: Model.Type, forKey key: Key) throws -> Model {
        try attempt.decode(type, from: object.member(key), key: key.stringValue)
    }

    func decodeIfPresent<Model: Decodable>(_ type: Model.Type, forKey key: Key) throws -> Model? { try optional(key) }

    // For these types the standard library's defaults, which lose nothing, would be chosen over the generic method.
    func decodeIfPresent(_ type: Bool.Type, forKey key: Key) throws -> Bool? { try optional(key) }
    func decodeIfPresent(_ type: String.Type, forKey key: Key) throws -> String? { try optional(key) }
    func decodeIfPresent(_ type: Double.Type, forKey key: Key) throws -> Double? { try optional(key) }
    func decodeIfPresent(_ type: Float.Type, forKey key: Key) throws -> Float? { try optional(key) }
    func decodeIfPresent(_ type: Int.Type, forKey key: Key) throws -> Int? { try optional(key) }
    func decodeIfPresent(_ type: Int8.Type, forKey key: Key) throws -> Int8? { try optional(key) }
    func decodeIfPresent(_ type: Int16.Type, forKey key: Key) throws -> Int16? { try optional(key) }
    func decodeIfPresent(_ type: Int32.Type, forKey key: Key) throws -> Int32? { try optional(key) }
    func decodeIfPresent(_ type: Int64.Type, forKey key: Key) throws -> Int64? { try optional(key) }
    func decodeIfPresent(_ type: UInt.Type, forKey key: Key) throws -> UInt? { try optional(key) }
    func decodeIfPresent(_ type: UInt8.Type, forKey key: Key) throws -> UInt8? { try optional(key) }
    func decodeIfPresent(_ type: UInt16.Type, forKey key: Key) throws -> UInt16? { try optional(key) }
    func decodeIfPresent(_ type: UInt32.Type, forKey key: Key) throws -> UInt32? { try optional(key) }
    func decodeIfPresent(_ type: UInt64.Type, forKey key: Key) throws -> UInt64? { try optional(key) }

    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    func decodeIfPresent(_ type: Int128.Type, forKey key: Key) throws -> Int128? { try optional(key) }

    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    func decodeIfPresent(_ type: UInt128.Type, forKey key: Key) throws -> UInt128? { try optional(key) }

    func nestedContainer<Nested: CodingKey>(keyedBy type: Nested.Type, forKey key: Key) throws
        -> KeyedDecodingContainer<Nested>
    {
        try member(key).container(keyedBy: type)
    }

    func nestedUnkeyedContainer(forKey key: Key) throws -> any UnkeyedDecodingContainer {
        try member(key).unkeyedContainer()
    }

    func superDecoder() -> any Decoder { lenient(object.superDecoder(for: PathKey.superKey)) }
    func superDecoder(forKey key: Key) -> any Decoder { lenient(object.superDecoder(for: key)) }

    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    private func optional<Model: Decodable>(_ key: Key) throws -> Model? {
        try object.ifPresent(key) { try attempt.optional(Model.self, from: $0, key: key.stringValue) } ?? nil
    }

    private func member(_ key: Key) throws -> LenientDecoder { lenient(try object.member(key)) }
    private func lenient(_ strict: ModelDecoder) -> LenientDecoder { LenientDecoder(strict: strict, attempt: attempt) }
}
