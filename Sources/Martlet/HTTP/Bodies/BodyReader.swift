import Foundation

/// Reads a request's data and files from start to end, once, holding one file open at a time.
final class BodyReader: BodySource {
    private static let pieceSize = 256 << 10

    private var segments: ArraySlice<Request.Body.Segment>
    /// How much of the first segment has been read.
    private var offset: Int64 = 0
    private var file: File?

    init(_ segments: [Request.Body.Segment]) { self.segments = segments[...] }

    var isAtEnd: Bool { segments.isEmpty }

    /// Returns how many bytes were written; zero at the end.
    func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
        var filled = 0
        while filled < buffer.count, let segment = segments.first {
            let wanted = Int(min(Int64(buffer.count - filled), segment.length - offset))
            let room = UnsafeMutableRawBufferPointer(rebasing: buffer[filled..<filled + wanted])
            let count = try withServiceErrors { try read(segment, into: room) }
            filled += count
            offset += Int64(count)
            guard offset == segment.length else { continue }
            segments.removeFirst()
            offset = 0
            file = nil
        }
        return filled
    }

    func next() throws -> Data? {
        if Task.isCancelled { throw ServiceError.cancelled }
        let piece: Data = try withUnsafeTemporaryAllocation(byteCount: Self.pieceSize, alignment: 1) { buffer in
            Data(UnsafeRawBufferPointer(rebasing: buffer[..<(try read(into: buffer))]))
        }
        return piece.isEmpty ? nil : piece
    }

    func readAll() throws -> Data {
        var body = ByteBuffer()
        try withUnsafeTemporaryAllocation(byteCount: Self.pieceSize, alignment: 1) { buffer in
            while !isAtEnd { try body.append(UnsafeRawBufferPointer(rebasing: buffer[..<read(into: buffer)])) }
        }
        return body.take()
    }

    private func read(_ segment: Request.Body.Segment, into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
        switch segment {
        case .data(let data):
            data.dropFirst(Int(offset)).prefix(buffer.count).withUnsafeBytes(buffer.copyMemory)
            return buffer.count
        case .file(let path, let expected, let range):
            let file = try self.file ?? File(path, flags: O_RDONLY)
            self.file = file
            let count = try file.read(into: buffer, at: range.lowerBound + offset)
            // Checked before the last bytes go out, so that the server never gets a whole, wrong body.
            let status = try file.status()
            guard count > 0 || buffer.isEmpty, status.size == expected.size, status.modified == expected.modified else {
                throw ServiceError(.file, "\(path.printable) changed while it was being uploaded")
            }
            return count
        }
    }
}
