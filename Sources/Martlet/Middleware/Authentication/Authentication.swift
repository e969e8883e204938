import Foundation

extension Middleware where Self == ClosureMiddleware {
    /// Sends Basic credentials with each request to the service's own origin that has no `Authorization`.
    public static func basic(user: String, password: String) -> Self {
        let credentials: String = "Basic " + Data("\(user):\(password)".utf8).base64EncodedString()
        return ClosureMiddleware { request, next in
            guard !user.utf8.contains(UInt8(ascii: ":")) else {
                throw ServiceError(.invalidRequest, "A user name for Basic authentication cannot hold a colon")
            }
            return try await next.send(request.needsCredentials ? request.authorized(credentials) : request)
        }.builtIn()
    }

    /// Sends a bearer token with each request to the service's own origin that has no `Authorization`.
    ///
    /// After a 401, `refresh` gets the expired token and returns a new one, and the request is sent once more. All the
    /// requests that fail with one token share one refresh, and its error. Requests that `refresh` itself makes through
    /// the service carry no token.
    public static func bearer(token: String, refresh: (@Sendable (_ expired: String) async throws -> String)? = nil)
        -> Self
    {
        ClosureMiddleware(Bearer(token: token, refresh: refresh).send).builtIn()
    }

    /// Sends a source's token with each request to the service's own origin that has no `Authorization`.
    ///
    /// The token is fetched before the first request, and refreshed shortly before it expires. After a 401 it is
    /// refreshed too, and the request is sent once more.
    public static func bearer(_ source: TokenSource) -> Self { ClosureMiddleware(source.send).builtIn() }
}

extension Request {
    var needsCredentials: Bool { authenticates && headers[Headers.authorization] == nil && isServiceOrigin(url) }

    /// Whether the service's own origin has refused the credentials.
    func isChallenged(by response: Response) -> Bool { response.statusCode == 401 && isServiceOrigin(response.url) }

    fileprivate func authorized(_ credentials: String) -> Request {
        var request: Request = self
        request.headers[Headers.authorization] = credentials
        return request
    }
}

private final class Bearer: Sendable {
    /// A token, from its issue to the end of the one refresh that replaces it.
    private final class Generation: Sendable {
        let token: String
        let refresh = Refresh()
        let isRefreshing = Locked(false)

        init(_ token: String) { self.token = token }
    }

    private let current: Locked<Generation>
    private let refresh: (@Sendable (String) async throws -> String)?

    init(token: String, refresh: (@Sendable (String) async throws -> String)?) {
        current = Locked(Generation(token))
        self.refresh = refresh
    }

    func send(_ request: Request, next: any Transport) async throws -> Response {
        // A request never waits for a refresh before it is sent: the refresh might be waiting for it.
        let generation: Generation = current.current
        guard request.needsCredentials, !generation.refresh.isOwnTask else { return try await next.send(request) }
        let beganDuringRefresh: Bool = generation.isRefreshing.current
        let response: Response = try await next.send(Self.signed(request, generation.token))
        guard request.isChallenged(by: response), let refresh else { return response }
        startRefresh(of: generation, with: refresh)
        if beganDuringRefresh {
            guard try await generation.refresh.wait(asPossiblePart: request.method) else { return response }
        } else {
            try await generation.refresh.wait()
        }
        // A body stream cannot be sent again, but the caller's next try will have the new token.
        guard request.body?.isSpent != true else { return response }
        return try await next.send(Self.signed(request, current.current.token))
    }

    private static func signed(_ request: Request, _ token: String) -> Request {
        token.isEmpty ? request : request.authorized("Bearer " + token)
    }

    private func startRefresh(
        of generation: Generation, with refresh: @escaping @Sendable (String) async throws -> String
    ) {
        let isFirst: Bool = generation.isRefreshing.withLock { isRefreshing in
            defer { isRefreshing = true }
            return !isRefreshing
        }
        guard isFirst else { return }
        generation.refresh.start { [current] in
            let outcome: Result<String, any Error> = await .of { try await refresh(generation.token) }
            // After a failure the old token gets a new generation, so that a later request tries again.
            current.withLock { $0 = Generation((try? outcome.get()) ?? generation.token) }
            _ = try outcome.get()
        }
    }
}
