/// A type that can give way where its contents do not fit: an optional, an array, a set or a dictionary.
protocol LenientContainer {
    init(leniently value: LenientValue) throws
}

extension Optional: LenientContainer where Wrapped: Decodable {
    init(leniently value: LenientValue) throws { self = try value.optional(Wrapped.self) }
}

extension Array: LenientContainer where Element: Decodable {
    init(leniently value: LenientValue) throws {
        try value.strict.expectArray()
        // A number's position is its meaning, as in a vector or a pair of coordinates.
        if Element.self is any Numeric.Type {
            self = try value.children.map { try $0.decode(Element.self) }
        } else {
            self = try value.fittingChildren { try $0.decode(Element.self) }
        }
    }
}

extension ContiguousArray: LenientContainer where Element: Decodable {
    init(leniently value: LenientValue) throws { self.init(try [Element](leniently: value)) }
}

extension Set: LenientContainer where Element: Decodable {
    init(leniently value: LenientValue) throws { self.init(try [Element](leniently: value)) }
}

extension Dictionary: LenientContainer where Key: Decodable, Value: Decodable {
    init(leniently value: LenientValue) throws {
        // With any other keys, a dictionary is an array in which keys and values take turns.
        guard let keyType = Key.self as? any CodingKeyRepresentable.Type else {
            self = try value.model(Self.self)
            return
        }
        let (document, object) = (value.strict.document, value.strict.token)
        try value.strict.expectObject()
        document.paths.recordContainer(object, keyedBy: nil)
        let members: [(Key, Value)] = try value.fittingChildren { member in
            // As in Foundation, a key strategy applies to all keys but strings.
            let token = member.strict.token
            let name =
                Key.self == String.self
                ? document.tape.string(at: token - 1) : document.name(ofMember: token, in: object)
            guard let key = keyType.init(codingKey: PathKey(dictionaryKey: name)) as? Key else {
                throw DecodingError.corrupt("the key does not fit \(Key.self)", at: member.strict.codingPath)
            }
            return (key, try member.decode(Value.self))
        }
        self.init(members) { first, _ in first }
    }
}
