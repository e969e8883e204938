import Foundation

/// A growing body that becomes `Data` without a copy.
///
/// `Data` traps when memory runs out, and may hold two copies while it grows; `realloc` does neither.
struct ByteBuffer: ~Copyable {
    private var start: UnsafeMutableRawPointer?
    private var capacity: Int = 0
    private(set) var count: Int = 0

    deinit { free(start) }

    mutating func reserve(_ size: Int) throws {
        guard size > capacity else { return }
        guard let grown = realloc(start, size) else {
            throw Problem(.tooLarge, "The body does not fit in memory; download or stream it")
        }
        start = grown
        capacity = size
    }

    /// A full buffer grows by half, but passes `limit` only as far as the bytes need.
    mutating func append(_ bytes: UnsafeRawBufferPointer, limit: Int = .max) throws {
        guard let source = bytes.baseAddress else { return }
        let needed: Int = count + bytes.count
        if needed > capacity {
            let preferred: Int = min(capacity &+ capacity / 2, limit)
            try reserve(max(needed, preferred))
        }
        start?.advanced(by: count).copyMemory(from: source, byteCount: bytes.count)
        count += bytes.count
    }

    /// Hands the bytes over and starts afresh.
    mutating func take() -> Data {
        guard var bytes = start, count > 0 else { return Data() }
        if count < capacity, let shrunk = realloc(bytes, count) { bytes = shrunk }
        let data = Data(bytesNoCopy: bytes, count: count, deallocator: .free)
        start = nil
        capacity = 0
        count = 0
        return data
    }
}

extension ByteBuffer {
    /// A buffer inside a value that must be copyable.
    final class Shared {
        var bytes = ByteBuffer()
    }
}
