import Foundation

/// How the values of one type are written.
enum EncodingPlan {
    /// By the type's own `encode(to:)`.
    case model
    case string
    case date
    case data
    case url
    case decimal
    case duration
    case strings
    case ints
    case doubles
    case collection(any DirectlyEncodable.Type)

    private static let known: [(type: ObjectIdentifier, plan: EncodingPlan)] = [
        (ObjectIdentifier(String.self), .string), (ObjectIdentifier(Date.self), .date),
        (ObjectIdentifier(Data.self), .data), (ObjectIdentifier(URL.self), .url),
        (ObjectIdentifier(Decimal.self), .decimal), (ObjectIdentifier([String].self), .strings),
        (ObjectIdentifier([Int].self), .ints), (ObjectIdentifier([Double].self), .doubles),
        (ObjectIdentifier(Duration.self), .duration),
    ]

    init(for type: Any.Type) {
        let known: EncodingPlan? = Self.known.first { $0.type == ObjectIdentifier(type) }?.plan
        self = known ?? (type as? any DirectlyEncodable.Type).map(EncodingPlan.collection) ?? .model
    }
}

/// A collection that is written straight into the tree, with no container in between.
protocol DirectlyEncodable: SendableMetatype {
    /// `Model` is the collection's own type.
    static func write<Model>(_ model: Model, to encoder: ModelEncoder) throws
}

extension Array: DirectlyEncodable where Element: Encodable {
    static func write<Model>(_ model: Model, to encoder: ModelEncoder) throws {
        let plan = encoder.tree.plan(for: Element.self)
        let writer = UnkeyedWriter(array: encoder.opened(as: .array))
        for element in forceCast(model) as Array { try writer.add { try $0.write(element, by: plan) } }
    }
}

/// As in Foundation, a key strategy does not apply to a dictionary's keys.
extension Dictionary: DirectlyEncodable where Key == String, Value: Encodable {
    static func write<Model>(_ model: Model, to encoder: ModelEncoder) throws {
        let plan = encoder.tree.plan(for: Value.self)
        let object: ModelEncoder = encoder.opened(as: .object)
        for (name, value) in forceCast(model) as Dictionary {
            let member: ModelEncoder = object.makeMember(name, key: PathKey(dictionaryKey: name))
            try member.write(value, by: plan)
            encoder.tree.link(member.node)
        }
    }
}
