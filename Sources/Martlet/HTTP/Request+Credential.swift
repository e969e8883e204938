extension Request {
    /// An `Authorization` header, and what the stages beneath a middleware should know of it.
    public struct Credential: Sendable, CustomStringConvertible, CustomReflectable {
        let authorization: String
        let account: String?
        let isWithdrawn: @Sendable () -> Bool
        fileprivate let renew: @Sendable () async throws -> Credential?

        /// A credential for ``Request/authorize(with:)``.
        ///
        /// - Parameters:
        ///   - authorization: The header's value.
        ///   - account: Whose it is. The cache then keeps responses by this, so that they outlast one token.
        ///   - isWithdrawn: Asked before each exchange, retries and redirects included. If it is true, the request
        ///     fails. It must be quick.
        ///   - renew: Gives the credential to use after a long wait, or nil to keep this one.
        public init(
            authorization: String, account: String? = nil, isWithdrawn: @escaping @Sendable () -> Bool = { false },
            renew: @escaping @Sendable () async throws -> Credential? = { nil }
        ) {
            self.authorization = authorization.trimmed
            self.account = account
            self.isWithdrawn = isWithdrawn
            self.renew = renew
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

    func checkCredential() throws {
        if credential?.isWithdrawn() == true { throw ServiceError.signedOut }
    }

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
