import Foundation

extension TokenSource {
    /// What `.bearer` does.
    @Sendable
    func send(_ request: Request, next: any Transport) async throws -> Response {
        let first: CurrentToken = current
        guard request.needsCredentials, first.refresh?.isOwnTask != true else { return try await next.send(request) }
        if let change = first.lastUserChange, let start = request.startedAt, start < change {
            throw ServiceError.signedOut
        }
        guard !first.isSignedOut else { return try await next.send(request) }

        // What only the cache may answer needs no working token.
        let mustRefresh = first.refresh != nil || first.isDue
        guard mustRefresh, request.cachePolicy != .returnCacheDataDontLoad else {
            return try await send(request, with: first, next: next)
        }
        try await refresh(first)?.wait(atMost: request.idleTimeout)
        let renewed: CurrentToken = current
        guard renewed.lastUserChange == first.lastUserChange else { throw ServiceError.signedOut }
        guard let failure = renewed.failure else { return try await send(request, with: renewed, next: next) }
        return try await send(request, with: renewed, despite: failure, next: next)
    }

    /// Sends a request, and after a 401 sends the refused hop once more with the next token.
    private func send(_ original: Request, with used: CurrentToken, next: any Transport) async throws -> Response {
        guard canRefresh else { return try await next.send(signed(original, with: used)) }
        var request = original
        let trail = request.keepRedirectTrail()
        let response: Response = try await next.send(signed(request, with: used))
        guard request.isChallenged(by: response) else { return response }
        try await refresh(used)?.wait(atMost: request.idleTimeout)
        let renewed: CurrentToken = current
        guard renewed.lastUserChange == used.lastUserChange else { return response }
        if let failure = renewed.failure, renewed.token == used.token { throw failure }
        // A body stream cannot be sent again, but the caller's next try will have the new token.
        guard request.body?.isSpent != true else { return response }
        trail.resumeAtLastHop()
        return try await next.send(signed(request, with: renewed))
    }

    /// The old token may still work, and while the device is offline it finds the account's responses in the cache.
    private func send(_ request: Request, with old: CurrentToken, despite failure: any Error, next: any Transport)
        async throws
        -> Response
    {
        guard old.token?.value.isEmpty == false else { throw failure }
        let response: Response = try await next.send(signed(request, with: old))
        let hasExpired = old.token?.expires.map { $0 <= Date() } ?? false
        if request.isChallenged(by: response) || hasExpired && response.statusCode == 403 { throw failure }
        return response
    }

    private func signed(_ original: Request, with used: CurrentToken) -> Request {
        var request = original
        if let credential = credential(of: used, idleTimeout: request.idleTimeout) {
            request.authorize(with: credential)
        }
        return request
    }

    private func credential(of used: CurrentToken, idleTimeout: Duration) -> Request.Credential? {
        guard let token = used.token, !token.value.isEmpty else { return nil }
        let change: ContinuousClock.Instant? = used.lastUserChange
        return Request.Credential(
            authorization: "Bearer " + token.value, account: token.account,
            isWithdrawn: { self.current.lastUserChange != change },
            renew: { try await self.renewedCredential(since: change, idleTimeout: idleTimeout) })
    }

    /// For a request that has waited long beneath us.
    private func renewedCredential(since change: ContinuousClock.Instant?, idleTimeout: Duration) async throws
        -> Request.Credential?
    {
        let stale: CurrentToken = current
        if stale.lastUserChange == change, stale.isDue || stale.refresh != nil {
            try await refresh(stale)?.wait(atMost: idleTimeout)
        }
        let renewed: CurrentToken = current
        return renewed.lastUserChange == change ? credential(of: renewed, idleTimeout: idleTimeout) : nil
    }
}
