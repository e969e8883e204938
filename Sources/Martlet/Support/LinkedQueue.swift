/// A queue from which any element can be removed in constant time. The lock or thread that guards the queue must guard
/// its nodes too.
///
/// Each node retains the queue, so a queue that is released before it is empty leaks.
final class LinkedQueue<Element> {
    final class Node: @unchecked Sendable {
        fileprivate var element: Element?
        fileprivate var queue: LinkedQueue?
        fileprivate var previous: Node?
        fileprivate var next: Node?

        /// Removes the element from its queue. Returns nil if it has already been removed.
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
