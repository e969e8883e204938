/// A queue that an element can leave from any position, at once. Whoever owns the line guards its places too.
///
/// Its places keep it alive, so it must be emptied before it is let go.
final class LinkedQueue<Element> {
    final class Node: @unchecked Sendable {
        fileprivate var element: Element?
        fileprivate var queue: LinkedQueue?
        fileprivate var previous: Node?
        fileprivate var next: Node?

        /// Takes the element out of its line. Returns nil if it has already left.
        @discardableResult
        func remove() -> Element? {
            guard let queue = queue.taken() else { return nil }
            if let previous { previous.next = next } else { queue.head = next }
            if let next { next.previous = previous } else { queue.tail = previous }
            previous = nil
            next = nil
            queue.count -= 1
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
        let node = Node()
        node.element = element
        node.queue = self
        node.previous = tail
        if let tail { tail.next = node } else { head = node }
        tail = node
        count += 1
        return node
    }

    func popFirst() -> Element? { head?.remove() }
}
