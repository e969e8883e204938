extension WebService {
    /// Sends many endpoints, a few at a time, and gives their results in order. One failure does not end the rest.
    ///
    /// An endpoint is taken from the sequence only when its request can start, so the sequence may be lazy or endless.
    /// A request counts against `maxConcurrent` until you have its result. Leaving the loop cancels those that have
    /// begun.
    public func send<Endpoints: Sequence>(
        each endpoints: Endpoints, maxConcurrent: Int = 16, options: [Request.Option] = []
    )
        -> Results<Endpoints> where Endpoints.Element: Endpoint
    {
        Results(service: self, endpoints: endpoints, maxConcurrent: maxConcurrent, options: options)
    }

    /// The results of ``WebService/send(each:maxConcurrent:options:)``. The sequence itself throws only when it is
    /// cancelled, or `maxConcurrent` is less than 1.
    public struct Results<Endpoints: Sequence>: AsyncSequence where Endpoints.Element: Endpoint {
        public typealias Element = Result<Endpoints.Element.Output, any Error>

        /// One pass, which sends each endpoint once.
        public struct AsyncIterator: AsyncIteratorProtocol {
            fileprivate let results: Results
            /// Nil once it has ended.
            fileprivate var endpoints: Endpoints.Iterator?
            fileprivate let startedAt = ContinuousClock.Instant.now
            fileprivate let window = RunningTasks<Endpoints.Element.Output>()

            public mutating func next() async throws -> Element? { try await next(isolation: nil) }

            /// A lazy sequence's closures may belong to the caller's actor, so they run there.
            public mutating func next(isolation actor: isolated (any Actor)?) async throws -> Element? {
                guard results.maxConcurrent > 0 else {
                    throw ServiceError.invalid("maxConcurrent must be at least 1").mapped(by: results.service.mapError)
                }
                fillWindow()
                guard let oldest = window.tasks.popFirst() else { return try checkingCancellation(nil) }
                let result: Element
                do { result = .success(try await oldest.value) } catch { result = .failure(error) }
                fillWindow()
                return try checkingCancellation(result)
            }

            private mutating func fillWindow() {
                while !Task.isCancelled, window.tasks.count < results.maxConcurrent {
                    guard let endpoint = endpoints?.next() else {
                        endpoints = nil
                        return
                    }
                    let task = results.service.start {
                        try endpoint.checkOutput()
                        var request = try results.service.resolve(endpoint, results.options)
                        request.startedAt = startedAt
                        return request
                    }
                    window.tasks.append(ValueTask(task, decodingFor: endpoint))
                }
            }

            private mutating func checkingCancellation(_ result: Element?) throws -> Element? {
                guard Task.isCancelled else { return result }
                endpoints = nil
                window.cancel()
                throw ServiceError.cancelled
            }
        }

        fileprivate let service: WebService
        fileprivate let endpoints: Endpoints
        fileprivate let maxConcurrent: Int
        fileprivate let options: [Request.Option]

        public func makeAsyncIterator() -> AsyncIterator {
            AsyncIterator(results: self, endpoints: endpoints.makeIterator())
        }
    }
}

extension WebService.Results: Sendable where Endpoints: Sendable {}

/// Cancels its tasks when the iterator that owns it is released.
private final class RunningTasks<Value: Sendable> {
    let tasks = LinkedQueue<ValueTask<Value>>()

    deinit { cancel() }

    func cancel() { while let task = tasks.popFirst() { task.cancel() } }
}
