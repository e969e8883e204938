import Foundation

/// A growing body that becomes `Data` without a copy.
///
/// `Data` traps when memory runs out, and may hold two copies while it grows; `realloc` does neither.
struct ByteBuffer: ~Copyable {
    private static let firstCapacity = 1000

    private var start: UnsafeMutableRawPointer?
    private var capacity = 0
    private(set) var count = 0
    private(set) var hasFailed = false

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
        let needed = count + bytes.count
        if needed > capacity {
            let preferred = min(capacity &+ capacity / 2, limit)
            try reserve(max(needed, preferred))
        }
        start?.advanced(by: count).copyMemory(from: source, byteCount: bytes.count)
        count += bytes.count
    }

    /// Sets `hasFailed` instead of throwing, for a writer that appends often and checks once at the end.
    @inline(__always)
    mutating func appendOrFail(_ bytes: UnsafeRawBufferPointer) {
        let size = bytes.count
        guard let source = bytes.baseAddress, size <= capacity &- count || grow(by: size) else { return }
        start?.advanced(by: count).copyMemory(from: source, byteCount: size)
        count &+= size
    }

    @inline(__always)
    mutating func appendOrFail(_ byte: UInt8) {
        guard count < capacity || grow(by: 1) else { return }
        start?.storeBytes(of: byte, toByteOffset: count, as: UInt8.self)
        count &+= 1
    }

    /// Lets `write` fill up to `size` bytes at the end, and keeps as many as it returns.
    @inline(__always)
    mutating func appendOrFail(upTo size: Int, by write: (UnsafeMutableRawBufferPointer) -> Int) {
        guard size <= capacity &- count || grow(by: size), let start else { return }
        count &+= min(write(UnsafeMutableRawBufferPointer(start: start + count, count: size)), size)
    }

    @inline(__always)
    mutating func appendOrFail(_ range: Range<Int>, of other: borrowing ByteBuffer) {
        if other.hasFailed { hasFailed = true }
        let source: UnsafeRawBufferPointer = other.bytes(in: range)
        // To copy a fixed size takes a few instructions, where any other takes a call.
        let block = 48
        guard source.count <= block, range.lowerBound <= other.capacity &- block, let from = source.baseAddress else {
            return appendOrFail(source)
        }
        appendOrFail(upTo: block) { room in
            room.copyMemory(from: UnsafeRawBufferPointer(start: from, count: block))
            return source.count
        }
    }

    @inline(__always)
    func reading<Value>(_ read: (UnsafeRawBufferPointer) -> Value) -> Value { read(bytes(in: 0..<count)) }

    /// Keeps the capacity.
    mutating func keepFirst(_ length: Int) { count = max(min(length, count), 0) }

    @inline(__always)
    private func bytes(in range: Range<Int>) -> UnsafeRawBufferPointer {
        precondition(range.lowerBound >= 0 && range.upperBound <= count, "A range lies outside its buffer")
        return UnsafeRawBufferPointer(start: start?.advanced(by: range.lowerBound), count: range.count)
    }

    @inline(never)
    private mutating func grow(by size: Int) -> Bool {
        do { try reserve(max(count + size, capacity == 0 ? Self.firstCapacity : 2 * capacity)) } catch {
            hasFailed = true
        }
        return !hasFailed
    }

    /// Passes the bytes to `sink`, and then empties the buffer but keeps its capacity.
    mutating func drain(into sink: (UnsafeRawBufferPointer) throws -> Void) rethrows {
        defer { count = 0 }
        try sink(bytes(in: 0..<count))
    }

    /// Moves the bytes into `Data` without a copy, and leaves the buffer empty.
    mutating func take(shrinking: Bool = true) -> Data {
        guard var bytes = start, count > 0 else { return Data() }
        if shrinking, count < capacity, let shrunk = realloc(bytes, count) { bytes = shrunk }
        let data = Data(bytesNoCopy: bytes, count: count, deallocator: .free)
        start = nil
        capacity = 0
        count = 0
        return data
    }
}

extension ByteBuffer {
    /// Boxes a buffer, so that a copyable value can hold it.
    final class Shared {
        var bytes = ByteBuffer()
    }
}
