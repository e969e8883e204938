extension Request {
    /// Values that travel with a request or a response, one for each type. None of them is sent.
    public struct Context: Sendable, CustomStringConvertible {
        /// There are rarely more than three, so a scan is cheaper than hashing.
        private var entries: [(key: ObjectIdentifier, value: any Sendable)] = []

        /// No values.
        public init() {}

        /// The value of this type. Setting nil removes it.
        public subscript<Value: Sendable>(type: Value.Type) -> Value? {
            get {
                guard let index = entries.firstIndex(where: { $0.key == ObjectIdentifier(type) }) else { return nil }
                return entries[index].value as? Value
            }
            set {
                if let index = entries.firstIndex(where: { $0.key == ObjectIdentifier(type) }) {
                    entries.remove(at: index)
                }
                if let newValue { entries.append((ObjectIdentifier(type), newValue)) }
            }
        }

        /// The types alone, since the values may be secrets.
        public var description: String { "\(entries.map { type(of: $0.value) })" }

        /// Stores a value under its own type.
        mutating func insert<Value: Sendable>(_ value: Value) { self[Value.self] = value }

        /// Copies from `other` each value whose type is not yet in this context.
        mutating func fillGaps(from other: Context) {
            for entry in other.entries where !entries.contains(where: { $0.key == entry.key }) { entries.append(entry) }
        }
    }
}
