/// A queue that an element can leave from any position, at once. Whoever owns the line guards its places too.
///
/// Its places keep it alive, so it must be emptied before it is let go.
final class LinkedQueue<Element> {
    final class Node: @unchecked Sendable {
        fileprivate var element: Element?
        fileprivate var line: LinkedQueue?
        fileprivate var previous: Node?
        fileprivate var next: Node?

        /// Takes the element out of its line. Returns nil if it has already left.
        @discardableResult
        func leave() -> Element? {
            guard let line = line.taken() else { return nil }
            if let previous { previous.next = next } else { line.head = next }
            if let next { next.previous = previous } else { line.tail = previous }
            previous = nil
            next = nil
            line.count -= 1
            return element.taken()
        }
    }

    private var head: Node?
    private var tail: Node?
    private(set) var count = 0

    var isEmpty: Bool { head == nil }
    var first: Element? { head?.element }

    @discardableResult
    func append(_ element: Element) -> Node {
        let place = Node()
        place.element = element
        place.line = self
        place.previous = tail
        if let tail { tail.next = place } else { head = place }
        tail = place
        count += 1
        return place
    }

    func popFirst() -> Element? { head?.leave() }
}
