import Foundation

/// Runs work that may block, as on a slow disk, so that it holds up neither a transport nor one of Swift's few threads.
@inline(never) @_semantics("optimize.sil.specialize.generic.never")
package func runBlocking<Value: Sendable>(
    on queue: DispatchQueue = .global(), _ work: @escaping @Sendable () throws -> Value
) async throws -> Value {
    try await withCheckedThrowingContinuation { continuation in
        queue.async { continuation.resume(with: Result(catching: work)) }
    }
}
