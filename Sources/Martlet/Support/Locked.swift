import Foundation

/// A value behind a lock. Users' code is never called while it is held.
///
/// `Mutex` needs iOS 18, and Linux's `NSLock` takes four allocations, so this holds a pthread mutex at a fixed address.
package final class Locked<Value>: @unchecked Sendable {
    private let mutex: UnsafeMutablePointer<pthread_mutex_t> = .allocate(capacity: 1)
    private var value: Value

    package init(_ value: Value) {
        self.value = value
        pthread_mutex_init(mutex, nil)
    }

    deinit {
        pthread_mutex_destroy(mutex)
        mutex.deallocate()
    }

    package func withLock<Result>(_ body: (inout Value) throws -> Result) rethrows -> Result {
        pthread_mutex_lock(mutex)
        defer { pthread_mutex_unlock(mutex) }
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
