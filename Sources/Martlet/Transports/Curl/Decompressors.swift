#if os(Linux)
    internal import CCurlShim
    import Foundation

    extension ContentDecoder {
        private static let hasZlib: Bool = martlet_load_zlib()
        private static let hasBrotli: Bool = martlet_load_brotli()

        /// The codings that can be undone here, for `Accept-Encoding`.
        static let accepted: String = hasZlib ? (hasBrotli ? "gzip, deflate, br" : "gzip, deflate") : "identity"

        /// Nil when there is nothing to undo, or a coding is unknown; the body then stays as it came.
        static func decoding(_ codings: [String]) throws -> ContentDecoder? {
            guard codings.count <= 5 else { throw ServiceError(.tooLarge, "The body has more than 5 content codings") }
            let decompressors: [any Decompressor] = codings.reversed().compactMap { coding in
                if coding == "br", hasBrotli { return Brotli() }
                return ["gzip", "x-gzip", "deflate"].contains(coding) && hasZlib ? Inflater(coding: coding) : nil
            }
            return codings.isEmpty || decompressors.count < codings.count ? nil : ContentDecoder(decompressors)
        }
    }

    /// Lends a C decoder the input and room for one piece. `step` returns what is left of each, or nil on an error.
    private func convert(
        _ input: inout Data, _ step: (UnsafeRawBufferPointer, UnsafeMutableRawBufferPointer) -> (input: Int, room: Int)?
    ) -> Data? {
        withUnsafeTemporaryAllocation(byteCount: 64 << 10, alignment: 1) { room in
            guard let left = input.withUnsafeBytes({ step($0, room) }) else { return nil }
            input = input.suffix(left.input)
            return Data(UnsafeRawBufferPointer(rebasing: room.dropLast(left.room)))
        }
    }

    private final class Inflater: Decompressor {
        /// On the heap, because zlib keeps its address.
        private let stream: UnsafeMutablePointer<martlet_z_stream> = .allocate(capacity: 1)
        private let coding: String
        private var hasStarted: Bool = false
        private(set) var isComplete: Bool = false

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
                    // Some servers' "deflate" lacks the zlib header. 47 accepts that header or gzip's.
                    let bits: Int32 = coding == "deflate" && first & 0x8F != 0x08 ? -15 : 47
                    let size = Int32(MemoryLayout<martlet_z_stream>.size)
                    guard martlet_inflateInit2_(stream, bits, "1", size) == M_Z_OK else { return nil }
                    hasStarted = true
                } else if isComplete {
                    // A gzip body may have several members. Anything else after the end is padding.
                    guard input.first == 0x1F, martlet_inflateReset(stream) == M_Z_OK else { return Data() }
                    isComplete = false
                }
                let piece: Data? = convert(&input) { source, room in
                    (stream.pointee.next_in, stream.pointee.avail_in) = (source.baseAddress, UInt32(source.count))
                    (stream.pointee.next_out, stream.pointee.avail_out) = (room.baseAddress, UInt32(room.count))
                    let status: Int32 = martlet_inflate(stream, 0)
                    isComplete = status == M_Z_STREAM_END
                    guard isComplete || status == M_Z_OK || status == M_Z_BUF_ERROR else { return nil }
                    return (Int(stream.pointee.avail_in), Int(stream.pointee.avail_out))
                }
                guard piece?.isEmpty == true, isComplete else { return piece }
            }
        }
    }

    private final class Brotli: Decompressor {
        private let state: UnsafeMutableRawPointer? = martlet_BrotliDecoderCreateInstance(nil, nil, nil)
        private(set) var isComplete: Bool = false

        deinit { martlet_BrotliDecoderDestroyInstance(state) }

        func decompress(_ input: inout Data) -> Data? {
            guard !isComplete, let state else { return Data() }
            return convert(&input) { source, room in
                var (inputLeft, roomLeft): (Int, Int) = (source.count, room.count)
                var from: UnsafeRawPointer? = source.baseAddress
                var to: UnsafeMutableRawPointer? = room.baseAddress
                let status: Int32 = martlet_BrotliDecoderDecompressStream(state, &inputLeft, &from, &roomLeft, &to, nil)
                isComplete = status == M_BROTLI_DECODER_RESULT_SUCCESS
                return status == M_BROTLI_DECODER_RESULT_ERROR ? nil : (inputLeft, roomLeft)
            }
        }
    }
#endif
