#if os(Linux)
    internal import CCurlShim

    /// Reads a compressed stream, through the system's zlib.
    final class Inflater {
        static let isAvailable = martlet_load_zlib()

        /// zlib's `windowBits` for its largest window, which also say what header to expect.
        private static let noHeader: Int32 = -15
        private static let zlibOrGzipHeader: Int32 = 15 + 32
        /// The bit of `data_type` that is set between two blocks.
        private static let betweenBlocks: Int32 = 128

        /// On the heap, because zlib keeps its address.
        private let stream = UnsafeMutablePointer<martlet_z_stream>.allocate(capacity: 1)
        /// Whether the stream's final block has been read.
        private(set) var hasEnded = false
        /// Whether the input so far stops in the middle of a block.
        private(set) var isInsideBlock = false

        /// The header may be zlib's or gzip's. Nil if zlib cannot be set up.
        init?(hasHeader: Bool) {
            stream.initialize(to: martlet_z_stream())
            let format = hasHeader ? Self.zlibOrGzipHeader : Self.noHeader
            let size = Int32(MemoryLayout<martlet_z_stream>.size)
            guard Self.isAvailable, martlet_inflateInit2_(stream, format, "1", size) == M_Z_OK else { return nil }
        }

        deinit {
            if Self.isAvailable { _ = martlet_inflateEnd(stream) }
            stream.deallocate()
        }

        /// Runs until the input is used up, the output is full or the stream ends. Nil if the input is corrupt.
        func inflate(_ input: UnsafeRawBufferPointer, into output: UnsafeMutableRawBufferPointer)
            -> (read: Int, written: Int)?
        {
            let (inputSize, outputSize) = (UInt32(clamping: input.count), UInt32(clamping: output.count))
            stream.pointee.next_in = input.baseAddress
            stream.pointee.avail_in = inputSize
            stream.pointee.next_out = output.baseAddress
            stream.pointee.avail_out = outputSize
            let status = martlet_inflate(stream, 0)
            hasEnded = status == M_Z_STREAM_END
            isInsideBlock = !hasEnded && stream.pointee.data_type & Self.betweenBlocks == 0
            guard hasEnded || status == M_Z_OK || status == M_Z_BUF_ERROR else { return nil }
            return (Int(inputSize - stream.pointee.avail_in), Int(outputSize - stream.pointee.avail_out))
        }

        /// Gets ready for another stream. With `keepingWindow`, the new stream may refer to the bytes of the old one.
        func reset(keepingWindow: Bool) {
            _ = keepingWindow ? martlet_inflateResetKeep(stream) : martlet_inflateReset(stream)
            hasEnded = false
        }
    }
#else
    /// Stands in on Apple's platforms, where URLSession decompresses.
    final class Inflater {
        static let isAvailable = false

        let hasEnded = false
        let isInsideBlock = false

        init?(hasHeader: Bool) { return nil }

        func inflate(_ input: UnsafeRawBufferPointer, into output: UnsafeMutableRawBufferPointer)
            -> (read: Int, written: Int)?
        { nil }

        func reset(keepingWindow: Bool) {}
    }
#endif
