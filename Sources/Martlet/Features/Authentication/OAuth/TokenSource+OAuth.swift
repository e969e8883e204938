extension TokenSource {
    /// A source for a machine, by OAuth's client credentials grant.
    public convenience init(
        clientCredentials client: OAuth2Client, onChange: @escaping @Sendable (Token?) -> Void = { _ in }
    ) {
        self.init(token: nil, onChange: onChange) { _ in try await client.clientCredentials() }
    }

    /// A source for a user, whose token `client` refreshes. With no token it starts signed out.
    public convenience init(
        _ client: OAuth2Client, token: Token?, onChange: @escaping @Sendable (Token?) -> Void = { _ in }
    ) {
        self.init(token: token, isSignedOut: token == nil, onChange: onChange) { old in
            guard let old else { throw ServiceError.signedOut }
            return try await client.refresh(old)
        }
    }
}
