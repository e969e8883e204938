import Foundation

#if os(Linux)
    internal import CCurlShim
#endif

/// `Codable` recurses, with frames of a size that only the model knows. Past a modest depth it may need a stack of its
/// own.
enum DeepStack {
    /// So many levels fit the 512 KiB of Apple's worker threads, even in a debug build.
    static let safeDepth = 64
    private static let size = 64 << 20

    /// Linux's threads have 8 MiB by default, which is enough for the deepest document.
    private static let sufficientSize = 6 << 20

    /// A model may rely on its thread or its task, so it stays there if it can.
    private static var isNeeded: Bool {
        #if os(Linux)
            if martlet_stack_size() >= sufficientSize { return false }
        #endif
        return !Thread.isMainThread
    }

    /// Runs `work` here if there is room, and else on a new thread, which it waits for.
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
