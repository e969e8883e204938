/// Lets a limited number of elements run at once for each key, and queues the rest in order.
///
/// A transport queues requests here, by origin, and not in its network library. Each step then stays cheap, and the
/// wait does not count toward the idle timeout.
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

    /// Returns true if an element may start now, and then counts it as running.
    mutating func tryToEnter(_ key: String) -> Bool {
        let entry = entries[key] ?? Entry()
        entries[key] = entry
        guard entry.waiting.isEmpty, hasRoom(entry) else { return false }
        entry.running += 1
        return true
    }

    /// Returns nil if the element may start now. Otherwise it queues the element for `admit`, and returns its node.
    mutating func enter(_ element: Element, for key: String) -> Node? {
        tryToEnter(key) ? nil : entries[key]?.waiting.append(element)
    }

    func isIdle(_ key: String) -> Bool { entries[key] == nil }

    /// Dequeues the next element if it may start. The element counts as running until `release`.
    mutating func admit(to key: String) -> Element? {
        guard let entry = entries[key], hasRoom(entry) else { return nil }
        guard let element = entry.waiting.popFirst() else {
            if entry.running == 0 { entries[key] = nil }
            return nil
        }
        entry.running += 1
        return element
    }

    /// Raises a key's limit until the key becomes idle.
    func raiseLimit(_ key: String, to newLimit: Int) { entries[key]?.raisedLimit = newLimit }

    /// Counts one element as finished. Call `admit` afterwards, which also removes a key that has become idle.
    func release(_ key: String) { entries[key]?.running -= 1 }

    private func hasRoom(_ entry: Entry) -> Bool { entry.running < max(limit, entry.raisedLimit) }
}
