import Foundation

extension WebService {
    /// What would go out for an endpoint, for a session of your own or an inspector. It is not sent.
    public nonisolated(nonsending) func urlRequest(for endpoint: some Endpoint, options: [Request.Option] = [])
        async throws -> URLRequest
    {
        try await urlRequest(for: makeRequest(endpoint, options: options))
    }

    /// What would go out for a request, for a session of your own or an inspector. It is not sent.
    ///
    /// The request passes through the middleware and the network middleware, and gets its token and cookies. A token
    /// that is due is refreshed first. The cache is left out, and so are the headers that a transport adds.
    ///
    /// A whole file becomes the `httpBodyStream`, and any other body is read into `httpBody`.
    ///
    /// - Throws: What a middleware throws, and a ``ServiceError`` of kind `invalidRequest` if one answers by itself.
    public func urlRequest(for request: Request) async throws -> URLRequest {
        var prepared = try await dryRun(of: request)
        do {
            if let body = prepared.body, body.inMemory == nil, body.wholeFilePath == nil {
                prepared.body = Request.Body(try await body.pieces.data(limit: .max))
            }
        } catch {
            throw error.annotated(with: prepared)
        }
        // A session would put its own cookies in place of the jar's. Only a data source's is meant to add any.
        if dataTaskSource == nil { prepared.handlesCookies = false }
        return URLRequest(prepared)
    }

    private func dryRun(of given: Request) async throws -> Request {
        var request = try adopt(given)
        request.downloadDestination = nil
        request.wantsStream = false
        request.acceptsStatus = { _ in true }
        let prepared = request.beginDryRun()
        let task = start { request }
        // Do not wait for a middleware that would try again.
        prepared.observe { _ in task.cancel() }
        let ending: Result<Response, any Error> = await .of { try await task.value }
        prepared.settle(
            ending.flatMap { _ in
                .failure(ServiceError.invalid("A middleware has answered, so nothing would go out").about(request))
            })
        return try await prepared.outcome.get()
    }
}
