/// A value kept on the heap, and copied only when one of several owners changes it.
///
/// Every stage's async frame holds several copies of a request and a response, so their size decides how much memory a
/// waiting task takes.
@propertyWrapper
struct Boxed<Value: Sendable>: @unchecked Sendable {  // A box is changed only while it has one owner.
    private final class Box {
        @exclusivity(unchecked) var value: Value

        init(_ value: Value) { self.value = value }
    }

    private var box: Box

    init(wrappedValue: Value) { box = Box(wrappedValue) }

    /// With a getter and a setter, each `append` to a member would copy that member.
    var wrappedValue: Value {
        _read { yield box.value }
        _modify {
            if !isKnownUniquelyReferenced(&box) { copyBox() }
            yield &box.value
        }
    }

    /// If this were inlined, every setter would hold the code to copy every member.
    @inline(never)
    private mutating func copyBox() { box = Box(box.value) }
}
