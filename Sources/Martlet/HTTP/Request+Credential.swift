extension Request {
    /// An `Authorization` header, and what the stages beneath a middleware should know of it.
    public struct Credential: Sendable, CustomStringConvertible, CustomReflectable {
        let authorization: String
        let account: String?
        let isWithdrawn: @Sendable () -> Bool
        fileprivate let isStale: @Sendable () -> Bool
        fileprivate let renew: @Sendable () async throws -> Credential?

        /// A credential for ``Request/authorize(with:)``.
        ///
        /// - Parameters:
        ///   - authorization: The header's value.
        ///   - account: Whose it is. The cache then keeps responses by this, so that they outlast one token.
        ///   - isWithdrawn: Asked before each exchange, retries and redirects included. If it is true, the request
        ///     fails. It must be quick.
        ///   - renew: Gives the credential to use after a long wait, or nil to keep this one.
        ///   - isStale: Asked when the request leaves a transport's queue. If it is true, `renew` is called first. It must
        ///     be quick.
        public init(
            authorization: String, account: String? = nil, isWithdrawn: @escaping @Sendable () -> Bool = { false },
            renew: @escaping @Sendable () async throws -> Credential? = { nil },
            isStale: @escaping @Sendable () -> Bool = { false }
        ) {
            self.authorization = authorization.trimmed
            self.account = account
            self.isWithdrawn = isWithdrawn
            self.renew = renew
            self.isStale = isStale
        }

        public var description: String { "Credential(\(Redaction.mask))" }
        public var customMirror: Mirror { Mirror(self, children: [:]) }
    }

    /// Sets the `Authorization` header.
    public mutating func authorize(with credential: Credential) {
        headers[Headers.authorization] = credential.authorization
        context[Credential.self] = credential
    }

    /// Brings the request's credential up to date. A middleware that has held a request back calls this.
    ///
    /// - Throws: A ``ServiceError`` of kind `authentication` if the credential has been withdrawn.
    public mutating func renewCredential() async throws {
        if let renewed = try await credential?.renew() { authorize(with: renewed) }
        try checkCredential()
    }

    /// Throws if the request must not be sent with its credential. A transport that queues calls this before it sends.
    ///
    /// After a wait, it also throws for a stale credential. Pass that error on unchanged: the service then renews the
    /// credential, and gives the request back.
    public func checkCredential(afterWaiting: Bool = false) throws {
        guard let credential else { return }
        if credential.isWithdrawn() { throw ServiceError.signedOut }
        if afterWaiting, credential.isStale() { throw StaleCredential() }
    }

    struct StaleCredential: Error {}

    /// The credential that set the `Authorization` header; nil once that header has been changed, or dropped by a
    /// redirect.
    var credential: Credential? {
        context[Credential.self].flatMap { $0.authorization == headers[Headers.authorization] ? $0 : nil }
    }
}

extension ServiceError {
    /// What a request fails with when the user who made it has gone.
    public static let signedOut = ServiceError(
        .authentication, "The user signed out, or another signed in, before the request could be sent")
}
