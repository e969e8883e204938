import Foundation

/// A JSON value that is safe to explore: a missing key, a wrong type or an index out of range reads as `null`.
///
/// Numbers keep their digits and objects keep their order, so a document survives a round trip.
public struct JSON: Sendable {
    enum Storage: Sendable {
        case null
        case bool(Bool)
        /// The number as it was written. It is converted when it is read.
        case number(String)
        case string(String)
        case array([JSON])
        case object(JSONObject)
    }

    enum Representation: Sendable {
        case built(Storage)
        /// A small container in a parsed document, by its token.
        case tape(JSONTape, Int)
    }

    /// How deep arrays and objects may nest.
    static let maxDepth = 512

    private(set) var representation: Representation
    /// The rules of the service that received this value, for decoding a model from it.
    var coding: JSONCoding?

    init(representation: Representation) { self.representation = representation }

    init(storage: Storage) { representation = .built(storage) }

    /// A container on the tape is built one level deep each time that this is read.
    var storage: Storage {
        get {
            switch representation {
            case .built(let storage): storage
            case .tape(let tape, let index): Self.storage(on: tape, at: index)
            }
        }
        set { representation = .built(newValue) }
    }

    /// JSON's `null`.
    public static let null = JSON(storage: .null)

    /// A string.
    public init(_ value: String) { self.init(storage: .string(value)) }

    /// `true` or `false`.
    public init(_ value: Bool) { self.init(storage: .bool(value)) }

    /// A whole number.
    public init(_ value: some BinaryInteger) { self.init(storage: .number(String(value))) }

    /// A number. NaN and the infinities have no JSON form, so ``data(pretty:)`` throws for them.
    public init(_ value: Double) { self.init(floatText: value.description) }

    /// An array.
    public init(_ elements: [JSON]) { self.init(storage: .array(elements)) }

    /// An object, with its keys sorted.
    public init(_ members: [String: JSON]) { self.init(members: members.ordered { $0.key < $1.key }) }

    package init(members: [(key: String, value: JSON)]) { self.init(storage: .object(JSONObject(members))) }

    init(floatText text: String) { self.init(storage: .number(text.hasSuffix(".0") ? String(text.dropLast(2)) : text)) }

    /// Whether this is `null`, or was missing.
    public var isNull: Bool { if case .built(.null) = representation { true } else { false } }

    /// The value of `true` or `false`. A number is never a Bool.
    public var bool: Bool? { if case .built(.bool(let value)) = representation { value } else { nil } }

    /// The text of a string.
    public var string: String? { if case .built(.string(let value)) = representation { value } else { nil } }

    /// A number that is whole and fits an `Int`. It is never rounded.
    public var int: Int? { int64.flatMap { Int(exactly: $0) } }

    /// A number that is whole and fits an `Int64`, which on a watch is more than an `Int`. It is never rounded.
    public var int64: Int64? {
        guard let numberText else { return nil }
        if let plain = Int64(numberText) { return plain }
        // A whole number may also be written as 1e2 or 100.0.
        return JSONNumber(numberText).integerText.flatMap { Int64($0) }
    }

    /// The nearest `Double` to a number, if that is finite.
    public var double: Double? {
        guard let text = numberText, !isNonFiniteNumber else { return nil }
        let short = PaddedText.reading(text) { ShortNumber(at: 0, in: $0) }
        guard let value = short?.real() ?? Double(text), value.isFinite else { return nil }
        return value
    }

    /// A number to 38 digits, for money and for identifiers too large for an `Int`.
    public var decimal: Decimal? { numberText.flatMap { JSONNumber($0).decimal } }

    /// The elements of an array.
    public var array: [JSON]? { if case .array(let elements) = storage { elements } else { nil } }

    /// The members of an object. Of two with one key, the last counts.
    public var object: [String: JSON]? {
        guard let members = objectMembers else { return nil }
        return Dictionary(members.lazy.map { ($0.key, $0.value) }) { _, last in last }
    }

    /// The members of an object, in order and with any repeated keys. Any other value has none.
    public var members: [(key: String, value: JSON)] { objectMembers ?? [] }

    package var objectMembers: [(key: String, value: JSON)]? {
        if case .object(let object) = storage { object.members } else { nil }
    }

    var numberText: String? { if case .built(.number(let text)) = representation { text } else { nil } }

    /// Whether this is NaN or an infinity. The text of every other number ends in a digit.
    var isNonFiniteNumber: Bool {
        guard let numberText else { return false }
        return numberText.utf8.last?.isDigit != true
    }

    var isContainer: Bool {
        switch representation {
        case .tape, .built(.array), .built(.object): true
        case .built: false
        }
    }
}

extension JSON: CustomStringConvertible {
    /// The value as compact JSON text.
    public var description: String {
        String(utf8: (try? JSONWriter.write(self, pretty: false, strict: false)) ?? Data())
    }
}

extension JSON: ExpressibleByNilLiteral, ExpressibleByBooleanLiteral, ExpressibleByIntegerLiteral,
    ExpressibleByFloatLiteral, ExpressibleByStringInterpolation, ExpressibleByArrayLiteral,
    ExpressibleByDictionaryLiteral
{
    public init(nilLiteral: ()) { self = .null }
    public init(booleanLiteral value: Bool) { self.init(value) }
    public init(integerLiteral value: Int64) { self.init(value) }
    public init(floatLiteral value: Double) { self.init(value) }
    public init(stringLiteral value: String) { self.init(value) }
    public init(arrayLiteral elements: JSON...) { self.init(elements) }
    public init(dictionaryLiteral members: (String, JSON)...) { self.init(members: members) }
}

extension JSON: Hashable {
    /// Numbers are equal by value, and objects whatever their order.
    public static func == (left: JSON, right: JSON) -> Bool {
        // A work list, because recursion would overflow a small stack.
        var pending: [(JSON, JSON)] = [(left, right)]
        while let (left, right) = pending.popLast() {
            switch (left.storage, right.storage) {
            case (.null, .null): continue
            case (.bool(let a), .bool(let b)) where a == b: continue
            case (.string(let a), .string(let b)) where a == b: continue
            case (.number(let a), .number(let b)) where a == b || JSONNumber(a) == JSONNumber(b): continue
            case (.array(let a), .array(let b)) where a.count == b.count: pending += zip(a, b)
            case (.object, .object):
                guard let a = left.object, let b = right.object, a.count == b.count else { return false }
                for (key, value) in a {
                    guard let other = b[key] else { return false }
                    pending.append((value, other))
                }
            default: return false
            }
        }
        return true
    }

    public func hash(into hasher: inout Hasher) {
        var pending: [JSON] = [self]
        while let value = pending.popLast() {
            switch value.storage {
            case .null: hasher.combine(0)
            case .bool(let value): hasher.combine(value)
            case .string(let text): hasher.combine(text)
            case .number(let text): hasher.combine(JSONNumber(text))
            case .array(let elements):
                hasher.combine(elements.count)
                pending += elements
            case .object:
                for (key, member) in (value.object ?? [:]).ordered(by: { $0.key < $1.key }) {
                    hasher.combine(key)
                    pending.append(member)
                }
            }
        }
    }
}
