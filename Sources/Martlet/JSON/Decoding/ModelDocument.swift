import Foundation

/// What all the decoders and containers of one decode share.
final class ModelDocument {
    struct Misfit: Hashable {
        let token: Int
        let type: ObjectIdentifier
    }

    let tape: JSONTape
    let rules: DecodingRules
    /// The same tokens, with each plain key as the model spells it.
    private let names: JSONTape
    private let hasCustomKeys: Bool
    @exclusivity(unchecked) private var plans = TypeTable<DecodingPlan>()
    @exclusivity(unchecked) var containers = KeyedContainers()
    @exclusivity(unchecked) private var keyTables: KeyTables
    /// For each object that `keyTables` cannot search, the tokens of its values by key.
    private var indexes: [Int: [String: Int]] = [:]
    private var aliases: [String: String] = [:]
    /// The values that have failed to decode as a type. Only lenient decoding keeps them: it would otherwise read a
    /// value again for each level above it.
    var misfits: Set<Misfit>?
    @exclusivity(unchecked) var paths = DecodingPaths()

    init(_ tape: JSONTape, rules: DecodingRules) {
        self.tape = tape
        self.rules = rules
        keyTables = KeyTables(depth: tape.depth)
        hasCustomKeys = if case .custom = rules.keys { true } else { false }
        names = if case .convertFromSnakeCase = rules.keys { tape.withCamelCaseKeys() } else { tape }
    }

    /// Runs `read` on the value under these keys, on a stack that is large enough for the document.
    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    func decode<Value>(
        at keys: [String], safeDepth: Int = DeepStack.safeDepth, by read: @escaping (ModelDecoder) throws -> Value
    ) throws -> Value {
        let root: ModelDecoder = try keys.reduce(ModelDecoder(document: self, token: 0)) { try member($1, of: $0) }
        guard tape.depth > safeDepth else { return try read(root) }
        return try DeepStack.run { try read(root) }
    }

    /// Finds a member by its key on the wire, whatever the key strategy.
    private func member(_ key: String, of object: ModelDecoder) throws -> ModelDecoder {
        try object.expectObject()
        paths.recordContainer(object.token, keyedBy: nil)
        guard let value = tape.children(of: object.token).first(where: { tape.string(at: $0 - 1) == key }) else {
            throw object.missing(PathKey(stringValue: key))
        }
        return object.moved(to: value)
    }

    /// How a type is read. Finding that out takes casts, so it is done once for each type.
    @inline(never)
    func plan(for type: Any.Type) -> DecodingPlan { plans.value(for: type) { DecodingPlan(for: type) } }

    // MARK: Keys

    /// Nil if the object's keys must be looked up as strings.
    @inline(__always)
    func table(for object: Int) -> KeyTables.Table? { hasCustomKeys ? nil : KeyTables.Table(for: tape.tokens[object]) }

    /// The token of the value that a model's key stands for.
    @inline(never)
    func value(for name: String, in object: Int, table: KeyTables.Table?) -> Int? {
        if let value = exactValue(for: name, in: object, table: table) { return value }
        return rules.readsKeysAsWritten ? aliasedValue(for: name, in: object, table: table) : nil
    }

    @inline(__always)
    private func exactValue(for name: String, in object: Int, table: KeyTables.Table?) -> Int? {
        guard let table else { return indexedValue(for: name, in: object) }
        return JSONText.reading(name) { tabledValue(for: $0, in: object, table: table) }
    }

    @inline(never)
    private func tabledValue(for name: JSONText, in object: Int, table: KeyTables.Table) -> Int? {
        keyTables.value(for: name, in: object, table: table, of: names)
    }

    @inline(never)
    private func indexedValue(for name: String, in object: Int) -> Int? {
        if let index = indexes[object] { return index[name] }
        // If a key is repeated, the first member wins, as in Foundation.
        let members: [(String, Int)] = tape.children(of: object).map { (self.name(ofMember: $0, in: object), $0) }
        let index = Dictionary(members) { first, _ in first }
        indexes[object] = index
        return index[name]
    }

    @inline(never)
    private func aliasedValue(for name: String, in object: Int, table: KeyTables.Table?) -> Int? {
        alias(of: name).flatMap { exactValue(for: $0, in: object, table: table) }
    }

    /// The name that a property reads back as once it has been written, such as `userId` for `userID`; nil if only its
    /// own name counts.
    private func alias(of name: String) -> String? {
        rules.readsKeysAsWritten && !JSONText.reading(name, SnakeCase.isPlainCamelCase) ? cachedAlias(of: name) : nil
    }

    /// The model's own key for a member, such as `openURL` for `openUrl`. A `CodingKey` cannot list its names.
    func key<Key: CodingKey>(_ type: Key.Type, named name: String) -> Key? {
        if let key = Key(stringValue: name) { return key }
        guard rules.readsKeysAsWritten else { return nil }
        return SnakeCase.spellings(of: name).lazy.compactMap(Key.init(stringValue:)).first {
            alias(of: $0.stringValue) == name
        }
    }

    @inline(never)
    private func cachedAlias(of name: String) -> String {
        if let known = aliases[name] { return known }
        let alias = SnakeCase.roundTrip(name)
        aliases[name] = alias
        return alias
    }

    /// The key of a member's value, as the model spells it.
    func name(ofMember value: Int, in object: Int) -> String {
        let written = tape.string(at: value - 1)
        switch rules.keys {
        case .convertFromSnakeCase: return SnakeCase.decode(written)
        case .custom(let convert): return convert(codingPath(to: object) + [PathKey(stringValue: written)]).stringValue
        default: return written
        }
    }
}
