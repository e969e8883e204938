import Foundation

/// A document as a model encodes it: a tree of nodes in one array, and the text of keys and scalars in another.
///
/// Keys go out sorted and containers may be filled in any order, so the pieces are joined only at the end.
final class EncodingTree {
    enum Kind: UInt8 {
        /// Nothing has been encoded here yet.
        case blank
        case text
        /// The text of a `JSON` value, which is kept in `verbatim` in case a model adds to it.
        case json
        case array
        case object
    }

    struct Node {
        var kind: Kind = .blank
        /// For an object, whether a key has escapes or is not ASCII. Such keys cannot be sorted by their written bytes.
        var hasComplexKeys = false
        var depth: Int16 = 0
        /// The first eight bytes of a member's key, big-endian, so that comparing prefixes compares keys.
        var keyPrefix: UInt64 = 0
        /// A member's key, with its quotes and its colon.
        var key: Range<Int> = 0..<0
        var text: Range<Int> = 0..<0
        var count = 0
        /// Zero means none, since node 0 is the root and is never a child.
        var firstChild = 0
        var lastChild = 0
        var next = 0
        var parent = 0
        /// An element's index, or where a member's coding key stands in `codingKeys`.
        var pathIndex = 0
    }

    let rules: EncodingRules
    /// Whether the JSON is on its way to a query or a form.
    let isForForm: Bool
    let convertsKeys: Bool
    private let usesSnakeCase: Bool
    @exclusivity(unchecked) var nodes: [Node] = []
    @exclusivity(unchecked) var bytes = JSONOutput()
    @exclusivity(unchecked) var codingKeys: [any CodingKey] = []
    @exclusivity(unchecked) private var plans: [(type: ObjectIdentifier, plan: EncodingPlan)] = []
    var verbatim: [Int: JSON] = [:]
    /// The first misuse of a container, saved because the method could not throw. Foundation traps in these cases.
    var failure: EncodingError?
    var isOnDeepStack = false
    @exclusivity(unchecked) private var snakeCaseKeys: [String: String] = [:]
    /// For each object that has been searched, its members by name and the last child that has been indexed.
    private var indexes: [Int: (members: [String: Int], last: Int)] = [:]

    init(rules: EncodingRules, isForForm: Bool) {
        self.rules = rules
        self.isForForm = isForForm
        convertsKeys = if case .useDefaultKeys = rules.keys { false } else { true }
        usesSnakeCase = if case .convertToSnakeCase = rules.keys { true } else { false }
        nodes.reserveCapacity(64)
        codingKeys.reserveCapacity(16)
        nodes.append(Node())
    }

    func encode(_ model: some Encodable) throws -> Data {
        try ModelEncoder(tree: self, node: 0).write(model)
        if let failure { throw failure }
        guard nodes[0].kind != .blank else { throw EncodingError.invalid(model, "it encodes nothing", at: []) }
        guard !bytes.buffer.hasFailed else { throw EncodingError.invalid(model, "it does not fit in memory", at: []) }
        return try joined()
    }

    /// How a type is written. Finding that out takes casts, so it is done once for each type.
    @inline(__always)
    func plan(for type: Any.Type) -> EncodingPlan {
        for index in plans.indices where plans[index].type == ObjectIdentifier(type) { return plans[index].plan }
        if plans.isEmpty { plans.reserveCapacity(8) }
        plans.append((ObjectIdentifier(type), EncodingPlan(for: type)))
        return plans[plans.count - 1].plan
    }

    func codingPath(to node: Int) -> [any CodingKey] {
        var path: [any CodingKey] = []
        var child = nodes[node]
        while child.depth > 0 {
            let parent = nodes[child.parent]
            path.append(parent.kind == .object ? codingKeys[child.pathIndex] : PathKey(index: child.pathIndex))
            child = parent
        }
        return path.reversed()
    }

    // MARK: Children

    /// Makes a node that is not in the output until `link` is called, so that an encode that throws leaves nothing
    /// behind.
    @inline(__always)
    func makeElement(of array: Int) -> Int {
        nodes.append(Node(depth: nodes[array].depth &+ 1, parent: array, pathIndex: nodes[array].count))
        return nodes.count - 1
    }

    /// The caller must append to `codingKeys`, unless nothing can ask for the member's coding path.
    func makeMember(_ name: String, of object: Int) -> Int {
        let start = bytes.count
        let prefix: UInt64 = JSONText.reading(name) { name in
            if !bytes.appendQuoted(name) { nodes[object].hasComplexKeys = true }
            return name.word(at: 0).byteSwapped
        }
        bytes.append(":")
        let depth: Int16 = nodes[object].depth &+ 1
        nodes.append(
            Node(depth: depth, keyPrefix: prefix, key: start..<bytes.count, parent: object, pathIndex: codingKeys.count)
        )
        return nodes.count - 1
    }

    @inline(__always)
    func link(_ child: Int) {
        let parent: Int = nodes[child].parent
        let last: Int = nodes[parent].lastChild
        if last == 0 { nodes[parent].firstChild = child } else { nodes[last].next = child }
        nodes[parent].lastChild = child
        nodes[parent].count += 1
    }

    /// Gives a blank node the text from `start` on. Returns what kind the node was.
    @inline(__always)
    func setText(of node: Int, from start: Int) -> Kind {
        let earlier: Kind = nodes[node].kind
        guard earlier == .blank else { return earlier }
        nodes[node].kind = .text
        nodes[node].text = start..<bytes.count
        return earlier
    }

    /// The latest member with this name.
    func member(_ name: String, of object: Int) -> Int? {
        guard nodes[object].count > 0 else { return nil }
        var index: (members: [String: Int], last: Int) = indexes.removeValue(forKey: object) ?? ([:], 0)
        var child: Int = index.last == 0 ? nodes[object].firstChild : nodes[index.last].next
        while child != 0 {
            index.members[self.name(of: child)] = child
            index.last = child
            child = nodes[child].next
        }
        indexes[object] = index
        return index.members[name]
    }

    /// A member's key as it was before it was escaped.
    func name(of member: Int) -> String {
        let quoted = String(utf8: bytes.buffer.array(in: nodes[member].key.dropFirst().dropLast(2)))
        return JSONText.reading(quoted) { $0.unescapedString(in: 0..<$0.count) }
    }

    /// A key as the strategy spells it on the wire.
    @inline(__always)
    func name<Key: CodingKey>(for key: Key, in object: Int) -> String {
        guard convertsKeys else { return key.stringValue }
        return usesSnakeCase ? snakeCased(key.stringValue) : customName(for: key, in: object)
    }

    private func customName(for key: any CodingKey, in object: Int) -> String {
        guard case .custom(let convert) = rules.keys else { return key.stringValue }
        return convert(codingPath(to: object) + [key]).stringValue
    }

    private func snakeCased(_ key: String) -> String {
        if let known = snakeCaseKeys[key] { return known }
        let converted: String = SnakeCase.encode(key)
        snakeCaseKeys[key] = converted
        return converted
    }
}
