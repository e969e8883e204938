import Foundation

/// An error on its way to the user's code. If it is let go, or the program exits, before any of that has received it,
/// it leaves a trace.
final class Failure: Error {
    private static let unreceived: Locked<[ObjectIdentifier: any Error]> = {
        atexit { for error in Failure.unreceived.current.values { Failure.report(error) } }
        return Locked([:])
    }()

    private let error: any Error

    init(_ error: any Error) {
        self.error = error
        Self.unreceived.withLock { $0[ObjectIdentifier(self)] = error }
    }

    deinit { if claim() { Self.report(error) } }

    var isPending: Bool { Self.unreceived.withLock { $0[ObjectIdentifier(self)] != nil } }

    /// The error, for code that will act on it.
    @discardableResult
    func receive() -> any Error {
        claim()
        return error
    }

    /// What `read` makes of the error, which counts as received unless that is nil.
    func receive<Value>(by read: (any Error) -> Value?) -> Value? {
        guard let value = read(error) else { return nil }
        receive()
        return value
    }

    /// Whether it was still pending.
    @discardableResult
    private func claim() -> Bool { Self.unreceived.withLock { $0.removeValue(forKey: ObjectIdentifier(self)) } != nil }

    private static func report(_ error: any Error) {
        guard !error.isCancellation else { return }
        // Another's error may quote a URL or a credential.
        let cause = (error as? ServiceError)?.description ?? "\(type(of: error))"
        writeToStandardError("Martlet: no handler or await received this failure: \(cause.printable)")
    }
}

extension Error {
    var asFailure: Failure { self as? Failure ?? Failure(self) }
}
