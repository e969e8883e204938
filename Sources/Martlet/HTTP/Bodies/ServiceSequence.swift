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

    private let begin: @Sendable () -> () async throws -> Element?

    /// A sequence of your own. `begin` starts a pass, and each call of the function that it returns gives the next
    /// element.
    public init(_ begin: @escaping @Sendable () -> () async throws -> Element?) { self.begin = begin }

    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(produce: begin()) }
}
