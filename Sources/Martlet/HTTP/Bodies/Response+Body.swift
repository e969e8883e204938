import Foundation

// What the stages ask of a response. All of it follows from public members.
extension Response {
    /// Whether its body is the file that a download asked for. A 202 only promises the file, and the others have no body.
    var deliversFile: Bool { isSuccess && statusCode != 202 && statusCode != 204 && statusCode != 205 }

    /// The body as a stream, wherever it is.
    func pieces() throws -> BodyStream {
        if let stream { return stream }
        if let fileURL { return try Request.Body(file: fileURL).pieces }
        return BodyStream(source: DataSource(data), enforcesDeadline: true)
    }

    /// Only a successful body is live, and only if the request has asked for that.
    func mustBeCollected(for request: Request) -> Bool { stream != nil && !(request.wantsStream && isSuccess) }

    /// Throws if a success that should be live has no body in any form, and does not say that it is empty.
    ///
    /// That happens when a response is rebuilt from its `data`, and the caller would take it for an empty one.
    func checkBodyIsPresent(for request: Request) throws {
        guard request.wantsStream, isSuccess, stream == nil, fileURL == nil, data.isEmpty else { return }
        let hasNoBodyByRule = request.method == .HEAD || statusCode == 204 || statusCode == 205
        guard !hasNoBodyByRule, headers[Request.Headers.contentLength]?.wholeNumber != 0 else { return }
        throw ServiceError.missingBody(of: request)
    }

    /// Gives a response that a user's code may have made what every response has.
    mutating func fillIn(request: Request, coding: JSONCoding) {
        if self.request == nil { self.request = request }
        self.coding = coding
    }
}

/// Stands in the context of a redirect that a session's delegate has refused to follow.
struct RefusedRedirect: Sendable {}
