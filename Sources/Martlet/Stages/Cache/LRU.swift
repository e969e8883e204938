/// Values within a budget of bytes, of which the least recently used go first. Each operation takes constant time.
struct LRU<Value> {
    private struct Node {
        var key = ""
        var value: Value?
        var cost = 0
        var older = 0
        var newer = 0
    }

    let capacity: Int
    private(set) var size = 0
    /// A circular list, linked by indices. Slot 0 holds no value and joins the ends: its `newer` is the oldest value,
    /// and its `older` is the newest.
    private var nodes = [Node()]
    private var slots: [String: Int] = [:]
    private var freeSlots: [Int] = []

    init(capacity: Int) { self.capacity = capacity }

    var count: Int { slots.count }

    /// Returns the value, and makes it the newest.
    @discardableResult
    mutating func use(_ key: String) -> Value? {
        guard let slot = slots[key] else { return nil }
        unlink(slot)
        linkAsNewest(slot)
        return nodes[slot].value
    }

    /// Returns the keys that had to go: others to make room, or this one if it cannot fit at all.
    @discardableResult
    mutating func insert(_ value: Value, for key: String, cost: Int) -> [String] {
        remove(key)
        guard cost <= capacity else { return [key] }
        var evicted: [String] = []
        while size > capacity - cost {
            let oldest = nodes[nodes[0].newer].key
            evicted.append(oldest)
            remove(oldest)
        }
        if freeSlots.isEmpty { nodes.append(Node()) }
        let slot = freeSlots.popLast() ?? nodes.count - 1
        nodes[slot] = Node(key: key, value: value, cost: cost)
        slots[key] = slot
        size += cost
        linkAsNewest(slot)
        return evicted
    }

    mutating func remove(_ key: String) {
        guard let slot = slots.removeValue(forKey: key) else { return }
        unlink(slot)
        size -= nodes[slot].cost
        nodes[slot] = Node()
        freeSlots.append(slot)
    }

    private mutating func unlink(_ slot: Int) {
        let older = nodes[slot].older
        let newer = nodes[slot].newer
        nodes[older].newer = newer
        nodes[newer].older = older
    }

    private mutating func linkAsNewest(_ slot: Int) {
        let newest = nodes[0].older
        nodes[slot].older = newest
        nodes[slot].newer = 0
        nodes[newest].newer = slot
        nodes[0].older = slot
    }
}
