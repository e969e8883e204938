import Foundation

/// What all the decoders and containers of one decode share.
final class ModelDocument {
    /// Up to this many members, going through them costs less than hashing their keys.
    private static let mostScannedMembers: Int = 128

    let tape: JSONTape
    let rules: DecodingRules
    /// The same tokens, with each plain key as the model spells it.
    private let names: JSONTape
    @exclusivity(unchecked) private var plans: [(type: ObjectIdentifier, plan: DecodingPlan)] = []
    @exclusivity(unchecked) var paths = DecodingPaths()

    init(_ tape: JSONTape, rules: DecodingRules) {
        self.tape = tape
        self.rules = rules
        names = if case .convertFromSnakeCase = rules.keys { Self.convertingKeys(of: tape) } else { tape }
    }

    func decode<Model: Decodable>(_ type: Model.Type) throws -> Model {
        let root = ModelDecoder(document: self, token: 0)
        guard tape.depth > DeepStack.safeDepth else { return try root.value(type) }
        return try DeepStack.run { try root.value(type) }
    }

    /// How a type is read. Finding that out takes casts, so it is done once for each type.
    @inline(__always)
    func plan(for type: Any.Type) -> DecodingPlan {
        for index in plans.indices where plans[index].type == ObjectIdentifier(type) { return plans[index].plan }
        return addPlan(for: type)
    }

    private func addPlan(for type: Any.Type) -> DecodingPlan {
        let plan = DecodingPlan(for: type)
        if plans.isEmpty { plans.reserveCapacity(8) }
        plans.append((ObjectIdentifier(type), plan))
        return plan
    }

    // MARK: Keys

    /// The token of a member's value. Of two members with one key the first counts, as in Foundation.
    func member(_ name: String, of object: Int) -> Int? { names.member(name, of: object) }

    /// An object's values by their keys, if `member` cannot find them, or not quickly.
    func index(of object: Int) -> [String: Int]? {
        let token: JSONTape.Token = tape.tokens[object]
        let isCustom: Bool = if case .custom = rules.keys { true } else { false }
        guard token.kind == .oddObject || token.childCount > Self.mostScannedMembers || isCustom else { return nil }
        return Dictionary(tape.children(of: object).lazy.map { (self.name(ofMember: $0, in: object), $0) }) {
            first, _ in
            first
        }
    }

    /// The key of a member's value, as the model spells it.
    func name(ofMember value: Int, in object: Int) -> String {
        let written: String = tape.string(at: value - 1)
        switch rules.keys {
        case .convertFromSnakeCase: return SnakeCase.decode(written)
        case .custom(let convert): return convert(codingPath(to: object) + [PathKey(stringValue: written)]).stringValue
        default: return written
        }
    }

    private static func convertingKeys(of tape: JSONTape) -> JSONTape {
        var tokens: [JSONTape.Token] = tape.tokens
        var text: [UInt8] = []
        text.reserveCapacity(tape.text.count / 4)
        for object in tokens.indices where tape.tokens[object].kind == .object {
            for value in tape.children(of: object) {
                let start: Int = text.count
                SnakeCase.decode(tokens[value - 1].range, of: tape.text, to: &text)
                tokens[value - 1].offset = UInt32(truncatingIfNeeded: start)
                tokens[value - 1].length = UInt32(truncatingIfNeeded: text.count - start)
            }
        }
        return JSONTape(text: JSONText(text), tokens: tokens, depth: tape.depth)
    }
}
