/// A queue that an element can leave from any position, at once. Whoever owns the line guards its places too.
///
/// Its places keep it alive, so it must be emptied before it is let go.
final class WaitingLine<Element> {
    final class Place: @unchecked Sendable {
        fileprivate var element: Element?
        fileprivate var line: WaitingLine?
        fileprivate var previous: Place?
        fileprivate var next: Place?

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

    private var head: Place?
    private var tail: Place?
    private(set) var count = 0

    var isEmpty: Bool { head == nil }
    var first: Element? { head?.element }

    @discardableResult
    func append(_ element: Element) -> Place {
        let place = Place()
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
