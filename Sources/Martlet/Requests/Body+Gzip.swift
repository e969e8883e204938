import Foundation

extension Request {
    mutating func compressBody() throws {
        adoptStatedLength()
        // A negative length is skipped here, so that the request's validation reports it.
        guard let plain = body, (plain.knownLength ?? 1) > 0, headers["Content-Encoding"] == nil else { return }
        context.insert(PackedFields { [kept = keptForMasking] in kept.bodyFields })
        body = try plain.gzipped()
        headers["Content-Encoding"] = "gzip"
        headers[Headers.contentLength] = nil
    }
}

extension Request.Body {
    /// The body in gzip. A body in memory is compressed now, and keeps a known length. Any other is compressed as it is
    /// sent.
    fileprivate func gzipped() throws -> Request.Body {
        if segments != nil, !readsFile {
            return Request.Body(try withServiceErrors { try Deflater() }.compress(data(), isLast: true))
        }
        let makeStream: @Sendable () -> BodyStream = { pieces.adapted { GzipSource($0) } }
        return isRepeatable ? Request.Body(makeStream: makeStream) : Request.Body(stream: makeStream())
    }
}

private final class GzipSource: BodySource {
    private let source: any BodySource
    private var deflater: Deflater?
    private var isAtEnd = false

    init(_ source: any BodySource) { self.source = source }

    func next() async throws -> Data? {
        guard !isAtEnd else { return nil }
        if deflater == nil { deflater = try withServiceErrors { try Deflater() } }
        let piece: Data? = try await source.next()
        isAtEnd = piece == nil
        return deflater?.compress(piece ?? Data(), isLast: isAtEnd)
    }
}
