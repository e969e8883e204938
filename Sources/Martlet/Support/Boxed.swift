/// A value kept on the heap. Every stage's async frame holds several copies of a request and a response, so their
/// size decides how much memory a waiting task takes.
@propertyWrapper
enum Boxed<Value: Sendable>: Sendable {
    indirect case value(Value)

    init(wrappedValue: Value) { self = .value(wrappedValue) }

    var wrappedValue: Value {
        get {
            switch self {
            case .value(let value): value
            }
        }
        set { self = .value(newValue) }
    }
}
