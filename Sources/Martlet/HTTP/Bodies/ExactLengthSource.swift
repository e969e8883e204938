import Foundation

/// Fails a request's body stream if it is longer or shorter than its stated length.
final class ExactLengthSource: BodySource {
    private let source: any BodySource
    private let length: Int64
    private var count: Int64 = 0
    private var isAtEnd = false

    init(_ source: any BodySource, length: Int64) {
        self.source = source
        self.length = length
    }

    func next() async throws -> Data? {
        guard !isAtEnd else { return nil }
        let piece = try await source.next()
        count += Int64(piece?.count ?? 0)
        if count < length {
            guard piece == nil else { return piece }
            throw ServiceError.invalid("The body stream ended after \(count) of the \(length) bytes that it stated")
        }
        // The server takes the body as complete at its last piece, so withhold that piece until the stream has ended
        // without an error.
        var hasMore = count > length
        if piece != nil, !hasMore { hasMore = try await source.next() != nil }
        guard !hasMore else {
            throw ServiceError.invalid("The body stream has more than the \(length) bytes that it stated")
        }
        isAtEnd = true
        return piece
    }
}
