import Foundation

#if os(Linux)
    internal import CCurlShim
#endif

/// Runs deeply nested `Codable` work on a large stack. `Codable` recurses, and the size of its frames depends on the
/// model.
enum DeepStack {
    /// This many levels fit the 512 KiB stack of Apple's worker threads, even in a debug build.
    static let safeDepth = 64
    private static let size = 64 << 20

    /// Linux's threads have 8 MiB by default, which is enough for the deepest document.
    private static let sufficientSize = 6 << 20

    /// A model may rely on thread-local or task-local values, so a new thread is used only if this stack may be too
    /// small.
    private static var isNeeded: Bool {
        #if os(Linux)
            if martlet_stack_size() >= sufficientSize { return false }
        #endif
        return !Thread.isMainThread
    }

    /// Runs `work` on this thread if its stack is large enough. Otherwise runs it on a new thread, and waits.
    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    static func run<Value>(_ work: @escaping () throws -> Value) throws -> Value {
        guard isNeeded else { return try work() }
        // The caller waits, so only one thread at a time uses what the work holds.
        var outcome: Result<Value, any Error> = .failure(CancellationError())
        let job = Unchecked<() -> Void> { outcome = Result(catching: work) }
        let done = DispatchSemaphore(value: 0)
        let thread = Thread {
            job.value()
            done.signal()
        }
        thread.stackSize = size
        thread.start()
        done.wait()
        return try outcome.get()
    }
}
