#if os(Linux)
    internal import CCurlShim

    /// Undoes permessage-deflate (RFC 7692 §7.2.2). It takes no memory until the first compressed message.
    ///
    /// It always keeps the largest window, which reads whatever a server with a smaller one, or with none, writes.
    final class MessageInflater {
        typealias Sink = (UnsafeRawBufferPointer) throws(FrameError) -> Void

        static let isAvailable = martlet_load_zlib()

        /// zlib's numbers: its largest window with no header, and the bit that says that it stands between blocks.
        private static let format: Int32 = -15
        private static let betweenBlocks: Int32 = 128
        private static let stepSize = 64 << 10
        private static let corrupt: FrameError = .invalidPayload("a compressed message that is corrupt")

        /// On the heap, because zlib keeps its address.
        private var stream: UnsafeMutablePointer<martlet_z_stream>?
        /// Whether the message so far ends inside a block. It does not if it is empty, or ends with a final block.
        private var isInsideBlock = false

        deinit {
            if let stream { _ = martlet_inflateEnd(stream) }
            stream?.deallocate()
        }

        func inflate(_ bytes: UnsafeRawBufferPointer, into sink: Sink) throws(FrameError) {
            guard !bytes.isEmpty else { return }
            let stream: UnsafeMutablePointer<martlet_z_stream> = try startedStream()
            let room = UnsafeMutableRawBufferPointer.allocate(byteCount: Self.stepSize, alignment: 1)
            defer { room.deallocate() }
            var rest: UnsafeRawBufferPointer = bytes
            var mayHaveMore = true
            while mayHaveMore {
                let offered: Int = min(rest.count, Self.stepSize)
                stream.pointee.next_in = rest.baseAddress
                stream.pointee.avail_in = UInt32(offered)
                stream.pointee.next_out = room.baseAddress
                stream.pointee.avail_out = UInt32(room.count)
                let status: Int32 = martlet_inflate(stream, 0)
                guard [M_Z_OK, M_Z_BUF_ERROR, M_Z_STREAM_END].contains(status) else { throw Self.corrupt }
                try sink(UnsafeRawBufferPointer(rebasing: room.dropLast(Int(stream.pointee.avail_out))))
                rest = UnsafeRawBufferPointer(rebasing: rest.dropFirst(offered - Int(stream.pointee.avail_in)))
                let hasEnded = status == M_Z_STREAM_END
                isInsideBlock = !hasEnded && stream.pointee.data_type & Self.betweenBlocks == 0
                mayHaveMore = !rest.isEmpty || stream.pointee.avail_out == 0 && isInsideBlock
                // Later blocks may refer to what came before a final one (§7.2.3.4).
                if hasEnded { _ = martlet_inflateResetKeep(stream) }
            }
        }

        func endMessage(into sink: Sink) throws(FrameError) {
            guard isInsideBlock else { return }
            let tail = UnsafeMutableRawBufferPointer.allocate(byteCount: MessageCompression.tail.count, alignment: 1)
            defer { tail.deallocate() }
            tail.copyBytes(from: MessageCompression.tail)
            try inflate(UnsafeRawBufferPointer(tail), into: sink)
            if isInsideBlock { throw Self.corrupt }
        }

        private func startedStream() throws(FrameError) -> UnsafeMutablePointer<martlet_z_stream> {
            if let stream { return stream }
            let new = UnsafeMutablePointer<martlet_z_stream>.allocate(capacity: 1)
            new.initialize(to: martlet_z_stream())
            stream = new
            let size = Int32(MemoryLayout<martlet_z_stream>.size)
            guard martlet_inflateInit2_(new, Self.format, "1", size) == M_Z_OK else { throw Self.corrupt }
            return new
        }
    }
#else
    /// Stands in where compression is never offered.
    final class MessageInflater {
        typealias Sink = (UnsafeRawBufferPointer) throws(FrameError) -> Void

        static let isAvailable = false

        func inflate(_ bytes: UnsafeRawBufferPointer, into sink: Sink) throws(FrameError) {}
        func endMessage(into sink: Sink) throws(FrameError) {}
    }
#endif

extension MessageInflater {
    /// How large a message of `limit` bytes may be on the wire: bytes that do not compress grow by up to an eighth.
    static func maxCompressedSize(for limit: Int) -> Int {
        let growth: Int = limit / 8 + 1024
        return min(limit, .max - growth) + growth
    }
}
