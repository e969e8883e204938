extension Request {
    /// Records what a request is waiting for, so that a timeout error can name it.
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
        // Keep the cause once the deadline has passed, since the alarm that reads it may fire a little late.
        if let deadline, .now < deadline { context[WaitReason.self]?.cause.withLock { $0 = nil } }
    }
}
