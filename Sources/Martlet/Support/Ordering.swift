extension Sequence {
    /// As `sorted(by:)`, which compiles to 5 KB for each call. All calls of this share one copy of the sort.
    package func ordered(by precedes: (Element, Element) -> Bool) -> [Element] {
        let elements = Array(self)
        guard elements.count > 1 else { return elements }
        return sortedIndices(count: elements.count) { precedes(elements[$0], elements[$1]) }.map { elements[$0] }
    }
}

@inline(never)
private func sortedIndices(count: Int, by precedes: (Int, Int) -> Bool) -> [Int] { (0..<count).sorted(by: precedes) }
