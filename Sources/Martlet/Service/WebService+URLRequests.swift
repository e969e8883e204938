import Foundation

extension WebService {
    /// What would go out for an endpoint, for a session of your own or an inspector. It is not sent.
    public nonisolated(nonsending) func urlRequest(for endpoint: some Endpoint, options: [Request.Option] = [])
        async throws -> URLRequest
    {
        let request = Result { try makeRequest(endpoint, options: options) }.mapError { $0.mapped(by: mapError) }
        return try await urlRequest(for: request.get())
    }

    /// What would go out for a request, for a session of your own or an inspector. It is not sent.
    ///
    /// The request passes through the middleware and the network middleware, and gets its token and cookies. A token
    /// that is due is refreshed first. No stored response is used, and a transport's own headers are left out.
    ///
    /// A whole file becomes the `httpBodyStream`, and any other body is read into `httpBody`.
    ///
    /// - Throws: What a middleware throws, and a ``ServiceError`` of kind `invalidRequest` if one answers by itself.
    public func urlRequest(for request: Request) async throws -> URLRequest {
        var unmapped = self
        unmapped.mapError = nil
        var prepared: Request
        do { prepared = try await unmapped.dryRun(of: request) } catch { throw error.mapped(by: mapError) }
        // A session would put its own cookies in place of the jar's. Only a data source's is meant to add any.
        if dataTaskSource == nil { prepared.handlesCookies = false }
        return URLRequest(prepared)
    }

    private func dryRun(of given: Request) async throws -> Request {
        var request = try adopt(given)
        request.downloadDestination = nil
        request.wantsStream = false
        request.acceptsStatus = { _ in true }
        let dryRun = request.beginDryRun()
        let task = start { request }
        dryRun.prepared.observe { [stopped = dryRun.stopped] _ in
            task.cancel()
            stopped.settle(.success(()))
        }
        let ending: Result<Response, any Error> = await .of { try await task.value }
        let answered = ServiceError.invalid("A middleware has answered, and has not passed the request on")
        dryRun.prepared.settle(ending.flatMap { _ in .failure(answered.about(request)) })
        return try await dryRun.prepared.outcome.get()
    }
}
