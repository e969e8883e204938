/// Admits a bounded number of transfers to each origin, and queues the rest in order.
///
/// Queueing here, and not in the network library, keeps each step cheap and keeps the wait out of the idle timeout.
struct KeyedLimiter<Element> {
    typealias Node = LinkedQueue<Element>.Node

    private final class Entry {
        var raisedLimit = 0
        var running = 0
        let waiting = LinkedQueue<Element>()
    }

    var limit: Int
    private var entries: [String: Entry] = [:]

    init(limit: Int) { self.limit = limit }

    /// Returns true if a transfer may start now, and then counts it.
    mutating func tryToEnter(_ key: String) -> Bool {
        let entry = entries[key] ?? Entry()
        entries[key] = entry
        guard entry.waiting.isEmpty, hasRoom(entry) else { return false }
        entry.running += 1
        return true
    }

    /// Returns nil if the transfer may start now, and otherwise its place in the queue, from which `admit` takes it.
    mutating func enter(_ element: Element, for key: String) -> Node? {
        tryToEnter(key) ? nil : entries[key]?.waiting.append(element)
    }

    func isIdle(_ key: String) -> Bool { entries[key] == nil }

    /// The next queued transfer that may start. Like any that starts, it counts until `release`.
    mutating func admit(to key: String) -> Element? {
        guard let entry = entries[key], hasRoom(entry) else { return nil }
        guard let element = entry.waiting.popFirst() else {
            if entry.running == 0 { entries[key] = nil }
            return nil
        }
        entry.running += 1
        return element
    }

    /// Raises an origin's limit for as long as it has work.
    func raiseLimit(_ key: String, to newLimit: Int) { entries[key]?.raisedLimit = newLimit }

    /// Call `admit` afterwards, which also forgets an origin that has no work left.
    func release(_ key: String) { entries[key]?.running -= 1 }

    private func hasRoom(_ entry: Entry) -> Bool { entry.running < max(limit, entry.raisedLimit) }
}
