extension Task where Failure == Never {
    /// With `inline`, on Linux, the work runs on this thread until it first waits. To wake another thread for so little
    /// would be a large part of a request's cost.
    static func start(inline: Bool, _ work: @escaping @Sendable () async -> Success) -> Task {
        #if os(Linux)
            if inline { return .immediate(operation: work) }
        #endif
        return Task(operation: work)
    }
}
