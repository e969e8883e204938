/// The cancellation that all the tasks of one `ValueTask` chain share.
struct Chain: Sendable {
    /// The chains that wait to be cancelled on this thread; nil inside once that work is over.
    ///
    /// Cancelling a chain cancels the one that it awaits, and a recursive `then` nests thousands. They are listed
    /// here and taken in turn, since the calls would overflow the stack.
    @TaskLocal private static var waiting: Locked<[Chain]?>?

    private let cancelled = Promise<Void>()

    func cancel() {
        let isListed = Self.waiting?.withLock { $0?.append(self) != nil } ?? false
        guard !isListed else { return }
        let list = Locked<[Chain]?>([self])
        Self.$waiting.withValue(list) {
            while let chain = list.withLock(Self.takeNext) { chain.cancelled.settle(.success(())) }
        }
    }

    func onCancel(_ action: @escaping @Sendable () -> Void) { cancelled.observe { _ in action() } }

    func checkCancellation() throws {
        if cancelled.isSettled { throw ServiceError.cancelled }
    }

    /// An empty list is closed, since a task that a cancellation handler starts inherits it.
    private static func takeNext(from list: inout [Chain]?) -> Chain? {
        if list?.isEmpty == true { list = nil }
        return list?.popLast()
    }
}
