#if os(Linux)
    internal import CCurlShim
    import Foundation

    extension ContentDecoder {
        private static let hasBrotli = martlet_load_brotli()
        private static let hasZstd = martlet_load_zstd()
        private static let maxCodings = 5

        /// The codings that can be undone here, for `Accept-Encoding`.
        static let accepted: String = {
            guard Inflater.isAvailable else { return "identity" }
            return "gzip, deflate" + (hasBrotli ? ", br" : "") + (hasZstd ? ", zstd" : "")
        }()

        /// Nil when there is nothing to undo, or a coding is unknown; the body then stays as it came.
        static func decoding(_ codings: [String]) throws -> ContentDecoder? {
            guard !codings.isEmpty else { return nil }
            guard codings.count <= maxCodings else {
                throw ServiceError(.tooLarge, "The body has more than \(maxCodings) content codings")
            }
            let decompressors = codings.reversed().compactMap(decompressor(for:))
            return decompressors.count == codings.count ? ContentDecoder(decompressors) : nil
        }

        private static func decompressor(for coding: String) -> (any Decompressor)? {
            switch coding {
            case "br": hasBrotli ? Brotli() : nil
            case "zstd": hasZstd ? Zstandard() : nil
            case "gzip", "x-gzip", "deflate": Inflater.isAvailable ? GzipOrDeflate(coding: coding) : nil
            default: nil
            }
        }
    }

    /// The most bytes that one step of decoding makes.
    private let pieceSize = 64 * 1024

    /// Runs one step of a C decoder, takes what it read off `input`, and returns what it wrote.
    ///
    /// `step` gets the input and a buffer for the output. It returns nil on an error.
    private func convert(
        _ input: inout Data,
        _ step: (UnsafeRawBufferPointer, UnsafeMutableRawBufferPointer) -> (read: Int, written: Int)?
    ) -> Data? {
        withUnsafeTemporaryAllocation(byteCount: pieceSize, alignment: 1) { output in
            guard let (read, written) = input.withUnsafeBytes({ step($0, output) }) else { return nil }
            input = input.dropFirst(read)
            return Data(UnsafeRawBufferPointer(rebasing: output[..<written]))
        }
    }

    private final class GzipOrDeflate: Decompressor {
        private static let firstByteOfGzip: UInt8 = 0x1F

        private let coding: String
        /// Nil until the first byte has shown which header the body has.
        private var inflater: Inflater?

        init(coding: String) { self.coding = coding }

        var isComplete: Bool { inflater?.hasEnded == true }

        func decompress(_ input: inout Data) -> Data? {
            if inflater == nil {
                guard let first = input.first else { return Data() }
                // Some servers' "deflate" lacks the zlib header, which starts with method 8 and a clear top bit.
                inflater = Inflater(hasHeader: coding != "deflate" || first & 0x8F == 0x08)
            }
            guard let inflater else { return nil }
            while true {
                if inflater.hasEnded {
                    // A gzip body may have several members. Anything else after the end is padding.
                    guard input.first == Self.firstByteOfGzip else { return Data() }
                    inflater.reset(keepingWindow: false)
                }
                guard let piece = convert(&input, inflater.inflate) else { return nil }
                // A member that ends with no output may have another after it.
                if !piece.isEmpty || !inflater.hasEnded { return piece }
            }
        }
    }

    private final class Zstandard: Decompressor {
        private let state = martlet_ZSTD_createDStream()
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
                // Zstandard reports an error after several calls that make no progress, so skip such a call.
                guard !source.isEmpty || mayHaveOutput else { return (0, 0) }
                let result = martlet_ZSTD_decompressStream(state, &to, &from)
                isComplete = result == 0
                mayHaveOutput = to.pos == room.count
                return martlet_ZSTD_isError(result) == 0 ? (from.pos, to.pos) : nil
            }
        }
    }

    private final class Brotli: Decompressor {
        private let state = martlet_BrotliDecoderCreateInstance(nil, nil, nil)
        private(set) var isComplete = false

        deinit { martlet_BrotliDecoderDestroyInstance(state) }

        func decompress(_ input: inout Data) -> Data? {
            guard !isComplete, let state else { return Data() }
            return convert(&input) { source, room in
                var inputLeft = source.count
                var roomLeft = room.count
                var from = source.baseAddress
                var to = room.baseAddress
                let status = martlet_BrotliDecoderDecompressStream(state, &inputLeft, &from, &roomLeft, &to, nil)
                isComplete = status == M_BROTLI_DECODER_RESULT_SUCCESS
                return status == M_BROTLI_DECODER_RESULT_ERROR ? nil : (source.count - inputLeft, room.count - roomLeft)
            }
        }
    }
#endif
