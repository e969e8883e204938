/// Pages, items, lines or events that arrive over time. Nothing is fetched or read until it is asked for.
public struct ServiceSequence<Element>: AsyncSequence, Sendable {
    /// One pass over the sequence. It ends for good after an error.
    public struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate var produce: (() async throws -> Element?)?

        public mutating func next() async throws -> Element? {
            guard let step = produce.taken(), let element = try await step() else { return nil }
            produce = step
            return element
        }
    }

    /// Begins a pass over the sequence. Each call of the function that it returns gives the next element.
    let begin: @Sendable () -> () async throws -> Element?

    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(produce: begin()) }

    /// The elements that `expand` makes of each of these.
    func expanding<Item>(_ expand: @escaping @Sendable (Element) throws -> [Item]) -> ServiceSequence<Item> {
        let begin: @Sendable () -> () async throws -> Element? = begin
        return ServiceSequence<Item> {
            let source: () async throws -> Element? = begin()
            var items: ArraySlice<Item> = []
            return {
                while items.isEmpty {
                    guard let element = try await source() else { return nil }
                    items = try expand(element)[...]
                }
                return items.popFirst()
            }
        }
    }
}
