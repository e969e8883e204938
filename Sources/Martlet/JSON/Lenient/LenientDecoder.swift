/// The decoder of a model that has failed to decode strictly. Its attempt decides how each value is read.
struct LenientDecoder: Decoder, SingleValueDecodingContainer {
    let strict: ModelDecoder
    let attempt: LenientAttempt

    var codingPath: [any CodingKey] { strict.codingPath }
    var userInfo: [CodingUserInfoKey: Any] { strict.userInfo }

    func container<Key: CodingKey>(keyedBy type: Key.Type) throws -> KeyedDecodingContainer<Key> {
        KeyedDecodingContainer(LenientKeyedReader(object: try strict.object(keyedBy: type), attempt: attempt))
    }

    func unkeyedContainer() throws -> any UnkeyedDecodingContainer {
        LenientUnkeyedReader(elements: try UnkeyedReader(strict), attempt: attempt)
    }

    func singleValueContainer() -> any SingleValueDecodingContainer { self }

    func decodeNil() -> Bool { strict.decodeNil() }
    func decode<Model: Decodable>(_ type: Model.Type) throws -> Model { try attempt.decode(type, from: strict) }
}
