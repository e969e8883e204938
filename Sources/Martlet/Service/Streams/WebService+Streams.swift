import Foundation

// Requests are resolved on the caller's actor. A model of a main-actor target is `Encodable` only there.

extension WebService {
    /// Starts a request, and returns when the head of an accepted response has arrived.
    ///
    /// Any other status throws, with the body. ``Request/Option/Timeout(_:)`` covers the whole stream.
    public nonisolated(nonsending) func stream(
        _ method: Request.Method = .GET, _ path: String = "", parameters: [String: Any?]? = nil,
        options: [Request.Option] = []
    ) async throws -> ResponseStream {
        try await open { try resolve(method, path, parameters, options) }
    }

    /// Starts a stream, with a model as the parameters.
    @_disfavoredOverload
    public nonisolated(nonsending) func stream(
        _ method: Request.Method = .GET, _ path: String = "", parameters: some Encodable, options: [Request.Option] = []
    ) async throws -> ResponseStream {
        try await open { try resolve(method, path, parameters, options) }
    }

    /// Starts an endpoint's request as a stream.
    public nonisolated(nonsending) func stream(_ endpoint: some Endpoint, options: [Request.Option] = []) async throws
        -> ResponseStream
    {
        try await open { try resolve(endpoint, options) }
    }

    nonisolated(nonsending) func open(_ makeRequest: () throws -> Request) async throws -> ResponseStream {
        var deadline: ContinuousClock.Instant?
        let task = start {
            var request = try makeRequest()
            guard request.downloadDestination == nil else {
                throw ServiceError.invalid("A stream cannot also be a .Download")
            }
            request.wantsStream = true
            request.startClock()
            deadline = request.deadline
            return request
        }
        let response = try await task.value
        do { return try ResponseStream(response, deadline: deadline, mapError: mapError) } catch {
            throw error.mapped(by: mapError)
        }
    }
}
