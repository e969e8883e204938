/// An outcome that is settled once, by whoever comes first, and awaited any number of times.
package final class Promise<Value: Sendable>: Sendable {
    package typealias Outcome = Result<Value, any Error>

    private struct State {
        var outcome: Outcome?
        var observers: [@Sendable (Outcome) -> Void]? = []
    }

    private let state = Locked(State())

    package init() {}

    package var isSettled: Bool { state.withLock { $0.outcome != nil } }

    /// Returns false, and changes nothing, when an earlier outcome stands.
    @discardableResult
    package func settle(_ outcome: Outcome) -> Bool {
        let observers: [@Sendable (Outcome) -> Void]? = state.withLock { state in
            if state.outcome == nil { state.outcome = outcome }
            return state.observers.taken()
        }
        for observer in observers ?? [] { observer(outcome) }
        return observers != nil
    }

    /// Calls `observer` on the settling thread, or at once when the outcome is known.
    package func observe(_ observer: @escaping @Sendable (Outcome) -> Void) {
        let known: Outcome? = state.withLock { state in
            state.observers?.append(observer)
            return state.outcome
        }
        if let known { observer(known) }
    }

    /// Waits whether or not the current task is cancelled.
    package var outcome: Outcome {
        get async {
            if let known = state.withLock({ $0.outcome }) { return known }
            return await withCheckedContinuation { continuation in observe { continuation.resume(returning: $0) } }
        }
    }

    /// Waits, and calls `onCancel`, which must lead to an outcome, if the current task is cancelled.
    package func value(onCancel: @Sendable () -> Void) async throws -> Value {
        try await withTaskCancellationHandler(operation: { await outcome }, onCancel: onCancel).get()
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
