/// A step of a coding path for which the model has no key of its own. It is named as Foundation names it.
struct PathKey: CodingKey {
    static let superKey = PathKey(stringValue: "super")

    let stringValue: String
    let intValue: Int?

    init(stringValue: String) {
        self.stringValue = stringValue
        intValue = nil
    }

    init(intValue: Int) {
        stringValue = "\(intValue)"
        self.intValue = intValue
    }

    init(index: Int) {
        stringValue = "Index \(index)"
        intValue = index
    }

    /// A key of a dictionary of strings. As in the standard library, a numeric key also has an `intValue`.
    init(dictionaryKey: String) {
        stringValue = dictionaryKey
        intValue = Int(dictionaryKey)
    }
}

/// Gives a value another name for its own type, where `as!` would call the runtime.
@inline(__always)
func forceCast<Known, Generic>(_ value: Known) -> Generic { unsafeBitCast(value, to: Generic.self) }
