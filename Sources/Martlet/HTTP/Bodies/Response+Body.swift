import Foundation

// Helpers for the pipeline's stages. They use only public members of `Response`.
extension Response {
    /// Whether the body is the file that a download asked for. A 202 only promises the file, and 204 and 205 have no
    /// body.
    var deliversFile: Bool { isSuccess && statusCode != 202 && statusCode != 204 && statusCode != 205 }

    /// The body as a stream, wherever it is.
    func pieces() throws -> BodyStream {
        if let stream { return stream }
        if let fileURL { return try Request.Body(file: fileURL).pieces }
        return BodyStream(source: DataSource(data), enforcesDeadline: true)
    }

    /// Whether a streamed body must be read into memory. It may stay a stream only for a success whose request wants
    /// one.
    func mustBeCollected(for request: Request) -> Bool { stream != nil && !(request.wantsStream && isSuccess) }

    /// Throws if a successful response to a streaming request has no body in any form, and does not declare an empty
    /// one.
    ///
    /// This happens when middleware rebuilds a response from its `data`. The caller would mistake the lost body for an
    /// empty one.
    func checkBodyIsPresent(for request: Request) throws {
        guard request.wantsStream, isSuccess, stream == nil, fileURL == nil, data.isEmpty else { return }
        let hasNoBodyByRule = request.method == .HEAD || statusCode == 204 || statusCode == 205
        guard !hasNoBodyByRule, headers[Request.Headers.contentLength]?.wholeNumber != 0 else { return }
        throw ServiceError.missingBody(of: request)
    }

    /// Sets the request and the coding, which a response made by a user's code may lack.
    mutating func fillIn(request: Request, coding: JSONCoding) {
        if self.request == nil { self.request = request }
        self.coding = request.coding ?? coding
        if self.coding.lossReporter != nil { maskLosses() }
    }

    /// A loss may quote the response, which may repeat a secret of its request.
    @inline(never)
    private mutating func maskLosses() {
        let request: Request? = request?.keptForMasking
        coding.lossReporter?.mask = { Redaction.masking(request?.valuesToMaskInErrors ?? [], inEach: $0) }
    }
}

/// In a response's context, marks a redirect that a session's delegate has refused to follow.
struct RefusedRedirect: Sendable {}
