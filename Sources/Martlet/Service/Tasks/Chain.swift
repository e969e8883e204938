/// The cancellation that all the tasks of one `ValueTask` chain share.
struct Chain: Sendable {
    /// The chains that the outermost `cancel` has yet to cancel. The list becomes nil once that call is done.
    ///
    /// Cancelling a chain cancels the chain that it awaits, and a recursive `then` can nest thousands. They are listed
    /// here and cancelled in a loop, since recursion would overflow the stack.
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

    /// Sets an empty list to nil. A task started by a cancellation handler inherits the list, and must not add to it
    /// after the loop has ended.
    private static func takeNext(from list: inout [Chain]?) -> Chain? {
        if list?.isEmpty == true { list = nil }
        return list?.popLast()
    }
}
