import Foundation

/// An error on its way to the user's code. If it is let go before any of that has received it, it leaves a trace.
final class Failure: Error {
    private let error: any Error
    private let isReceived = Locked(false)

    init(_ error: any Error) { self.error = error }

    deinit {
        guard !isReceived.current, !error.isCancellation else { return }
        // Another's error may quote a URL or a credential.
        let cause: String = (error as? ServiceError)?.description ?? "\(type(of: error))"
        writeToStandardError("Martlet: no handler or await received this failure: \(cause.printable)")
    }

    /// The error, for code that will act on it.
    @discardableResult
    func receive() -> any Error {
        isReceived.withLock { $0 = true }
        return error
    }

    /// What `read` makes of the error, which counts as received unless that is nil.
    func receive<Value>(by read: (any Error) -> Value?) -> Value? {
        guard let value = read(error) else { return nil }
        receive()
        return value
    }

    var isPending: Bool { !isReceived.current }
}

extension Error {
    var asFailure: Failure { self as? Failure ?? Failure(self) }
}
