import Foundation

/// A value behind a lock; `Mutex` needs iOS 18. Users' code is never called while it is held.
package final class Locked<Value>: @unchecked Sendable {
    private let lock: NSLock = NSLock()
    private var value: Value

    package init(_ value: Value) { self.value = value }

    package func withLock<Result>(_ body: (inout Value) throws -> Result) rethrows -> Result {
        lock.lock()
        defer { lock.unlock() }
        return try body(&value)
    }

    package var current: Value { withLock { $0 } }
}

/// Carries a value that the compiler cannot prove safe to send. Each use says why it is.
struct Unchecked<Value>: @unchecked Sendable {
    let value: Value
}

extension Optional {
    /// Moves the value out, so that it is released by the caller and not under a lock.
    package mutating func taken() -> Wrapped? {
        defer { self = nil }
        return self
    }
}
