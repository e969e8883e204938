extension Request {
    /// The redirects that a request has followed, so that a middleware can resend only the hop that failed.
    ///
    /// The hops are taken again beneath all middleware, so no credential that a redirect has dropped comes back.
    public final class RedirectTrail: Sendable {
        private struct Chain {
            var hops: [Redirects.Hop]
            var isResumed = false
        }

        /// The chains of hops, keyed by their first request's method and URL, since a middleware's copies of the
        /// request share this trail.
        private let chains = Locked<[String: Chain]>([:])

        /// Whether a server has acted on the request, and then sent it on to fetch the result.
        public var hasBecomeGet: Bool {
            chains.withLock { $0.values.contains { $0.hops.contains(where: \.becomesGet) } }
        }

        /// Lets the next sending skip the exchanges that have been answered with a redirect.
        public func resumeAtLastHop() { chains.withLock { for start in $0.keys { $0[start]?.isResumed = true } } }

        /// Returns the hops that this attempt skips; empty unless `resumeAtLastHop` was called.
        func begin(_ request: Request) -> [Redirects.Hop] {
            let chain = chains.withLock { $0.isEmpty ? nil : $0.removeValue(forKey: Self.start(of: request)) }
            guard let chain, chain.isResumed else { return [] }
            note(chain.hops, of: request)
            return chain.hops
        }

        func note(_ hops: [Redirects.Hop], of request: Request) {
            chains.withLock { $0[Self.start(of: request)] = Chain(hops: hops) }
        }

        /// The key of a request's chain. It omits the query, since a signed query differs each time.
        private static func start(of request: Request) -> String {
            request.method.rawValue + " " + request.url.absoluteString.cut(at: "?").head
        }
    }

    /// The trail of this request's redirects, which all the middleware that may resend it has in common.
    public mutating func keepRedirectTrail() -> RedirectTrail {
        let trail = context[RedirectTrail.self] ?? RedirectTrail()
        context[RedirectTrail.self] = trail
        return trail
    }
}
