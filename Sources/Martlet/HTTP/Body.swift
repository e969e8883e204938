import Foundation

extension Request {
    /// The bytes that a request sends. Its length is known, and it is the same each time that it is sent.
    public struct Body: Sendable {
        enum Segment: Sendable {
            case data(Data)
            case file(path: String, status: File.Status)

            var length: Int64 {
                switch self {
                case .data(let data): Int64(data.count)
                case .file(_, let status): status.size
                }
            }
        }

        let segments: [Segment]

        /// The size in bytes.
        public var length: Int64 { segments.reduce(0) { $0 + $1.length } }

        /// A body held in memory.
        public init(_ data: Data) { segments = [.data(data)] }

        /// A body that is read from a file as it is sent. If the file changes from now on, the request fails.
        public init(file url: URL) throws {
            let path: String = try withServiceErrors { try File.path(of: url) }
            guard let status = File.Status(path: path), access(path, R_OK) == 0 else {
                throw ServiceError(File.failure("upload", path, kind: .badInput))
            }
            guard status.isRegular else {
                throw ServiceError.invalid("Cannot upload \(path.printable): it is a directory, a pipe or a device")
            }
            segments = [.file(path: path, status: status)]
        }

        init(segments: [Segment]) { self.segments = segments }

        /// The bytes, if they are held in one piece.
        var inMemory: Data? { if segments.count == 1, case .data(let data) = segments[0] { data } else { nil } }

        var readsFile: Bool { segments.contains { if case .file = $0 { true } else { false } } }

        /// The bytes in pieces, for a transport to send. Files are read as the pieces are asked for.
        public var pieces: BodyStream { BodyStream(source: inMemory.map(DataSource.init) ?? BodyReader(self)) }

        /// The whole body in memory, with any files read.
        public func data() throws -> Data { try inMemory ?? withServiceErrors(BodyReader(self).readAll) }
    }
}
