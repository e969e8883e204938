import Foundation

/// `URLSession` cannot be told to leave a body compressed. This refuses a body that it has unpacked against our will.
struct UnpackingCheck {
    private static let gzipMark: [UInt8] = [0x1F, 0x8B]
    private static let undoneCodings: Set<String> = ["gzip", "x-gzip", "deflate", "br", "zstd"]

    /// Nil if the body may be unpacked, or is not compressed.
    init?(_ head: Response, to request: Request) throws {
        guard !request.decompresses(head), request.method != .HEAD, head.isSuccess, head.statusCode != 204 else {
            return nil
        }
        guard !Self.undoneCodings.isDisjoint(with: head.headers.contentCodings) else { return nil }
        // Apple's URLSession may leave a gzip file alone, which its first bytes will show.
        guard head.headers.describesGzipFile, head.statusCode == 200 else { throw Self.refusal }
    }

    func check(start: Data) throws {
        guard Self.gzipMark.starts(with: start.prefix(Self.gzipMark.count)) else { throw Self.refusal }
    }

    private static let refusal = ServiceError(
        .decoding,
        "URLSession decompresses this body, so its bytes cannot be had as they were sent; "
            + "use CurlTransport, or accept a whole body unpacked with .Decompress(true)")
}
