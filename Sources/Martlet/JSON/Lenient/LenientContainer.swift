/// A type that can give way where its contents do not fit: an optional, an array, a set or a dictionary.
protocol LenientContainer {
    init(leniently decoder: LenientDecoder) throws
}

extension Optional: LenientContainer where Wrapped: Decodable {
    init(leniently decoder: LenientDecoder) throws { self = try decoder.optional(Wrapped.self) }
}

extension Array: LenientContainer where Element: Decodable {
    init(leniently decoder: LenientDecoder) throws {
        // A number's position is its meaning, as in a vector or a pair of coordinates.
        if Element.self is any Numeric.Type || decoder.strict.kind != .array {
            try self.init(from: decoder)
        } else {
            self = try decoder.fittingChildren { try $0.decode(Element.self) }
        }
    }
}

extension ContiguousArray: LenientContainer where Element: Decodable {
    init(leniently decoder: LenientDecoder) throws { self.init(try [Element](leniently: decoder)) }
}

extension Set: LenientContainer where Element: Decodable {
    init(leniently decoder: LenientDecoder) throws { self.init(try [Element](leniently: decoder)) }
}

extension Dictionary: LenientContainer where Key: Decodable, Value: Decodable {
    init(leniently decoder: LenientDecoder) throws {
        // With any other keys, a dictionary is an array in which keys and values take turns.
        guard let keyType = Key.self as? any CodingKeyRepresentable.Type else {
            try self.init(from: decoder)
            return
        }
        let (document, object) = (decoder.strict.document, decoder.strict.token)
        try decoder.strict.expectObject()
        document.paths.recordContainer(object, keyedBy: nil)
        let members: [(Key, Value)] = try decoder.fittingChildren { member in
            // As in Foundation, a key strategy applies to all keys but strings.
            let token = member.strict.token
            let name =
                Key.self == String.self
                ? document.tape.string(at: token - 1) : document.name(ofMember: token, in: object)
            guard let key = keyType.init(codingKey: PathKey(dictionaryKey: name)) as? Key else {
                throw DecodingError.corrupt("the key does not fit \(Key.self)", at: member.codingPath)
            }
            return (key, try member.decode(Value.self))
        }
        self.init(members) { first, _ in first }
    }
}
