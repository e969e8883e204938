/// Decodes an array's elements in order. The position does not advance past an element that fails to decode.
struct UnkeyedReader: UnkeyedDecodingContainer {
    private let decoder: ModelDecoder
    /// The token of the next element. This and `position` are 32 bits wide, so that the container fits an existential
    /// without a heap allocation.
    private var next: Int32
    private var position: Int32 = 0

    init(_ decoder: ModelDecoder) throws {
        try decoder.expectArray()
        self.decoder = decoder
        next = Int32(truncatingIfNeeded: decoder.token + 1)
    }

    var codingPath: [any CodingKey] { decoder.codingPath }
    var count: Int? { length }
    var currentIndex: Int { Int(position) }
    var isAtEnd: Bool { currentIndex >= length }

    mutating func decodeNil() throws -> Bool {
        guard try peek(Never.self).decodeNil() else { return false }
        advance()
        return true
    }

    mutating func decode(_ type: Bool.Type) throws -> Bool { try take(type) { try $0.decode(type) } }
    mutating func decode(_ type: String.Type) throws -> String { try take(type) { try $0.decode(type) } }
    mutating func decode(_ type: Double.Type) throws -> Double { try take(type) { try $0.decode(type) } }
    mutating func decode(_ type: Int.Type) throws -> Int { try take(type) { try $0.decode(type) } }
    mutating func decode<Model: Decodable>(_ type: Model.Type) throws -> Model { try take(type) { try $0.value(type) } }

    /// The standard library's default would ignore that `type` is a subclass.
    mutating func decodeIfPresent<Model: Decodable>(_ type: Model.Type) throws -> Model? {
        try isAtEnd || decodeNil() ? nil : decode(type)
    }

    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    mutating func decode(_ type: Int128.Type) throws -> Int128 { try take(type) { try $0.decode(type) } }

    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    mutating func decode(_ type: UInt128.Type) throws -> UInt128 { try take(type) { try $0.decode(type) } }

    mutating func nestedContainer<Nested: CodingKey>(keyedBy type: Nested.Type) throws -> KeyedDecodingContainer<Nested>
    {
        try take(KeyedDecodingContainer<Nested>.self) { try $0.container(keyedBy: type) }
    }

    mutating func nestedUnkeyedContainer() throws -> any UnkeyedDecodingContainer {
        try take((any UnkeyedDecodingContainer).self) { try $0.unkeyedContainer() }
    }

    mutating func superDecoder() throws -> any Decoder { try take((any Decoder).self) { $0 } }

    private var length: Int { decoder.document.tape.tokens[decoder.token].childCount }

    @inline(__always)
    mutating func take<Value>(_ type: Any.Type, _ read: (ModelDecoder) throws -> Value) throws -> Value {
        let value: Value = try read(peek(type))
        advance()
        return value
    }

    private func peek(_ type: Any.Type) throws -> ModelDecoder {
        guard isAtEnd else { return decoder.moved(to: Int(next)) }
        let path = codingPath + [PathKey(index: currentIndex)]
        throw DecodingError.valueNotFound(type, .init(codingPath: path, debugDescription: "the array has ended"))
    }

    private mutating func advance() {
        next = Int32(truncatingIfNeeded: decoder.document.tape.end(of: Int(next)))
        position += 1
    }
}
