import Foundation

extension Request {
    /// The bytes that a request sends. Its length is known, and it can be sent any number of times.
    public struct Body: Sendable {
        enum Segment: Sendable {
            case data(Data)
        }

        let segments: [Segment]

        /// The size in bytes.
        public let length: Int64

        /// A body held in memory.
        public init(_ data: Data) {
            segments = [.data(data)]
            length = Int64(data.count)
        }

        /// The bytes, if they are held in one piece.
        var inMemory: Data? { if segments.count == 1, case .data(let data) = segments[0] { data } else { nil } }

        /// The whole body in memory.
        public func data() throws -> Data {
            segments.reduce(into: Data()) { if case .data(let data) = $1 { $0.append(data) } }
        }
    }
}
