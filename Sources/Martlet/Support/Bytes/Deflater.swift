import Foundation

#if os(Linux)
    internal import CCurlShim
#elseif canImport(zlib)
    internal import zlib
#endif

#if os(Linux) || canImport(zlib)
    /// Writes one compressed stream, through the system's zlib.
    final class Deflater {
        /// zlib's constants, which Linux has no header for.
        private static let level: Int32 = -1
        private static let method: Int32 = 8
        private static let gzipHeader: Int32 = 16
        private static let noFlush: Int32 = 0
        private static let syncFlush: Int32 = 2
        private static let finish: Int32 = 4
        private static let stepSize = 64 << 10

        /// On the heap, because zlib keeps its address.
        private let stream = UnsafeMutablePointer<Zlib.Stream>.allocate(capacity: 1)

        /// A stream with no header, or else gzip's. zlib cannot write a window of fewer than 9 bits.
        init(isGzip: Bool = true, windowBits: Int32 = 15) throws {
            let format = isGzip ? windowBits + Self.gzipHeader : -windowBits
            // As by default, the hash table is as large as the window.
            let memoryLevel = windowBits - 7
            stream.initialize(to: Zlib.Stream())
            let size = Int32(MemoryLayout<Zlib.Stream>.size)
            guard Zlib.isLoaded,
                Zlib.start(stream, Self.level, Self.method, format, memoryLevel, 0, "1", size) == 0
            else { throw Problem(.badInput, "Compression needs zlib, which could not be loaded") }
        }

        deinit {
            if Zlib.isLoaded { _ = Zlib.end(stream) }
            stream.deallocate()
        }

        /// Flushes each time, so that the receiver of a streamed body can decode every byte so far.
        func compress(_ data: Data, isLast: Bool) -> Data {
            var output = Data()
            var rest = data
            repeat {
                var input = [UInt8](rest.prefix(Self.stepSize))
                rest = rest.dropFirst(input.count)
                let flush = !rest.isEmpty ? Self.noFlush : isLast ? Self.finish : Self.syncFlush
                input.withUnsafeMutableBufferPointer { run($0, flush: flush, into: &output) }
            } while !rest.isEmpty
            return output
        }

        private func run(_ input: UnsafeMutableBufferPointer<UInt8>, flush: Int32, into output: inout Data) {
            stream.pointee.next_in = .init(input.baseAddress)
            stream.pointee.avail_in = UInt32(input.count)
            withUnsafeTemporaryAllocation(of: UInt8.self, capacity: Self.stepSize) { room in
                repeat {
                    stream.pointee.next_out = .init(room.baseAddress)
                    stream.pointee.avail_out = UInt32(room.count)
                    _ = Zlib.step(stream, flush)
                    output.append(UnsafeBufferPointer(rebasing: room.dropLast(Int(stream.pointee.avail_out))))
                } while stream.pointee.avail_out == 0
            }
        }
    }

    /// Linux loads zlib at run time, and Apple's platforms link it.
    private enum Zlib {
        #if os(Linux)
            typealias Stream = martlet_z_stream
            static let isLoaded = martlet_load_zlib()
            static let start = martlet_deflateInit2_
            static let step = martlet_deflate
            static let end = martlet_deflateEnd
        #else
            typealias Stream = z_stream
            static let isLoaded = true
            static let start = deflateInit2_
            static let step = deflate
            static let end = deflateEnd
        #endif
    }
#else
    /// Stands in on a platform that has no zlib.
    final class Deflater {
        init(isGzip: Bool = true, windowBits: Int32 = 15) throws {
            throw Problem(.badInput, "Compression needs zlib, which this platform does not have")
        }

        func compress(_ data: Data, isLast: Bool) -> Data { data }
    }
#endif
