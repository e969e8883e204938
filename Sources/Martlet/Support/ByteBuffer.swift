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
        (start, capacity) = (grown, size)
    }

    /// No room is made beyond `limit` until the bytes need it.
    mutating func append(_ bytes: UnsafeRawBufferPointer, limit: Int = .max) throws {
        guard let source = bytes.baseAddress else { return }
        if count + bytes.count > capacity {
            try reserve(max(count + bytes.count, min(capacity &+ capacity / 2, limit)))
        }
        start?.advanced(by: count).copyMemory(from: source, byteCount: bytes.count)
        count += bytes.count
    }

    /// Hands the bytes over and starts afresh.
    mutating func take() -> Data {
        guard let bytes = start, count > 0 else { return Data() }
        defer { (start, capacity, count) = (nil, 0, 0) }
        return Data(
            bytesNoCopy: count < capacity ? realloc(bytes, count) ?? bytes : bytes, count: count, deallocator: .free)
    }
}

extension ByteBuffer {
    /// A buffer inside a value that must be copyable.
    final class Shared {
        var bytes = ByteBuffer()
    }
}
