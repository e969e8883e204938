import Foundation

// What the stages ask of a response. All of it follows from public members.
extension Response {
    /// What tells a rebuilt response's original from others.
    struct Likeness: Sendable {
        /// The URL that was asked for and the one that answered.
        private let urls: [URL]
        private let headers: Request.Headers

        init(_ response: Response, to request: Request) {
            urls = [request.url, response.url]
            headers = response.headers
        }

        /// Equal headers count only where there has been no other response, which might have them too.
        func matches(_ other: Response, isAlone: Bool) -> Bool {
            urls.contains(other.url) || isAlone && !headers.isEmpty && headers == other.headers
        }
    }

    /// Stands in the context of a response whose whole body has been read, and was empty.
    struct CollectedEmpty: Sendable {}

    /// Whether it is a success with no body in any form, and does not say that it has none. So it is after a middleware
    /// has rebuilt the response of a stream or a download.
    var lacksItsBody: Bool {
        guard isSuccess, stream == nil, fileURL == nil, data.isEmpty else { return false }
        guard statusCode != 204, statusCode != 205, context[CollectedEmpty.self] == nil else { return false }
        return headers[Request.Headers.contentLength]?.wholeNumber != 0
    }

    /// Whether its head has fields that a server sends with a body, and that nobody makes up for an empty one.
    var seemsCopied: Bool {
        ["Content-Length", "Transfer-Encoding", "Content-Encoding", "Date", "ETag"].contains { headers[$0] != nil }
    }

    /// Whether its body is the file that a download asked for. A 202 is a promise of it, and the others have no body.
    var bringsFile: Bool { isSuccess && statusCode != 202 && statusCode != 204 && statusCode != 205 }

    /// The body as a stream, wherever it is.
    func pieces() throws -> BodyStream {
        if let stream { return stream }
        if let fileURL { return try Request.Body(file: fileURL).pieces }
        return BodyStream(source: DataSource(data), mindsDeadline: true)
    }
}

/// Stands in the context of a response that a cache may hold, and removes it from there.
struct CacheEviction: Sendable {
    let perform: @Sendable () -> Void
}

/// Stands in the context of a redirect that a session's delegate has refused to follow.
struct RefusedRedirect: Sendable {}
