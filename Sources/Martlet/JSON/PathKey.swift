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

/// Casts a value to a generic type that it is known to convert to, such as its optional.
@inline(__always)
func forceCast<Known, Generic>(_ value: Known) -> Generic { value as! Generic }

/// Gives a value another name for its own type, with no call to the runtime. It converts nothing.
@inline(__always)
func identityCast<Known, Generic>(_ value: Known) -> Generic { unsafeBitCast(value, to: Generic.self) }
