extension Request {
    /// Tells a task's deadline what its request is waiting for, so that the error can name it.
    final class WaitReason: Sendable {
        fileprivate let cause = Locked<String?>(nil)

        var timeoutError: ServiceError {
            guard let cause = cause.current else { return .deadlinePassed }
            return ServiceError(.timedOut, "\(ServiceError.deadlinePassed.message): it was waiting for \(cause)")
        }
    }

    /// Says what the request is being held back for, such as "a free connection". A `.Timeout` error then names it.
    public func beginWait(for cause: String) {
        if deadline != nil { context[WaitReason.self]?.cause.withLock { $0 = cause } }
    }

    /// Says that the request is no longer held back.
    public func endWait() {
        // The deadline's alarm may ring a little late, and must still find the cause.
        if let deadline, .now < deadline { context[WaitReason.self]?.cause.withLock { $0 = nil } }
    }
}
