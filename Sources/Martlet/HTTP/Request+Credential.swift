extension Request {
    /// An `Authorization` header, and what the stages beneath a middleware should know of it.
    public struct Credential: Sendable, CustomStringConvertible, CustomReflectable {
        /// Nil until `sign` has made it.
        fileprivate var authorization: String?
        let account: String?
        let isWithdrawn: @Sendable () -> Bool
        fileprivate let isStale: @Sendable () -> Bool
        fileprivate let renew: @Sendable () async throws -> Credential?
        fileprivate var sign: (@Sendable (inout Request) throws -> Void)?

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

        /// A credential whose header differs for each exchange, such as Digest's.
        ///
        /// - Parameters:
        ///   - account: Whose it is. The cache, shared transfers and resumed downloads go by this.
        ///   - sign: Sets `Authorization` just before the transport gets the request. It is called for each retry and
        ///     redirect until one leaves the origin, and not for a hit in the cache.
        public init(account: String, sign: @escaping @Sendable (inout Request) throws -> Void) {
            self.init(authorization: "", account: account)
            authorization = nil
            self.sign = sign
        }

        public var description: String { "Credential(\(Redaction.mask))" }
        public var customMirror: Mirror { Mirror(self, children: [:]) }
    }

    /// Sets the `Authorization` header, or leaves it to be set for each exchange.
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

    /// Lets a credential that signs each exchange sign this one.
    mutating func signExchange() throws {
        guard var credential, let sign = credential.sign else { return }
        try sign(&self)
        self = try validated()
        credential.authorization = headers[Headers.authorization]
        context[Credential.self] = credential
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
