/// An outcome that is settled once, by whoever comes first, and awaited any number of times.
package final class Promise<Value: Sendable>: Sendable {
    package typealias Outcome = Result<Value, any Error>

    /// A bare closure would be wrapped in another each time that it is stored or taken.
    private struct Observer {
        let call: @Sendable (Outcome) -> Void
    }

    private struct State {
        var outcome: Outcome?
        /// Most promises have no more than two, which so need no array.
        var first: Observer?
        var second: Observer?
        var later: [Observer] = []
    }

    private let state = Locked(State())

    package init() {}

    package var isSettled: Bool { state.withLock { $0.outcome != nil } }

    /// Returns false, and changes nothing, when an earlier outcome stands.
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

    /// Makes the call on the settling thread, or at once when the outcome is known.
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

    /// Waits, and calls `onCancel`, which must lead to an outcome, if the current task is cancelled.
    nonisolated(nonsending) package func value(onCancel: @Sendable () -> Void) async throws -> Value {
        try await withTaskCancellationHandler(
            operation: { await withUnsafeContinuation { waiter in observe { waiter.resume(returning: $0) } } },
            onCancel: onCancel
        ).get()
    }

    /// Waits as one of many: cancellation ends this wait with `error`, and leaves the promise alone.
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
