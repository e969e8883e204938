import Foundation

#if canImport(FoundationNetworking)
    /// A request's body in the form that `URLSession` reads.
    final class UploadStream: InputStream {
        private let reader: BodyReader?
        private let onError: @Sendable (any Error) -> Void

        /// With no body, the first read fails. `onError` learns why a file could not be read.
        static func make(_ body: Request.Body?, onError: @escaping @Sendable (any Error) -> Void) -> InputStream? {
            UploadStream(reader: body.map(BodyReader.init), onError: onError)
        }

        private init(reader: BodyReader?, onError: @escaping @Sendable (any Error) -> Void) {
            self.reader = reader
            self.onError = onError
            super.init(data: Data())
        }

        override var hasBytesAvailable: Bool { reader?.isAtEnd != true }

        override func read(_ buffer: UnsafeMutablePointer<UInt8>, maxLength: Int) -> Int {
            do {
                return try reader?.read(into: UnsafeMutableRawBufferPointer(start: buffer, count: maxLength)) ?? -1
            } catch {
                onError(error)
                return -1
            }
        }
    }
#else
    /// A request's body in the form that `URLSession` reads. Apple's takes no subclass, so a thread feeds a bound pair.
    enum UploadStream {
        /// With no body there is no stream. `onError` learns why a file could not be read.
        static func make(_ body: Request.Body?, onError: @escaping @Sendable (any Error) -> Void) -> InputStream? {
            guard let body else { return nil }
            if let data = body.inMemory { return InputStream(data: data) }
            var (input, output): (InputStream?, OutputStream?) = (nil, nil)
            Stream.getBoundStreams(withBufferSize: 256 << 10, inputStream: &input, outputStream: &output)
            guard let output else { return nil }
            let sink = Unchecked(value: output)  // Only the new thread uses it.
            Thread.detachNewThread {
                sink.value.open()
                defer { sink.value.close() }
                do { try copy(body, to: sink.value) } catch { onError(error) }
            }
            return input
        }

        /// A write blocks while the pair is full, and fails once the session has closed its end.
        private static func copy(_ body: Request.Body, to output: OutputStream) throws {
            let reader = BodyReader(body)
            var buffer = [UInt8](repeating: 0, count: 64 << 10)
            while !reader.isAtEnd {
                let count: Int = try buffer.withUnsafeMutableBytes { try reader.read(into: $0) }
                var rest: [UInt8] = Array(buffer[..<count])
                while !rest.isEmpty {
                    let written: Int = output.write(rest, maxLength: rest.count)
                    guard written > 0 else { return }
                    rest.removeFirst(written)
                }
            }
        }
    }
#endif
