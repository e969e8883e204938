/// What one encode or decode has learnt of each type. A document has few types, so a linear search is the quickest.
struct TypeTable<Value: BitwiseCopyable>: ~Copyable {
    // Swift 6.3 cannot compile a debug build if this is private.
    struct Entry: BitwiseCopyable {
        let type: ObjectIdentifier
        let value: Value
    }

    private var entries = TrivialArray<Entry>(capacity: 8)

    @inline(__always)
    mutating func value(for type: Any.Type, orMake make: () -> Value) -> Value {
        if let known = known(type) { return known }
        let value: Value = make()
        entries.append(Entry(type: ObjectIdentifier(type), value: value))
        return value
    }

    @inline(__always)
    private func known(_ type: Any.Type) -> Value? {
        for index in entries.indices where entries[index].type == ObjectIdentifier(type) { return entries[index].value }
        return nil
    }
}
