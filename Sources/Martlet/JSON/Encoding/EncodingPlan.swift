import Foundation

/// How the values of one type are written.
enum EncodingPlan: BitwiseCopyable {
    /// A type whose text needs no encoder, unless the value is out of range.
    enum Plain {
        case string
        case strings
        case ints
        case doubles
        /// A date in the default format.
        case date
    }

    /// By the type's own `encode(to:)`.
    case model
    case plain(Plain)
    case date
    case data
    case url
    case decimal
    case duration
    case collection(any DirectlyEncodable.Type)

    init(for type: Any.Type, hasDateRule: Bool) {
        switch ObjectIdentifier(type) {
        case ObjectIdentifier(String.self): self = .plain(.string)
        case ObjectIdentifier([String].self): self = .plain(.strings)
        case ObjectIdentifier([Int].self): self = .plain(.ints)
        case ObjectIdentifier([Double].self): self = .plain(.doubles)
        case ObjectIdentifier(Date.self): self = hasDateRule ? .date : .plain(.date)
        case ObjectIdentifier(Data.self): self = .data
        case ObjectIdentifier(URL.self): self = .url
        case ObjectIdentifier(Decimal.self): self = .decimal
        case ObjectIdentifier(Duration.self): self = .duration
        default: self = (type as? any DirectlyEncodable.Type).map(EncodingPlan.collection) ?? .model
        }
    }
}

extension JSONOutput {
    /// Returns false, and appends nothing, for a date that is out of range or a number that is not finite.
    @inline(__always)
    mutating func append<Model>(_ model: Model, as plain: EncodingPlan.Plain) -> Bool {
        switch plain {
        case .string: appendQuoted(identityCast(model) as String)
        case .strings: append(strings: identityCast(model))
        case .ints: append(ints: identityCast(model))
        case .doubles: return append(doubles: identityCast(model))
        case .date: return appendQuoted(identityCast(model) as Date)
        }
        return true
    }

    @inline(never)
    private mutating func append(strings: [String]) { append(strings) { $0.appendQuoted($1) } }

    @inline(never)
    private mutating func append(ints: [Int]) { append(ints) { $0.appendNumber(Int64($1)) } }

    @inline(never)
    private mutating func append(doubles: [Double]) -> Bool {
        guard doubles.allSatisfy(\.isFinite) else { return false }
        append(doubles) { $0.appendNumber(real: $1) }
        return true
    }

    @inline(__always)
    private mutating func append<Element>(_ elements: [Element], by write: (inout JSONOutput, Element) -> Void) {
        append("[")
        for index in elements.indices {
            if index > 0 { append(",") }
            write(&self, elements[index])
        }
        append("]")
    }
}

/// A collection that is written straight into its value, with no container in between.
protocol DirectlyEncodable: SendableMetatype {
    /// `Model` is the collection's own type.
    static func write<Model>(_ model: Model, to encoder: ModelEncoder) throws
}

extension Array: DirectlyEncodable where Element: Encodable {
    static func write<Model>(_ model: Model, to encoder: ModelEncoder) throws {
        let plan = encoder.state.plan(for: Element.self)
        let array: ModelEncoder = encoder.opened(as: .array)
        for element in identityCast(model) as Array { try array.addElement(element, by: plan) }
    }
}

/// As in Foundation, a key strategy does not apply to a dictionary's keys.
extension Dictionary: DirectlyEncodable where Key == String, Value: Encodable {
    static func write<Model>(_ model: Model, to encoder: ModelEncoder) throws {
        let plan = encoder.state.plan(for: Value.self)
        let object: ModelEncoder = encoder.opened(as: .object)
        for (name, value) in identityCast(model) as Dictionary {
            try object.addMember(name, converting: false, key: PathKey(dictionaryKey: name), model: value, by: plan)
        }
    }
}
