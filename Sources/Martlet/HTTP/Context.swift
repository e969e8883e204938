extension Request {
    /// Values that travel with a request or a response, one for each type. None of them is sent.
    public struct Context: Sendable, CustomStringConvertible {
        /// There are rarely more than three, so a scan is cheaper than hashing.
        private var entries: [(key: ObjectIdentifier, value: any Sendable)] = []

        /// No values.
        public init() {}

        /// The value of this type. Setting nil removes it.
        public subscript<Value: Sendable>(type: Value.Type) -> Value? {
            get { index(of: type).flatMap { entries[$0].value as? Value } }
            set { set(newValue.map { $0 }, for: type) }
        }

        /// The types alone, since the values may be secrets.
        public var description: String { "\(entries.map { type(of: $0.value) })" }

        /// Stores a value under its own type.
        mutating func insert<Value: Sendable>(_ value: Value) { self[Value.self] = value }

        @inline(never)
        private func index(of type: Any.Type) -> Int? { entries.firstIndex { $0.key == ObjectIdentifier(type) } }

        @inline(never)
        private mutating func set(_ value: (any Sendable)?, for type: Any.Type) {
            if let index = index(of: type) { entries.remove(at: index) }
            if let value { entries.append((ObjectIdentifier(type), value)) }
        }

        /// Copies from `other` each value whose type is not yet in this context.
        mutating func fillGaps(from other: Context) {
            for entry in other.entries where !entries.contains(where: { $0.key == entry.key }) { entries.append(entry) }
        }
    }
}
