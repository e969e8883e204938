/// A growing array of plain values with one owner. `Array` calls the runtime at each change, to learn if it is shared.
struct TrivialArray<Element: BitwiseCopyable>: ~Copyable {
    private var start: UnsafeMutablePointer<Element>
    private var capacity: Int
    private(set) var count = 0

    init(capacity: Int) {
        self.capacity = max(capacity, 1)
        start = .allocate(capacity: self.capacity)
    }

    init(repeating element: Element, count: Int) {
        self.init(capacity: count)
        start.initialize(repeating: element, count: count)
        self.count = count
    }

    deinit { start.deallocate() }

    var indices: Range<Int> { 0..<count }

    @inline(__always)
    subscript(index: Int) -> Element {
        unsafeAddress { UnsafePointer(address(of: index)) }
        unsafeMutableAddress { address(of: index) }
    }

    @inline(__always)
    mutating func append(_ element: Element) {
        if count == capacity { grow() }
        (start + count).initialize(to: element)
        count &+= 1
    }

    @inline(__always)
    mutating func fill(_ range: Range<Int>, with element: Element) {
        precondition(range.lowerBound >= 0 && range.upperBound <= count, "A range lies outside its array")
        (start + range.lowerBound).update(repeating: element, count: range.count)
    }

    mutating func keepFirst(_ length: Int) { count = max(min(length, count), 0) }

    func copy() -> TrivialArray {
        var copy = TrivialArray(capacity: count)
        copy.start.initialize(from: start, count: count)
        copy.count = count
        return copy
    }

    /// The sort is stable.
    @inline(__always)
    mutating func sort(by precedes: (Element, Element) -> Bool) {
        guard count <= 32 else { return sortLong(by: precedes) }
        // The library's sort costs more to start than a few elements cost to insert.
        for next in indices.dropFirst() {
            let element: Element = start[next]
            var place = next
            while place > 0, precedes(element, start[place &- 1]) {
                start[place] = start[place &- 1]
                place &-= 1
            }
            start[place] = element
        }
    }

    @inline(never)
    private func sortLong(by precedes: (Element, Element) -> Bool) {
        let sorted: [Element] = UnsafeBufferPointer(start: start, count: count).ordered(by: precedes)
        start.update(from: sorted, count: count)
    }

    @inline(__always)
    private func address(of index: Int) -> UnsafeMutablePointer<Element> {
        precondition(UInt(bitPattern: index) < UInt(bitPattern: count), "An index lies outside its array")
        return start + index
    }

    @inline(__always)
    private mutating func grow() {
        capacity *= 2
        start = Self.move(start, count: count, toCapacity: capacity)
    }

    /// It does not take `self`, so that a caller's loop can keep the array's fields in registers.
    @inline(never)
    private static func move(_ old: UnsafeMutablePointer<Element>, count: Int, toCapacity capacity: Int)
        -> UnsafeMutablePointer<Element>
    {
        let new = UnsafeMutablePointer<Element>.allocate(capacity: capacity)
        new.initialize(from: old, count: count)
        old.deallocate()
        return new
    }
}
