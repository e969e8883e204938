import Foundation

/// Tracks whether the user's code has received an error. An error that is still unreceived when this is released, or
/// when the program exits, is written to standard error.
final class Failure: Error {
    private static let unreceived: Locked<[ObjectIdentifier: any Error]> = {
        atexit { for (id, error) in Failure.unreceived.current { Failure.report(error, id: id) } }
        return Locked([:])
    }()

    private let error: any Error

    init(_ error: any Error) {
        self.error = error
        Self.unreceived.withLock { $0[ObjectIdentifier(self)] = error }
    }

    deinit { if isPending { Self.report(error, id: ObjectIdentifier(self)) } }

    var isPending: Bool { Self.unreceived.withLock { $0[ObjectIdentifier(self)] != nil } }

    /// Marks the error as received, and returns it.
    @discardableResult
    func receive() -> any Error {
        _ = Self.unreceived.withLock { $0.removeValue(forKey: ObjectIdentifier(self)) }
        return error
    }

    /// Returns what `read` makes of the error, and marks the error as received unless the result is nil.
    func receive<Value>(by read: (any Error) -> Value?) -> Value? {
        guard let value = read(error) else { return nil }
        receive()
        return value
    }

    private static func report(_ error: any Error, id: ObjectIdentifier) {
        // Show only the type of an error that is not a `ServiceError`, since its text may quote a URL or a credential.
        let cause = (error as? ServiceError)?.description ?? "\(type(of: error))"
        let line = error.isCancellation ? nil : "Martlet: no handler or await received this failure: \(cause.printable)"
        // A release can race the program's exit. Under the lock, the line is written once, and before the exit goes on.
        unreceived.withLock { if $0.removeValue(forKey: id) != nil, let line { writeToStandardError(line) } }
    }
}

extension Error {
    var asFailure: Failure { self as? Failure ?? Failure(self) }
}

extension Promise {
    /// The same outcome, with a failure mapped once. A timeout and the transport may both fail, and only one counts.
    func mappingFailure(by mapError: @escaping ErrorMap) -> Promise {
        let mapped = Promise()
        observe { outcome in
            guard case .failure(let error) = outcome else { return _ = mapped.settle(outcome) }
            // A user's closure must not hold up the thread that settles, which may be the one of all timers.
            Task { mapped.settle(.failure(Failure(error.asFailure.receive().mapped(by: mapError)))) }
        }
        return mapped
    }
}
