import Foundation

/// How the values of one type are read.
enum DecodingPlan: BitwiseCopyable {
    /// By the type's own `init(from:)`.
    case model
    case string
    case int
    case double
    case date
    case data
    case url
    case decimal
    case json
    case strings
    case ints
    case doubles
    case collection(any DirectlyDecodable.Type)

    init(for type: Any.Type) {
        switch ObjectIdentifier(type) {
        case ObjectIdentifier(String.self): self = .string
        case ObjectIdentifier(Int.self): self = .int
        case ObjectIdentifier(Double.self): self = .double
        case ObjectIdentifier(Date.self): self = .date
        case ObjectIdentifier(Data.self): self = .data
        case ObjectIdentifier(URL.self): self = .url
        case ObjectIdentifier(Decimal.self): self = .decimal
        case ObjectIdentifier(JSON.self): self = .json
        case ObjectIdentifier([String].self): self = .strings
        case ObjectIdentifier([Int].self): self = .ints
        case ObjectIdentifier([Double].self): self = .doubles
        default: self = (type as? any DirectlyDecodable.Type).map(DecodingPlan.collection) ?? .model
        }
    }
}

/// A collection that is read straight from the tape, with no container in between.
protocol DirectlyDecodable: SendableMetatype {
    /// `Model` is the collection's own type.
    static func read<Model>(from decoder: ModelDecoder) throws -> Model
}

extension Array: DirectlyDecodable where Element: Decodable {
    static func read<Model>(from decoder: ModelDecoder) throws -> Model {
        let plan = decoder.document.plan(for: Element.self)
        return identityCast(try decoder.array { try $0.value(Element.self, by: plan) })
    }
}

/// As in Foundation, a key strategy does not apply to a dictionary's keys.
extension Dictionary: DirectlyDecodable where Key == String, Value: Decodable {
    static func read<Model>(from decoder: ModelDecoder) throws -> Model {
        try decoder.expectObject()
        let document = decoder.document
        let plan = document.plan(for: Value.self)
        document.paths.recordContainer(decoder.token, keyedBy: nil)
        var members = Dictionary(minimumCapacity: document.tape.tokens[decoder.token].childCount)
        for child in document.tape.children(of: decoder.token) {
            let key = document.tape.string(at: child - 1)
            guard members.index(forKey: key) == nil else { continue }
            members.updateValue(try decoder.moved(to: child).value(Value.self, by: plan), forKey: key)
        }
        return identityCast(members)
    }
}
