/// An object's members in order. Most objects are small, where a scan is cheaper than hashing every key.
struct JSONObject: Sendable {
    typealias Member = (key: String, value: JSON)

    private static let scanLimit = 32

    private(set) var members: [Member]
    /// Each key's index in `members`; nil while the object is small. If a key is repeated, the last member wins.
    private var positions: [String: Int]?
    private var hasUniqueKeys = false

    /// An object that will only be written out needs no index.
    init(_ members: [Member], needsIndex: Bool = true) {
        self.members = members
        if needsIndex { indexIfLarge() }
    }

    subscript(key: String) -> JSON? { position(of: key).map { members[$0].value } }

    subscript(position position: Int) -> JSON {
        get { members[position].value }
        _modify { yield &members[position].value }
    }

    /// The place of the member with this key, which is added as `null` if there is none.
    mutating func position(adding key: String) -> Int {
        // A model decodes the first of two equal keys, which would hide the value that is set here.
        if !hasUniqueKeys { removeRepeatedKeys() }
        if let position = position(of: key) { return position }
        positions?[key] = members.count
        members.append((key, .null))
        indexIfLarge()
        return members.count - 1
    }

    private mutating func removeRepeatedKeys() {
        let kept: [Int] = members.indices.filter { position(of: members[$0].key) == $0 }
        if kept.count < members.count { self = JSONObject(kept.map { members[$0] }) }
        hasUniqueKeys = true
    }

    private func position(of key: String) -> Int? {
        if let positions { positions[key] } else { members.lastIndex { $0.key == key } }
    }

    private mutating func indexIfLarge() {
        guard members.count > Self.scanLimit, positions == nil else { return }
        let pairs = members.enumerated().lazy.map { position, member in (member.key, position) }
        positions = Dictionary(pairs) { _, last in last }
    }
}
