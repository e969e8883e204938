import Foundation

/// A document as a model encodes it: a tree of nodes in one array, and the text of keys and scalars in another.
///
/// Keys go out sorted and containers may be filled in any order, so the pieces are joined only at the end.
final class ModelDraft {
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
        /// For an object, whether a key has escapes or is not ASCII, so that its text does not tell its order.
        var hasOddKeys: Bool = false
        var depth: Int16 = 0
        /// The first bytes of a member's key, the first of them highest.
        var keyPrefix: UInt64 = 0
        /// A member's key, with its quotes and its colon.
        var key: Range<Int> = 0..<0
        var text: Range<Int> = 0..<0
        var count: Int = 0
        /// Zero stands for none, since the root is nobody's child.
        var firstChild: Int = 0
        var lastChild: Int = 0
        var next: Int = 0
        var parent: Int = 0
        /// An element's index, or where a member's coding key stands in `codingKeys`.
        var step: Int = 0
    }

    let rules: EncodingRules
    @exclusivity(unchecked) var nodes: [Node] = []
    @exclusivity(unchecked) var bytes: [UInt8] = []
    @exclusivity(unchecked) var codingKeys: [any CodingKey] = []
    @exclusivity(unchecked) private var plans: [(type: ObjectIdentifier, plan: EncodingPlan)] = []
    var verbatim: [Int: JSON] = [:]
    /// A misuse of a container by a method that cannot throw. Foundation traps there.
    var failure: EncodingError?
    var isOnDeepStack: Bool = false
    private var snakeCaseKeys: [String: String] = [:]
    /// The members by name of each object that has been searched, and the last of its children that this covers.
    private var indexes: [Int: (members: [String: Int], last: Int)] = [:]

    init(rules: EncodingRules) {
        self.rules = rules
        nodes.reserveCapacity(32)
        bytes.reserveCapacity(1024)
        nodes.append(Node())
    }

    func encode(_ model: some Encodable) throws -> Data {
        try ModelEncoder(draft: self, node: 0).write(model)
        if let failure { throw failure }
        guard nodes[0].kind != .blank else { throw EncodingError.invalid(model, "it encodes nothing", at: []) }
        return Data(joined())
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
        var child: Node = nodes[node]
        while child.depth > 0 {
            let parent: Node = nodes[child.parent]
            path.append(parent.kind == .object ? codingKeys[child.step] : PathKey(index: child.step))
            child = parent
        }
        return path.reversed()
    }

    // MARK: Children

    /// A new node, which counts only once it is linked: an encode that throws must leave nothing behind.
    @inline(__always)
    func makeElement(of array: Int) -> Int {
        nodes.append(Node(depth: nodes[array].depth &+ 1, parent: array, step: nodes[array].count))
        return nodes.count - 1
    }

    /// The caller notes a coding key, unless nothing can ask for the member's path.
    func makeMember(_ name: String, of object: Int) -> Int {
        let start: Int = bytes.count
        if !bytes.appendQuoted(name) { nodes[object].hasOddKeys = true }
        var prefix: UInt64 = 0
        for (shift, index) in zip(stride(from: 56, through: 0, by: -8), start + 1..<bytes.count - 1) {
            prefix |= UInt64(bytes[index]) &<< UInt64(truncatingIfNeeded: shift)
        }
        bytes.append(UInt8(ascii: ":"))
        let depth: Int16 = nodes[object].depth &+ 1
        nodes.append(
            Node(depth: depth, keyPrefix: prefix, key: start..<bytes.count, parent: object, step: codingKeys.count))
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
        let quoted: ArraySlice<UInt8> = bytes[nodes[member].key].dropFirst().dropLast(2)
        guard quoted.contains(UInt8(ascii: "\\")) else { return String(utf8: quoted) }
        return JSONText(quoted).unescapedString(in: 0..<quoted.count)
    }

    /// A key as the strategy spells it on the wire.
    @inline(__always)
    func name<Key: CodingKey>(for key: Key, in object: Int) -> String {
        switch rules.keys {
        case .convertToSnakeCase: snakeCased(key.stringValue)
        case .custom(let convert): convert(codingPath(to: object) + [key]).stringValue
        default: key.stringValue
        }
    }

    private func snakeCased(_ key: String) -> String {
        if let known = snakeCaseKeys[key] { return known }
        let converted: String = SnakeCase.encode(key)
        snakeCaseKeys[key] = converted
        return converted
    }
}
