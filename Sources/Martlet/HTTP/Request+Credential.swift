extension Request {
    /// An `Authorization` header, and what the stages beneath a middleware should know of it.
    public struct Credential: Sendable, CustomStringConvertible, CustomReflectable {
        let authorization: String
        let account: String?
        let isWithdrawn: @Sendable () -> Bool

        /// A credential for ``Request/authorize(with:)``.
        ///
        /// - Parameters:
        ///   - authorization: The header's value.
        ///   - account: Whose it is. The cache then keeps responses by this, so that they outlast one token.
        ///   - isWithdrawn: Asked before each exchange, retries and redirects included. If it is true, the request
        ///   fails.
        public init(
            authorization: String, account: String? = nil, isWithdrawn: @escaping @Sendable () -> Bool = { false }
        ) {
            self.authorization = authorization.trimmed
            self.account = account
            self.isWithdrawn = isWithdrawn
        }

        public var description: String { "Credential(\(Redaction.mask))" }
        public var customMirror: Mirror { Mirror(self, children: [:]) }
    }

    /// Sets the `Authorization` header.
    public mutating func authorize(with credential: Credential) {
        headers[Headers.authorization] = credential.authorization
        context[Credential.self] = credential
    }

    /// Nil once the header has been changed, or dropped by a redirect.
    var credential: Credential? {
        context[Credential.self].flatMap { $0.authorization == headers[Headers.authorization] ? $0 : nil }
    }
}

extension ServiceError {
    static let signedOut = ServiceError(.authentication, "The user signed out before the request could be sent")
}
