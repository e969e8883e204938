/// An outcome that is settled once, by whoever comes first, and awaited any number of times.
package final class Promise<Value: Sendable>: Sendable {
    package typealias Outcome = Result<Value, any Error>

    /// A struct, since Swift would wrap a bare closure in a thunk each time that it is stored or taken.
    private struct Observer {
        let call: @Sendable (Outcome) -> Void
    }

    private struct State {
        var outcome: Outcome?
        /// Most promises have at most two observers, which are stored inline to avoid allocating an array.
        var first: Observer?
        var second: Observer?
        var later: [Observer] = []
    }

    private let state = Locked(State())

    package init() {}

    package var isSettled: Bool { state.withLock { $0.outcome != nil } }

    /// Returns false, and changes nothing, if the promise is already settled.
    @discardableResult
    package func settle(_ outcome: Outcome) -> Bool {
        let waiting: State? = state.withLock { state in
            guard state.outcome == nil else { return nil }
            defer { state = State(outcome: outcome) }
            return state
        }
        guard let waiting else { return false }
        waiting.first?.call(outcome)
        waiting.second?.call(outcome)
        for observer in waiting.later { observer.call(outcome) }
        return true
    }

    /// Calls `call` on the thread that settles the promise, or at once if it is already settled.
    package func observe(_ call: @escaping @Sendable (Outcome) -> Void) {
        let observer = Observer(call: call)
        let known: Outcome? = state.withLock { state in
            guard state.outcome == nil else { return state.outcome }
            if state.first == nil {
                state.first = observer
            } else if state.second == nil {
                state.second = observer
            } else {
                state.later.append(observer)
            }
            return nil
        }
        if let known { call(known) }
    }

    /// Waits whether or not the current task is cancelled.
    package var outcome: Outcome {
        get async {
            if let known = state.withLock({ $0.outcome }) { return known }
            return await withUnsafeContinuation { continuation in observe { continuation.resume(returning: $0) } }
        }
    }

    /// Waits for the value. If the current task is cancelled, it calls `onCancel`, which must cause the promise to be
    /// settled.
    nonisolated(nonsending) package func value(onCancel: @Sendable () -> Void) async throws -> Value {
        try await withTaskCancellationHandler(
            operation: { await withUnsafeContinuation { waiter in observe { waiter.resume(returning: $0) } } },
            onCancel: onCancel
        ).get()
    }

    /// Waits for the value. Cancellation ends only this wait, with `error`, and does not affect other waiters.
    package func sharedValue(orIfCancelled error: any Error) async throws -> Value {
        let mine = Promise()
        observe { mine.settle($0) }
        return try await mine.value { mine.settle(.failure(error)) }
    }
}

extension Result where Failure == any Error {
    /// `Result(catching:)` for asynchronous work.
    package static func of(_ work: () async throws -> Success) async -> Result {
        do { return .success(try await work()) } catch { return .failure(error) }
    }
}
