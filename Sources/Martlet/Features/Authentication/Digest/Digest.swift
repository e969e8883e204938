import Foundation

extension Middleware where Self == ClosureMiddleware {
    /// Answers Digest challenges (RFC 7616) from the service's own origin, for requests that have no `Authorization`.
    ///
    /// It knows MD5 and SHA-256, and reuses a nonce until the server calls it stale. It never sends the password, even
    /// to a server that asks for Basic.
    public static func digest(user: String, password: String) -> Self {
        ClosureMiddleware(canStartInline: true, Digest(user: user, password: password).send)
    }
}

private final class Digest: Sendable {
    private struct State {
        /// The challenge that each origin last accepted an answer to.
        var accepted: [String: DigestChallenge] = [:]
        /// By the nonce's hash. A server may give one nonce to many requests, which must then count together.
        var uses: [Int: DigestChallenge.Use] = [:]
    }

    /// How many challenges one request answers, for stale nonces and for the hops of its redirects.
    private static let maxAnswers = 5
    private static let maxUnusedNonces = 1024

    private let user: String
    private let password: String
    private let state = Locked(State())

    init(user: String, password: String) {
        self.user = user
        self.password = password
    }

    @Sendable
    func send(_ original: Request, next: any Transport) async throws -> Response {
        guard original.needsCredentials else { return try await next.send(original) }
        guard user.printable == user else {
            throw ServiceError(.invalidRequest, "A user name for Digest authentication cannot hold a control character")
        }
        var request = original
        let trail = request.keepRedirectTrail()
        var challenge: DigestChallenge? = try await challengeInAdvance(for: request, next: next)
        var answers = 0
        while true {
            let lastCount = Locked<UInt32?>(nil)
            request.authorize(with: credential(answering: challenge, noting: lastCount))
            let response = try await next.send(request)
            guard request.isChallenged(by: response) else {
                remember(challenge, acceptedBy: response)
                return response
            }
            guard let new = DigestChallenge(response) else {
                return try Self.failure(response, to: request, ", and offers no Digest challenge with MD5 or SHA-256")
            }
            if let challenge, new.refuses(answerTo: challenge, count: lastCount.current) || answers == Self.maxAnswers {
                // With no nonce, the next call tries a wrong password only once.
                state.withLock { $0.accepted[new.origin] = nil }
                return response
            }
            guard request.body?.isSpent != true else {
                state.withLock { $0.accepted[new.origin] = new }
                let cause = ", and a body stream cannot be sent again. Your next try will answer its Digest challenge"
                return try Self.failure(response, to: request, cause)
            }
            challenge = new
            answers += 1
            // It must not join a transfer that went out with no answer.
            request.sharesTransfer = false
            trail.resumeAtLastHop()
        }
    }

    /// Asks with a HEAD if there is no nonce yet, and the request could not be sent again after a 401.
    private func challengeInAdvance(for request: Request, next: any Transport) async throws -> DigestChallenge? {
        guard request.isDryRun || request.body?.isRepeatable == false else { return nil }
        guard state.withLock({ $0.accepted[request.origin] }) == nil else { return nil }
        var probe = request.related(.HEAD, url: request.url)
        probe.cachePolicy = .reloadIgnoringLocalCacheData
        let response = try await next.send(probe)
        return request.isChallenged(by: response) ? DigestChallenge(response) : nil
    }

    /// Returns a 401 that the caller accepts. Otherwise it would be an error anyway, so this throws one that says why.
    private static func failure(_ response: Response, to request: Request, _ cause: String) throws -> Response {
        guard request.acceptsStatus?(response.statusCode) != true else { return response }
        throw ServiceError(.status, "The server answered with status 401\(cause)", response: response)
    }

    /// The account includes the password, so that a wrong one finds nothing in the cache. It is stored only hashed.
    private func credential(answering fresh: DigestChallenge?, noting lastCount: Locked<UInt32?>) -> Request.Credential
    {
        Request.Credential(account: "digest:\(user.percentEncoded):\(password)") { [self] request in
            let origin = request.origin
            guard let challenge = fresh?.origin == origin ? fresh : state.withLock({ $0.accepted[origin] }) else {
                return
            }
            let use = countUse(of: challenge.nonce)
            lastCount.withLock { $0 = use.count }
            try challenge.sign(&request, user: user, password: password, use: use)
        }
    }

    private func countUse(of nonce: String) -> DigestChallenge.Use {
        state.withLock { state in
            if state.uses.count > state.accepted.count + Self.maxUnusedNonces {
                let current = Set(state.accepted.values.map(\.nonce.hashValue))
                state.uses = state.uses.filter { current.contains($0.key) }
            }
            var use = state.uses[nonce.hashValue] ?? DigestChallenge.Use()
            use.count &+= 1
            state.uses[nonce.hashValue] = use
            return use
        }
    }

    /// Other requests get a nonce only now, so that they cannot use it up before its own request has arrived.
    private func remember(_ answered: DigestChallenge?, acceptedBy response: Response) {
        let info: String? = response.source == .network ? response.headers["Authentication-Info"] : nil
        state.withLock { state in
            if let answered { state.accepted[answered.origin] = answered }
            if let next = info?.fieldParameters(separatedBy: ",")["nextnonce"] {
                state.accepted[Request(url: response.url).origin]?.nonce = next
            }
        }
    }
}
