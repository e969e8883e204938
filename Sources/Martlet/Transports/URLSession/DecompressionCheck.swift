import Foundation

/// `URLSession` cannot be told to leave a body compressed. This refuses a body that was decompressed although the
/// request needs the original bytes.
struct DecompressionCheck {
    /// The `underlyingError` of the refusal.
    struct Unpacked: Error {}

    private static let gzipMagic: [UInt8] = [0x1F, 0x8B]
    private static let refusal = ServiceError(
        .decoding,
        "URLSession decompresses this body, so its bytes cannot be had as they were sent; "
            + ".Decompress(true) accepts a whole body unpacked", underlyingError: Unpacked())

    /// Nil if the body may be decompressed, or is not compressed.
    init?(_ head: Response, to request: Request) throws {
        let hasBody = request.method != .HEAD && head.isSuccess && head.statusCode != 204
        guard hasBody, !request.decompresses(head) else { return nil }
        guard !Request.Headers.knownCodings.isDisjoint(with: head.headers.contentCodings) else { return nil }
        #if canImport(FoundationNetworking)
            throw Self.refusal
        #else
            // Apple's URLSession may leave a gzip file alone, which its first bytes will show.
            guard head.headers.describesGzipFile, head.statusCode == 200 else { throw Self.refusal }
        #endif
    }

    func check(start: Data) throws {
        guard Self.gzipMagic.starts(with: start.prefix(Self.gzipMagic.count)) else { throw Self.refusal }
    }
}
