/// It leaves out no element, since a model that reads an array by itself may give each position a meaning.
struct LenientUnkeyedReader: UnkeyedDecodingContainer {
    var elements: UnkeyedReader
    let attempt: LenientAttempt

    var codingPath: [any CodingKey] { elements.codingPath }
    var count: Int? { elements.count }
    var currentIndex: Int { elements.currentIndex }
    var isAtEnd: Bool { elements.isAtEnd }

    mutating func decodeNil() throws -> Bool { try elements.decodeNil() }
    mutating func decode<Model: Decodable>(_ type: Model.Type) throws -> Model { try take { try $0.decode(type) } }

    mutating func decodeIfPresent<Model: Decodable>(_ type: Model.Type) throws -> Model? { try optional(type) }

    // For these types the standard library's defaults, which lose nothing, would be chosen over the generic method.
    mutating func decodeIfPresent(_ type: Bool.Type) throws -> Bool? { try optional(type) }
    mutating func decodeIfPresent(_ type: String.Type) throws -> String? { try optional(type) }
    mutating func decodeIfPresent(_ type: Double.Type) throws -> Double? { try optional(type) }
    mutating func decodeIfPresent(_ type: Float.Type) throws -> Float? { try optional(type) }
    mutating func decodeIfPresent(_ type: Int.Type) throws -> Int? { try optional(type) }
    mutating func decodeIfPresent(_ type: Int8.Type) throws -> Int8? { try optional(type) }
    mutating func decodeIfPresent(_ type: Int16.Type) throws -> Int16? { try optional(type) }
    mutating func decodeIfPresent(_ type: Int32.Type) throws -> Int32? { try optional(type) }
    mutating func decodeIfPresent(_ type: Int64.Type) throws -> Int64? { try optional(type) }
    mutating func decodeIfPresent(_ type: UInt.Type) throws -> UInt? { try optional(type) }
    mutating func decodeIfPresent(_ type: UInt8.Type) throws -> UInt8? { try optional(type) }
    mutating func decodeIfPresent(_ type: UInt16.Type) throws -> UInt16? { try optional(type) }
    mutating func decodeIfPresent(_ type: UInt32.Type) throws -> UInt32? { try optional(type) }
    mutating func decodeIfPresent(_ type: UInt64.Type) throws -> UInt64? { try optional(type) }

    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    mutating func decodeIfPresent(_ type: Int128.Type) throws -> Int128? { try optional(type) }

    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    mutating func decodeIfPresent(_ type: UInt128.Type) throws -> UInt128? { try optional(type) }

    mutating func nestedContainer<Nested: CodingKey>(keyedBy type: Nested.Type) throws -> KeyedDecodingContainer<Nested>
    {
        try take { try $0.container(keyedBy: type) }
    }

    mutating func nestedUnkeyedContainer() throws -> any UnkeyedDecodingContainer {
        try take { try $0.unkeyedContainer() }
    }

    mutating func superDecoder() throws -> any Decoder { try take { $0 } }

    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    private mutating func optional<Model: Decodable>(_ type: Model.Type) throws -> Model? {
        isAtEnd ? nil : try take { try $0.attempt.optional(type, from: $0.strict) }
    }

    private mutating func take<Value>(_ read: (LenientDecoder) throws -> Value) throws -> Value {
        try elements.take(Value.self) { [attempt] in try read(LenientDecoder(strict: $0, attempt: attempt)) }
    }
}
