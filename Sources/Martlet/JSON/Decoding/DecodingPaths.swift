/// The tables that turn a token into a coding path. Few decodes ask for a path, so they are filled on demand.
struct DecodingPaths: ~Copyable {
    // Swift 6.3 cannot compile a debug build if this is private.
    struct Opening: BitwiseCopyable {
        let object: Int
        /// Nil stands for a dictionary.
        let keyType: (any CodingKey.Type)?
    }

    /// The key types that objects were opened with, not yet sorted into `keyTypes`.
    fileprivate var opened = TrivialArray<Opening>(capacity: 32)
    fileprivate var keyTypes: [Int: [(any CodingKey.Type)?]] = [:]
    fileprivate var memberKeys: [Int: any CodingKey] = [:]
    /// For each value's token, the token of its container and its position in that container.
    fileprivate var parents: [(token: Int32, position: Int32)] = []
    /// The paths of `superDecoder`s for keys that are missing.
    fileprivate var missingPaths: [[any CodingKey]] = []

    @inline(__always)
    mutating func recordContainer(_ object: Int, keyedBy keyType: (any CodingKey.Type)?) {
        opened.append(Opening(object: object, keyType: keyType))
    }

    /// Returns a negative token, which reads as `null` and has this path.
    mutating func addMissing(_ path: [any CodingKey]) -> Int {
        missingPaths.append(path)
        return -missingPaths.count
    }
}

extension ModelDocument {
    func codingPath(to token: Int) -> [any CodingKey] {
        guard token >= 0 else { return paths.missingPaths[-token - 1] }
        updatePathTables()
        var path: [any CodingKey] = []
        var child = token
        while child > 0 {
            let parent = Int(paths.parents[child].token)
            let isMember = tape.tokens[parent].kind.isObject
            path.append(
                isMember ? key(ofMember: child, in: parent) : PathKey(index: Int(paths.parents[child].position)))
            child = parent
        }
        return path.reversed()
    }

    /// Prefers the model's own `CodingKey`, so that the path has that key's type and `intValue`.
    private func key(ofMember value: Int, in object: Int) -> any CodingKey {
        let keyTypes: [(any CodingKey.Type)?] = paths.keyTypes[object] ?? []
        if case .some(nil) = keyTypes.last {
            let written = tape.string(at: value - 1)
            return rules.convertsKeys ? PathKey(stringValue: written) : PathKey(dictionaryKey: written)
        }
        if let known = paths.memberKeys[value] { return known }
        let name: String = name(ofMember: value, in: object)
        var own: (any CodingKey)?
        for case let type? in keyTypes.reversed() where own == nil { own = key(type, named: name) }
        // A custom strategy is given the path to each key, so without this cache its cost would double with each level.
        if case .custom = rules.keys { paths.memberKeys[value] = own ?? PathKey(stringValue: name) }
        return own ?? PathKey(stringValue: name)
    }

    private func updatePathTables() {
        for place in paths.opened.indices {
            let opening = paths.opened[place]
            paths.keyTypes[opening.object, default: []].append(opening.keyType)
        }
        paths.opened.keepFirst(0)
        guard paths.parents.isEmpty else { return }
        paths.parents = Array(repeating: (0, 0), count: tape.tokens.count)
        for container in tape.tokens.indices where tape.tokens[container].kind.isContainer {
            for (position, child) in tape.children(of: container).enumerated() {
                paths.parents[child] = (Int32(truncatingIfNeeded: container), Int32(truncatingIfNeeded: position))
            }
        }
    }
}
