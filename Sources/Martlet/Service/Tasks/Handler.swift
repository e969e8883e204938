import Foundation

/// A user's closure, with the actor or queue on which it must run.
enum Handler<Value>: Sendable {
    case main(@MainActor (Value) throws -> Void)
    case queue(DispatchQueue, @Sendable (Value) throws -> Void)

    /// Runs the closure and waits for it. `check` runs just before on the same actor or queue, and may throw to skip
    /// the closure.
    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    func call(_ value: Value, if check: @escaping @Sendable () throws -> Void = {}) async throws {
        // The value is either Sendable or a model that was decoded for this closure alone.
        let unchecked = Unchecked(value: value)
        switch self {
        case .main(let body):
            try await MainActor.run {
                try check()
                try body(unchecked.value)
            }
        case .queue(let queue, let body):
            try await runBlocking(on: queue) {
                try check()
                try body(unchecked.value)
            }
        }
    }
}
