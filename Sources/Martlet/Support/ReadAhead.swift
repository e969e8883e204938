/// Elements that are parsed in batches from bytes that have already arrived, so that taking one needs no work.
package struct ReadAhead<Element> {
    private static var maxBatchSize: Int { 4096 }

    private var batch: IndexingIterator<[Element]> = [].makeIterator()
    /// Held back until the elements before it have been taken.
    private var failure: (any Error)?
    /// It doubles with each full batch, so that a reader who wants only a few elements does not pay for many.
    private var batchSize = 1

    package init() {}

    /// The next element that has already been parsed.
    package mutating func ready() -> Element? { batch.next() }

    /// The next element, from a new batch if need be. Like `parse`, it gives nil when more bytes are needed.
    package mutating func next(parsing parse: () throws -> Element?) throws -> Element? {
        if let element = ready() { return element }
        if let failure { throw failure }
        var elements: [Element] = []
        do {
            while elements.count < batchSize, let element = try parse() { elements.append(element) }
        } catch  where !elements.isEmpty {
            failure = error
        }
        if elements.count == batchSize { batchSize = min(batchSize * 2, Self.maxBatchSize) }
        batch = elements.makeIterator()
        return ready()
    }
}
