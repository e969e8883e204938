import Foundation

/// A value behind a lock. Users' code is never called while it is held.
///
/// `Mutex` needs iOS 18, and Linux's `NSLock` takes four allocations. This takes one, for the value and a pthread
/// mutex.
package struct Locked<Value>: @unchecked Sendable {
    private final class Storage: ManagedBuffer<Value, pthread_mutex_t> {
        deinit { withUnsafeMutablePointerToElements { _ = pthread_mutex_destroy($0) } }
    }

    private let storage: ManagedBuffer<Value, pthread_mutex_t>

    package init(_ value: Value) {
        storage = Storage.create(minimumCapacity: 1) { _ in value }
        storage.withUnsafeMutablePointerToElements { _ = pthread_mutex_init($0, nil) }
    }

    package func withLock<Result>(_ body: (inout Value) throws -> Result) rethrows -> Result {
        try storage.withUnsafeMutablePointers { value, mutex in
            pthread_mutex_lock(mutex)
            defer { pthread_mutex_unlock(mutex) }
            return try body(&value.pointee)
        }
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
