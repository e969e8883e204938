import Foundation

// What the stages ask of a response. All of it follows from public members.
extension Response {
    /// Whether it has no body in any form, as after a middleware has rebuilt a stream's or a download's response.
    var isHollow: Bool { stream == nil && fileURL == nil && data.isEmpty }

    /// How long the body is, by the head; nil if that does not say, or counts bytes that are then decompressed.
    var statedLength: Int64? {
        guard request?.method != .HEAD, statusCode != 204, statusCode != 304 else { return nil }
        guard headers["Transfer-Encoding"] == nil else { return nil }
        guard headers.contentCodings.isEmpty || request?.decompresses(self) == false else { return nil }
        return headers[Request.Headers.contentLength]?.wholeNumber
    }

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
