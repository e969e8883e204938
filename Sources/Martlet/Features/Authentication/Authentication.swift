import Foundation

extension Middleware where Self == ClosureMiddleware {
    /// Sends Basic credentials with each request to the service's own origin that has no `Authorization`.
    public static func basic(user: String, password: String) -> Self {
        let credentials = "Basic " + Data("\(user):\(password)".utf8).base64EncodedString()
        return ClosureMiddleware(canStartInline: true) { request, next in
            guard !user.utf8.contains(UInt8(ascii: ":")) else {
                throw ServiceError(.invalidRequest, "A user name for Basic authentication cannot hold a colon")
            }
            var signed = request
            if request.needsCredentials { signed.headers[Request.Headers.authorization] = credentials }
            return try await next.send(signed)
        }
    }

    /// Sends a bearer token with each request to the service's own origin that has no `Authorization`.
    ///
    /// After a 401, `refresh` gets the expired token and returns a new one, and the request is sent once more. It is
    /// ``bearer(_:)`` with a ``TokenSource`` of its own.
    public static func bearer(token: String, refresh: (@Sendable (_ expired: String) async throws -> String)? = nil)
        -> Self
    {
        let first = TokenSource.Token(value: token)
        guard let refresh else { return bearer(TokenSource(token: first)) }
        return bearer(TokenSource(token: first) { TokenSource.Token(value: try await refresh($0?.value ?? token)) })
    }

    /// Sends a source's token with each request to the service's own origin that has no `Authorization`.
    ///
    /// The token is fetched before the first request, and refreshed shortly before it expires. After a 401 it is
    /// refreshed too, and the request is sent once more.
    public static func bearer(_ source: TokenSource) -> Self { ClosureMiddleware(canStartInline: true, source.send) }
}

extension Request {
    var needsCredentials: Bool { authenticates && headers[Headers.authorization] == nil && isServiceOrigin(url) }

    /// Whether the service's own origin has refused the credentials.
    @inline(never)
    func isChallenged(by response: Response) -> Bool { response.statusCode == 401 && isServiceOrigin(response.url) }
}
