import Foundation

extension TokenSource {
    /// The implementation of the `.bearer` middleware.
    @Sendable
    func send(_ request: Request, next: any Transport) async throws -> Response {
        guard let first = try token(for: request) else { return try await next.send(request) }
        guard needsRefresh(first, for: request) else { return try await send(request, with: first, next: next) }
        return try await refreshAndSend(request, replacing: first, next: next)
    }

    /// Nil if the request goes out unsigned.
    @inline(never)
    private func token(for request: Request) throws -> CurrentToken? {
        let token = current
        guard request.needsCredentials, token.refresh?.isOwnTask != true else { return nil }
        if let change = token.lastUserChange, let start = request.startedAt, start < change {
            throw ServiceError.signedOut
        }
        return token.isSignedOut ? nil : token
    }

    /// A request that only the cache may answer needs no working token.
    @inline(never)
    private func needsRefresh(_ token: CurrentToken, for request: Request) -> Bool {
        token.awaitsRefresh && request.cachePolicy != .returnCacheDataDontLoad
    }

    @inline(never)
    private func refreshAndSend(_ request: Request, replacing stale: CurrentToken, next: any Transport) async throws
        -> Response
    {
        try await refresh(stale)?.wait(atMost: request.idleTimeout)
        let renewed = current
        guard renewed.lastUserChange == stale.lastUserChange else { throw ServiceError.signedOut }
        guard let failure = renewed.failure else { return try await send(request, with: renewed, next: next) }
        return try await send(request, with: renewed, despite: failure, next: next)
    }

    private func send(_ request: Request, with used: CurrentToken, next: any Transport) async throws -> Response {
        var first = signed(request, with: used)
        guard canRefresh else { return try await next.send(first) }
        let trail = first.keepRedirectTrail()
        let response = try await next.send(first)
        guard request.isChallenged(by: response) else { return response }
        return try await resend(
            request, refusedWith: tokenToReplace(after: response, signedWith: used), along: trail, next: next)
            ?? response
    }

    /// The token to replace after a 401: the one that was signed with, unless its successor was sent or is due too.
    @inline(never)
    private func tokenToReplace(after response: Response, signedWith used: CurrentToken) -> CurrentToken {
        let (sent, current) = (response.request?.headers[Request.Headers.authorization], current)
        let wasRenewed = sent != used.authorization && sent == current.authorization
        let isSuccessorDue = current.failure == nil && current.awaitsRefresh
        guard current.lastUserChange == used.lastUserChange else { return used }
        return wasRenewed || isSuccessorDue ? current : used
    }

    /// After a 401, sends the refused hop once more with the new token. Returns nil if the 401 should be the response.
    @inline(never)
    private func resend(
        _ request: Request, refusedWith used: CurrentToken, along trail: Request.RedirectTrail, next: any Transport
    ) async throws -> Response? {
        try await refresh(used)?.wait(atMost: request.idleTimeout)
        let renewed = current
        guard renewed.lastUserChange == used.lastUserChange else { return nil }
        if let failure = renewed.failure, renewed.token == used.token { throw failure }
        // A body stream cannot be sent again, but the caller's next try will have the new token.
        guard request.body?.isSpent != true else { return nil }
        var second = signed(request, with: renewed)
        second.context[Request.RedirectTrail.self] = trail
        trail.resumeAtLastHop()
        return try await next.send(second)
    }

    /// Sends with the old token after a failed refresh. That token may still work, and while the device is offline it
    /// still finds the account's cached responses.
    private func send(_ request: Request, with old: CurrentToken, despite failure: any Error, next: any Transport)
        async throws
        -> Response
    {
        guard old.token?.value.isEmpty == false else { throw failure }
        let response = try await next.send(signed(request, with: old))
        let hasExpired = old.token?.expires.map { $0 <= Date() } ?? false
        let isForbiddenAfterExpiry = hasExpired && response.statusCode == 403
        if request.isChallenged(by: response) || isForbiddenAfterExpiry { throw failure }
        return response
    }

    @inline(never)
    private func signed(_ original: Request, with used: CurrentToken) -> Request {
        var request = original
        if let credential = credential(of: used, idleTimeout: request.idleTimeout) {
            request.authorize(with: credential)
        }
        return request
    }

    private func credential(of used: CurrentToken, idleTimeout: Duration) -> Request.Credential? {
        guard let token = used.token, let authorization = used.authorization else { return nil }
        let change = used.lastUserChange
        return Request.Credential(
            authorization: authorization, account: token.account,
            isWithdrawn: { self.current.lastUserChange != change },
            renew: { try await self.renewedCredential(since: change, idleTimeout: idleTimeout) },
            isStale: { self.isStale(token) })
    }

    /// Once a refresh has failed, the token is sent as it is, so that queued requests do not refresh again and again.
    private func isStale(_ token: Token) -> Bool {
        let current = current
        guard current.token == token else { return true }
        return current.failure == nil && current.awaitsRefresh
    }

    /// An up-to-date credential for a request that a later stage has delayed; nil if the user has changed.
    private func renewedCredential(since change: ContinuousClock.Instant?, idleTimeout: Duration) async throws
        -> Request.Credential?
    {
        let stale = current
        if stale.lastUserChange == change, stale.awaitsRefresh {
            try await refresh(stale)?.wait(atMost: idleTimeout)
        }
        let renewed = current
        return renewed.lastUserChange == change ? credential(of: renewed, idleTimeout: idleTimeout) : nil
    }
}
