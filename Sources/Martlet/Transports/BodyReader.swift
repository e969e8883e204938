import Foundation

/// Reads a request's body from start to end, once.
final class BodyReader {
    private var segments: ArraySlice<Request.Body.Segment>

    init(_ body: Request.Body) { segments = body.segments[...] }

    /// Returns how many bytes were written; zero at the end.
    func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
        while case .data(let data) = segments.popFirst() {
            let count: Int = min(data.count, buffer.count)
            data.prefix(count).withUnsafeBytes(buffer.copyMemory)
            if count < data.count { segments.insert(.data(data.dropFirst(count)), at: segments.startIndex) }
            if count > 0 { return count }
        }
        return 0
    }
}
