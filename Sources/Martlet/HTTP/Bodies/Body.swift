import Foundation

extension Request {
    /// The bytes that a request sends: from memory, from files, or from a stream.
    public struct Body: Sendable {
        enum Segment: Sendable {
            case data(Data)
            case file(path: String, status: File.Status, range: Range<Int64>)

            var length: Int64 {
                switch self {
                case .data(let data): Int64(data.count)
                case .file(_, _, let range): range.upperBound - range.lowerBound
                }
            }
        }

        private enum Content: Sendable {
            /// Data and files, which can be read synchronously and any number of times.
            case segments([Segment])
            case once(BodyStream)
            case repeated(@Sendable () -> BodyStream)
        }

        /// The size in bytes; nil for a stream that has not stated one.
        public internal(set) var knownLength: Int64?
        private let content: Content

        /// A body held in memory.
        public init(_ data: Data) { self.init(segments: [.data(data)]) }

        /// A body that is read from a file, or a part of one, as it is sent. If the file changes from now on, the
        /// request fails.
        public init(file url: URL, range: Range<Int64>? = nil) throws {
            self.init(segments: [try Self.segment(of: url, range: range)])
        }

        /// A body that is produced as it is sent, and so can be sent only once.
        ///
        /// With a `length`, the request fails if the stream has more bytes or fewer. With none, HTTP/1.1 sends chunks.
        public init(stream: BodyStream, length: Int64? = nil) {
            content = .once(stream)
            knownLength = length
        }

        /// A body that is produced as it is sent, by a new stream for each retry or redirect.
        public init(length: Int64? = nil, makeStream: @escaping @Sendable () -> BodyStream) {
            content = .repeated(makeStream)
            knownLength = length
        }

        init(segments: [Segment]) {
            content = .segments(segments)
            knownLength = segments.reduce(0) { $0 + $1.length }
        }

        /// The size in bytes, or -1 if there is no ``knownLength``.
        public var length: Int64 { knownLength ?? -1 }

        /// Whether it can be read any number of times, so that a middleware may read it before it is sent.
        public var isRepeatable: Bool { if case .once = content { false } else { true } }

        /// Whether the body is a one-time stream that has begun to be read. Such a body cannot be sent.
        public var isSpent: Bool { if case .once(let stream) = content { stream.isSpent } else { false } }

        /// The bytes in pieces, for a transport to send. They are read from a file or a stream as they are asked for.
        ///
        /// If the body cannot be read in full, the stream throws before it has yielded ``knownLength`` bytes.
        public var pieces: BodyStream {
            let stream: BodyStream
            switch content {
            case .segments(let segments):
                return BodyStream(source: inMemory.map(DataSource.init) ?? BodyReader(segments))
            case .once(let only): stream = only
            case .repeated(let makeStream): stream = makeStream()
            }
            guard let knownLength else { return stream }
            return stream.adapted { ExactLengthSource($0, length: knownLength) }
        }

        /// The whole body in memory, with any files read.
        ///
        /// - Throws: A ``ServiceError`` for a stream, which must be awaited: use `pieces.data()`.
        public func data() throws -> Data {
            if let inMemory { return inMemory }
            guard let segments else {
                throw ServiceError.invalid("The request's body is a stream; read it from body.pieces")
            }
            return try withServiceErrors(BodyReader(segments).readAll)
        }

        /// Nil for a stream.
        var segments: [Segment]? { if case .segments(let segments) = content { segments } else { nil } }

        /// The bytes, if they are held in one piece.
        public var inMemory: Data? {
            guard let segments, segments.count == 1, case .data(let data) = segments[0] else { return nil }
            return data
        }

        /// Nil unless the body is all of one file.
        var wholeFilePath: String? {
            guard let segments, segments.count == 1, case .file(let path, let status, _) = segments[0] else {
                return nil
            }
            return status.size == length ? path : nil
        }

        var readsFile: Bool { segments?.contains { if case .file = $0 { true } else { false } } ?? false }

        static func segment(of url: URL, range: Range<Int64>?) throws -> Segment {
            let path = try withServiceErrors { try File.path(of: url) }
            guard let status = File.Status(path: path), access(path, R_OK) == 0 else {
                throw ServiceError(File.failure("upload", path, kind: .badInput))
            }
            guard status.isRegular else {
                throw ServiceError.invalid("Cannot upload \(path.printable): it is a directory, a pipe or a device")
            }
            // Files under /proc report a size of zero, since their contents are generated as they are read.
            guard status.size > 0 || (try? File(path, flags: O_RDONLY).isEmpty()) == true else {
                throw ServiceError.invalid(
                    "Cannot upload \(path.printable): its size is not known; read it, and send .Body")
            }
            if let range, range.lowerBound < 0 || range.upperBound > status.size {
                throw ServiceError.invalid("Cannot upload bytes \(range) of \(path.printable): it has \(status.size)")
            }
            return .file(path: path, status: status, range: range ?? 0..<status.size)
        }
    }
}
