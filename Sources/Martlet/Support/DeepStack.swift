import Foundation

/// `Codable` recurses, with frames of a size that only the model knows. Past a modest depth it gets a stack of its own.
enum DeepStack {
    /// So many levels fit the 512 KiB of Apple's worker threads, even in a debug build.
    static let safeDepth: Int = 64
    private static let size: Int = 64 << 20

    /// Runs `work` on a new thread, and waits for it.
    static func run<Value>(_ work: @escaping () throws -> Value) throws -> Value {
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
