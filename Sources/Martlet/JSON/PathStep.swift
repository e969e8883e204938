/// One step on the way to a value, for messages such as `brewers[3].name`.
enum PathStep {
    case key(String)
    case index(Int)

    private static let maxTextLength = 300

    init(_ key: any CodingKey) {
        // Foundation names an array's elements "Index 3"; a dictionary's integer keys are named by their digits.
        if let index = key.intValue, key.stringValue != String(index) {
            self = .index(index)
        } else {
            self = .key(key.stringValue)
        }
    }

    /// The name of the property that a path ends in, past any indices of arrays.
    static func lastKey(of path: [any CodingKey]) -> String? { lastKey(of: path.map(PathStep.init)) }

    static func lastKey(of path: [PathStep]) -> String? {
        for case .key(let name) in path.reversed() { return name }
        return nil
    }

    /// A long key is left out, not truncated, because a truncated secret could not be recognised and masked.
    static func text(_ steps: [PathStep]) -> String {
        let text = steps.reduce(into: "") { text, step in
            guard !text.hasSuffix("…") else { return }
            switch step {
            case .key(let key): text += (text.isEmpty ? "" : ".") + (text.count + key.count > maxTextLength ? "…" : key)
            case .index(let index): text += "[\(index)]"
            }
        }
        return steps.isEmpty ? "the top level" : String(text.prefix(maxTextLength + 2)).printable
    }
}
