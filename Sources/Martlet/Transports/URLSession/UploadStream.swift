import Foundation

#if canImport(FoundationNetworking)
    /// A request's body in the form that `URLSession` reads.
    final class UploadStream: InputStream {
        private let upload: BlockingUpload?
        private let onError: @Sendable (any Error) -> Void

        static var failing: InputStream? { make(nil) { _ in } }

        /// The session would take Foundation's own stream of a missing file for an empty body.
        static func file(of request: Request) -> InputStream? { make(BlockingUpload(request) {}) { _ in } }

        /// With no upload, the first read fails. `onError` learns why a body could not be read.
        static func make(_ upload: BlockingUpload?, onError: @escaping @Sendable (any Error) -> Void) -> InputStream? {
            UploadStream(upload: upload, onError: onError)
        }

        private init(upload: BlockingUpload?, onError: @escaping @Sendable (any Error) -> Void) {
            self.upload = upload
            self.onError = onError
            super.init(data: Data())
        }

        /// Always true, since Foundation takes false for the end of the body. A read of zero bytes signals the real
        /// end.
        override var hasBytesAvailable: Bool { true }

        override func read(_ buffer: UnsafeMutablePointer<UInt8>, maxLength: Int) -> Int {
            do {
                return try upload?.read(into: UnsafeMutableRawBufferPointer(start: buffer, count: maxLength)) ?? -1
            } catch {
                onError(error)
                return -1
            }
        }
    }
#else
    /// A request's body in the form that `URLSession` reads. Apple's session accepts no `InputStream` subclass, so a
    /// thread writes into a pair of bound streams.
    enum UploadStream {
        private static let bufferSize = 256 << 10

        /// A stream that cannot be opened.
        static var failing: InputStream? { InputStream(fileAtPath: "/dev/null/unreadable-body") }

        /// It needs no thread, and so costs nothing if it is never read.
        static func file(of request: Request) -> InputStream? {
            request.body?.wholeFilePath.flatMap(InputStream.init(fileAtPath:))
        }

        /// With no upload there is no stream. `onError` learns why a body could not be read.
        static func make(_ upload: BlockingUpload?, onError: @escaping @Sendable (any Error) -> Void) -> InputStream? {
            guard let upload else { return nil }
            var input: InputStream?
            var output: OutputStream?
            Stream.getBoundStreams(withBufferSize: bufferSize, inputStream: &input, outputStream: &output)
            guard let output else { return nil }
            let sink = Unchecked(value: output)  // Only the new thread uses it.
            Thread.detachNewThread {
                sink.value.open()
                do {
                    try copy(upload, to: sink.value)
                    sink.value.close()
                } catch {
                    onError(error)
                    // Closing now would make a chunked body look complete, so close only long after the task has been
                    // cancelled.
                    Alarm(at: .now + .seconds(60)) { sink.value.close() }
                }
            }
            return input
        }

        /// A write blocks while the pair is full, and fails once the session has closed its end.
        private static func copy(_ upload: BlockingUpload, to output: OutputStream) throws {
            var buffer = [UInt8](repeating: 0, count: bufferSize)
            while case let count = try buffer.withUnsafeMutableBytes({ try upload.read(into: $0) }), count > 0 {
                var rest = Array(buffer[..<count])
                while !rest.isEmpty {
                    let written = output.write(rest, maxLength: rest.count)
                    guard written > 0 else { return }
                    rest.removeFirst(written)
                }
            }
        }
    }
#endif
