#if os(Linux)
    /// Bytes that wait to be written. TLS requires a retried write to use the same address, so `consume` never moves
    /// the remaining bytes.
    struct OutputBuffer: ~Copyable {
        /// About how much is gathered for one write.
        static let batchSize = 256 << 10
        private static let restingSize = 16 << 10

        private var storage = UnsafeMutableRawBufferPointer(start: nil, count: 0)
        private var start = 0
        private var end = 0

        init() {}

        deinit { storage.deallocate() }

        var count: Int { end - start }
        var isEmpty: Bool { start == end }
        var bytes: UnsafeRawBufferPointer { UnsafeRawBufferPointer(rebasing: storage[start..<end]) }

        mutating func append(_ bytes: UnsafeRawBufferPointer) {
            room(for: bytes.count).copyMemory(from: bytes)
            end += bytes.count
        }

        mutating func append(_ text: String) { text.withBytes { append(UnsafeRawBufferPointer($0)) } }

        /// Space after the last byte, to write into before `commit`.
        mutating func room(for size: Int) -> UnsafeMutableRawBufferPointer {
            if size > storage.count - end {
                let grown = UnsafeMutableRawBufferPointer.allocate(
                    byteCount: max(end + size, 2 * storage.count, 512), alignment: 1)
                grown.copyMemory(from: UnsafeRawBufferPointer(rebasing: storage[..<end]))
                storage.deallocate()
                storage = grown
            }
            return UnsafeMutableRawBufferPointer(rebasing: storage[end..<end + size])
        }

        mutating func commit(_ size: Int) { end += size }

        mutating func consume(_ size: Int) {
            start += size
            if start == end { (start, end) = (0, 0) }
        }

        /// Gives back the memory that an upload has taken.
        mutating func shrink() {
            guard isEmpty, storage.count > Self.restingSize else { return }
            storage.deallocate()
            storage = UnsafeMutableRawBufferPointer(start: nil, count: 0)
        }
    }
#endif
