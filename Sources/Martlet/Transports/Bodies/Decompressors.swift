#if os(Linux)
    internal import CCurlShim
    import Foundation

    extension ContentDecoder {
        private static let hasZlib = martlet_load_zlib()
        private static let hasBrotli = martlet_load_brotli()
        private static let hasZstd = martlet_load_zstd()
        private static let maxCodings = 5

        /// The codings that can be undone here, for `Accept-Encoding`.
        static let accepted: String = {
            guard hasZlib else { return "identity" }
            return "gzip, deflate" + (hasBrotli ? ", br" : "") + (hasZstd ? ", zstd" : "")
        }()

        /// Nil when there is nothing to undo, or a coding is unknown; the body then stays as it came.
        static func decoding(_ codings: [String]) throws -> ContentDecoder? {
            guard !codings.isEmpty else { return nil }
            guard codings.count <= maxCodings else {
                throw ServiceError(.tooLarge, "The body has more than \(maxCodings) content codings")
            }
            let decompressors: [any Decompressor] = codings.reversed().compactMap(decompressor(for:))
            return decompressors.count == codings.count ? ContentDecoder(decompressors) : nil
        }

        private static func decompressor(for coding: String) -> (any Decompressor)? {
            switch coding {
            case "br": hasBrotli ? Brotli() : nil
            case "zstd": hasZstd ? Zstandard() : nil
            case "gzip", "x-gzip", "deflate": hasZlib ? Inflater(coding: coding) : nil
            default: nil
            }
        }
    }

    /// The most bytes that one step of decoding makes.
    private let pieceSize = 64 * 1024

    /// Runs one step of a C decoder, takes what it read off `input`, and returns what it wrote.
    ///
    /// `step` gets the input and room for the output. It returns how many bytes are left of each, or nil on an error.
    private func convert(
        _ input: inout Data, _ step: (UnsafeRawBufferPointer, UnsafeMutableRawBufferPointer) -> (input: Int, room: Int)?
    ) -> Data? {
        withUnsafeTemporaryAllocation(byteCount: pieceSize, alignment: 1) { room in
            guard let left = input.withUnsafeBytes({ step($0, room) }) else { return nil }
            input = input.suffix(left.input)
            return Data(UnsafeRawBufferPointer(rebasing: room.dropLast(left.room)))
        }
    }

    private final class Inflater: Decompressor {
        /// zlib's `windowBits`, which also says what header to expect.
        private static let noHeader: Int32 = -15
        private static let zlibOrGzipHeader: Int32 = 15 + 32
        private static let firstByteOfGzip: UInt8 = 0x1F

        /// On the heap, because zlib keeps its address.
        private let stream: UnsafeMutablePointer<martlet_z_stream> = .allocate(capacity: 1)
        private let coding: String
        private var hasStarted = false
        private(set) var isComplete = false

        init(coding: String) {
            self.coding = coding
            stream.initialize(to: martlet_z_stream())
        }

        deinit {
            if hasStarted { _ = martlet_inflateEnd(stream) }
            stream.deallocate()
        }

        func decompress(_ input: inout Data) -> Data? {
            while true {
                if !hasStarted {
                    guard let first = input.first else { return Data() }
                    guard start(firstByte: first) else { return nil }
                } else if isComplete {
                    // A gzip body may have several members. Anything else after the end is padding.
                    guard input.first == Self.firstByteOfGzip else { return Data() }
                    guard martlet_inflateReset(stream) == M_Z_OK else { return Data() }
                    isComplete = false
                }
                guard let piece = inflate(&input) else { return nil }
                // A member that ends with no output may have another after it.
                if piece.isEmpty, isComplete { continue }
                return piece
            }
        }

        /// Returns whether zlib could be set up.
        private func start(firstByte: UInt8) -> Bool {
            // Some servers' "deflate" lacks the zlib header, which starts with method 8 and a clear top bit.
            let hasZlibHeader = firstByte & 0x8F == 0x08
            let windowBits: Int32 = coding == "deflate" && !hasZlibHeader ? Self.noHeader : Self.zlibOrGzipHeader
            let size = Int32(MemoryLayout<martlet_z_stream>.size)
            hasStarted = martlet_inflateInit2_(stream, windowBits, "1", size) == M_Z_OK
            return hasStarted
        }

        private func inflate(_ input: inout Data) -> Data? {
            convert(&input) { source, room in
                stream.pointee.next_in = source.baseAddress
                stream.pointee.avail_in = UInt32(source.count)
                stream.pointee.next_out = room.baseAddress
                stream.pointee.avail_out = UInt32(room.count)
                let status: Int32 = martlet_inflate(stream, 0)
                isComplete = status == M_Z_STREAM_END
                guard isComplete || status == M_Z_OK || status == M_Z_BUF_ERROR else { return nil }
                return (Int(stream.pointee.avail_in), Int(stream.pointee.avail_out))
            }
        }
    }

    private final class Zstandard: Decompressor {
        private let state: UnsafeMutableRawPointer? = martlet_ZSTD_createDStream()
        private(set) var isComplete = false
        private var mayHaveOutput = false

        deinit { _ = martlet_ZSTD_freeDStream(state) }

        func decompress(_ input: inout Data) -> Data? {
            guard let state else { return nil }
            // A body may have several frames, and some of them no output.
            while !isComplete || !input.isEmpty {
                guard let piece = step(&input, state: state) else { return nil }
                if !piece.isEmpty || input.isEmpty { return piece }
            }
            return Data()
        }

        private func step(_ input: inout Data, state: UnsafeMutableRawPointer) -> Data? {
            convert(&input) { source, room in
                var from = martlet_zstd_input(src: source.baseAddress, size: source.count, pos: 0)
                var to = martlet_zstd_output(dst: room.baseAddress, size: room.count, pos: 0)
                // It takes many calls that make no progress for an error, so it gets none that cannot.
                guard !source.isEmpty || mayHaveOutput else { return (0, room.count) }
                let result: Int = martlet_ZSTD_decompressStream(state, &to, &from)
                isComplete = result == 0
                mayHaveOutput = to.pos == room.count
                return martlet_ZSTD_isError(result) == 0 ? (source.count - from.pos, room.count - to.pos) : nil
            }
        }
    }

    private final class Brotli: Decompressor {
        private let state: UnsafeMutableRawPointer? = martlet_BrotliDecoderCreateInstance(nil, nil, nil)
        private(set) var isComplete = false

        deinit { martlet_BrotliDecoderDestroyInstance(state) }

        func decompress(_ input: inout Data) -> Data? {
            guard !isComplete, let state else { return Data() }
            return convert(&input) { source, room in
                var inputLeft = source.count
                var roomLeft = room.count
                var from: UnsafeRawPointer? = source.baseAddress
                var to: UnsafeMutableRawPointer? = room.baseAddress
                let status: Int32 = martlet_BrotliDecoderDecompressStream(state, &inputLeft, &from, &roomLeft, &to, nil)
                isComplete = status == M_BROTLI_DECODER_RESULT_SUCCESS
                return status == M_BROTLI_DECODER_RESULT_ERROR ? nil : (inputLeft, roomLeft)
            }
        }
    }
#endif
