/// Tells a task's deadline what its request is queued for, so that the error can name it.
final class WaitNote: Sendable {
    enum Cause: Sendable {
        /// The host has as many requests as this setting allows.
        case connection(setting: String)
        case descriptor
        case rateLimit
    }

    private let deadline: ContinuousClock.Instant
    private let cause = Locked<Cause?>(nil)

    init(deadline: ContinuousClock.Instant) { self.deadline = deadline }

    func begin(_ cause: Cause) { self.cause.withLock { $0 = cause } }

    /// A wait that outlasted the deadline stays on record, since the deadline's alarm may ring a little late.
    func end() { cause.withLock { if $0 != nil, .now < deadline { $0 = nil } } }

    var timeoutError: ServiceError {
        let reason: String
        switch cause.current {
        case nil: return .deadlinePassed
        case .connection(let setting): reason = "a connection to the host; \(setting) changes how many there are"
        case .descriptor: reason = "a connection or a file; ulimit -n changes how many the process may open"
        case .rateLimit: reason = "its turn under .rateLimit"
        }
        return ServiceError(.timedOut, "\(ServiceError.deadlinePassed.message): it was waiting for \(reason)")
    }
}
