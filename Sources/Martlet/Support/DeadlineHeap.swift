/// Values in the order of their deadlines. It reads no clock.
///
/// Nearly every value is removed before its deadline. So removal takes only the value out, in constant time, and its
/// key stays in the heap until it comes to the top or such keys are the majority.
struct DeadlineHeap<Value> {
    private typealias Key = (deadline: ContinuousClock.Instant, id: UInt64)

    /// A binary heap: no key comes before its parent.
    private var keys: [Key] = []
    private var values: [UInt64: Value] = [:]
    private var lastID: UInt64 = 0

    /// No value is due before this. It may be the deadline of a value that was removed since the last `popDue`.
    var nextDeadline: ContinuousClock.Instant? { keys.first?.deadline }

    /// Returns the id for `remove`.
    mutating func insert(_ value: Value, deadline: ContinuousClock.Instant) -> UInt64 {
        lastID += 1
        values[lastID] = value
        keys.append((deadline, lastID))
        var index = keys.count - 1
        while index > 0, case let parent = (index - 1) / 2, keys[index] < keys[parent] {
            keys.swapAt(index, parent)
            index = parent
        }
        return lastID
    }

    /// Returns nil if the value has been removed or popped.
    mutating func remove(_ id: UInt64) -> Value? {
        let value = values.removeValue(forKey: id)
        if keys.count > 2 * values.count {
            keys.removeAll { [values] in values[$0.id] == nil }
            for index in (0..<keys.count / 2).reversed() { siftDown(from: index) }
        }
        return value
    }

    /// Takes out the values that are due: the earliest first, and those with equal deadlines as they were inserted.
    mutating func popDue(at now: ContinuousClock.Instant) -> [Value] {
        var due: [Value] = []
        while let first = keys.first, first.deadline <= now || values[first.id] == nil {
            if let value = values.removeValue(forKey: first.id) { due.append(value) }
            keys.swapAt(0, keys.count - 1)
            keys.removeLast()
            siftDown(from: 0)
        }
        return due
    }

    private mutating func siftDown(from start: Int) {
        var index = start
        while case var child = 2 * index + 1, child < keys.count {
            if child + 1 < keys.count, keys[child + 1] < keys[child] { child += 1 }
            guard keys[child] < keys[index] else { return }
            keys.swapAt(index, child)
            index = child
        }
    }
}
