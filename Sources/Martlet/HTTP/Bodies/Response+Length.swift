import Foundation

extension Response {
    /// The body's length according to the headers; nil if they give none, or give the length before decompression.
    var statedLength: Int64? {
        guard request?.method != .HEAD, statusCode >= 200, statusCode != 204, statusCode != 304 else { return nil }
        guard headers["Transfer-Encoding"] == nil else { return nil }
        guard headers.contentCodings.isEmpty || request?.decompresses(self) == false else { return nil }
        return headers[Request.Headers.contentLength]?.wholeNumber
    }

    /// Throws if the body is shorter than the head says, or has a live body throw at its end. A service does this for
    /// every transport, so call it only where you keep a body without its head.
    public mutating func holdToStatedLength() throws {
        guard var length = statedLength else { return }
        if statusCode == 206, let part = ContentRange(self)?.bytes {
            length = max(length, part.upperBound - part.lowerBound)
        }
        if let stream { return self.stream = stream.adapted { [length] in StatedLengthSource($0, length: length) } }
        let fileSize: Int64? = fileURL.flatMap { File.Status(path: $0.path)?.size }
        try StatedLengthSource.check(fileSize ?? Int64(data.count), reaches: length)
    }
}

private final class StatedLengthSource: BodySource {
    private let source: any BodySource
    private let length: Int64
    private let count = Locked<Int64>(0)

    init(_ source: any BodySource, length: Int64) {
        self.source = source
        self.length = length
    }

    static func check(_ count: Int64, reaches length: Int64) throws {
        guard count < length else { return }
        throw ServiceError(
            .connection,
            "The body ended after \(count) of the \(length) bytes that its Content-Length or Content-Range states")
    }

    func next() async throws -> Data? {
        let piece = try await source.next()
        if let piece {
            count.withLock { $0 += Int64(piece.count) }
        } else {
            try Self.check(count.current, reaches: length)
        }
        return piece
    }

    func drain(into sink: @escaping Sink) async throws {
        try await source.drain { [count] bytes in
            count.withLock { $0 += Int64(bytes.count) }
            try sink(bytes)
        }
        try Self.check(count.current, reaches: length)
    }
}
