import Foundation

extension TokenSource {
    /// What `.bearer` does.
    @Sendable
    func send(_ request: Request, next: any Transport) async throws -> Response {
        let first: Lease = lease
        guard request.needsCredentials, first.refresh?.isOwnTask != true else { return try await next.send(request) }
        if let session = first.session, let start = request.startedAt, start < session { throw ServiceError.signedOut }
        guard !first.isSignedOut else { return try await next.send(request) }

        // What only the cache may answer needs no working token.
        let mustRefresh: Bool = first.refresh != nil || first.isDue
        guard mustRefresh, request.cachePolicy != .returnCacheDataDontLoad else {
            return try await send(request, with: first, next: next)
        }
        guard try await waitForRefresh(of: first, request: request) else {
            return try await next.send(signed(request, with: first))
        }
        let renewed: Lease = lease
        guard renewed.session == first.session else { throw ServiceError.signedOut }
        guard let failure = renewed.failure else { return try await send(request, with: renewed, next: next) }
        return try await send(request, with: renewed, despite: failure, next: next)
    }

    /// Sends a request, and after a 401 sends it once more with the next token.
    private func send(_ request: Request, with used: Lease, next: any Transport) async throws -> Response {
        let response: Response = try await next.send(signed(request, with: used))
        guard request.isChallenged(by: response) else { return response }
        try await refresh(used)?.wait()
        let renewed: Lease = lease
        guard renewed.session == used.session else { return response }
        if let failure = renewed.failure, renewed.token == used.token { throw failure }
        // A body stream cannot be sent again, but the caller's next try will have the new token.
        guard request.body?.isSpent != true else { return response }
        return try await next.send(signed(request, with: renewed))
    }

    /// The old token may still work, and while the device is offline it finds the account's responses in the cache.
    private func send(_ request: Request, with old: Lease, despite failure: any Error, next: any Transport) async throws
        -> Response
    {
        guard old.token != nil else { throw failure }
        let response: Response = try await next.send(signed(request, with: old))
        let hasExpired: Bool = old.token?.expires.map { $0 <= Date() } ?? false
        if request.isChallenged(by: response) || hasExpired && response.statusCode == 403 { throw failure }
        return response
    }

    /// Returns false if the request has given up, since the refresh may be waiting for it.
    private func waitForRefresh(of stale: Lease, request: Request) async throws -> Bool {
        guard let refresh = refresh(stale) else { return true }
        if stale.refresh != nil, !isFetchBuiltIn { return try await refresh.wait(asPossiblePart: request.method) }
        try await refresh.wait()
        return true
    }

    private func signed(_ original: Request, with lease: Lease) -> Request {
        var request: Request = original
        if let credential = credential(of: lease) { request.authorize(with: credential) }
        return request
    }

    private func credential(of lease: Lease) -> Request.Credential? {
        guard let token = lease.token else { return nil }
        return Request.Credential(
            authorization: "Bearer " + token.value, account: token.account,
            isWithdrawn: { [session = lease.session] in self.lease.session != session },
            renew: { [session = lease.session] in try await self.renewedCredential(in: session) })
    }

    /// For a request that has waited long beneath us. The refresh may be waiting in the same line.
    private func renewedCredential(in session: ContinuousClock.Instant?) async throws -> Request.Credential? {
        let stale: Lease = lease
        if stale.session == session, stale.isDue || stale.refresh != nil {
            _ = try await refresh(stale)?.wait(asPossiblePart: .GET)
        }
        let current: Lease = lease
        return current.session == session ? credential(of: current) : nil
    }
}
