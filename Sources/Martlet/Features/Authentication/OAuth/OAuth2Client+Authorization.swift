import Foundation

extension OAuth2Client {
    /// One sign-in by the authorization code grant (RFC 6749 §4.1), with PKCE (RFC 7636).
    public struct Authorization: Sendable, CustomStringConvertible, CustomReflectable {
        /// All that is needed to finish it, for ``OAuth2Client/authorization(resuming:)`` in another process.
        public let saved: SavedAuthorization
        fileprivate let client: OAuth2Client

        /// The page to open in the user's browser.
        public var url: URL { saved.url }
        /// The random value that the callback must bring back.
        public var state: String { saved.state }

        /// Checks the URL that the browser was sent back to, and exchanges its code for a token.
        ///
        /// - Parameters:
        ///   - callback: The redirect URL, with the query that the server has added.
        ///   - account: A lasting name for the user, if you know one already.
        /// - Throws: A ``ServiceError`` of kind `authentication` if the user or the server refused, or if the callback
        ///   belongs to another sign-in.
        public func finish(with callback: URL, account: String? = nil) async throws -> TokenSource.Token {
            let fields: [(name: String, value: String)] = callback.rawQuery.formFields
            func values(_ name: String) -> [String] { fields.filter { $0.name == name }.map(\.value) }
            guard values("state") == [state] else {
                throw ServiceError(.authentication, "The callback's state is missing, or belongs to another sign-in")
            }
            if let provider = client.provider, provider.sendsIssuer || !values("iss").isEmpty {
                guard values("iss") == [provider.issuer] else {
                    throw ServiceError(.authentication, "The callback's iss is missing, or names another provider")
                }
            }
            if let error = values("error").first {
                let reason = OAuthResponse.refusal(error: error, description: values("error_description").first)
                // A redirect cannot have status 500 or 503, and these stand for them (§4.1.2.1).
                guard error != "server_error", error != "temporarily_unavailable" else {
                    throw ServiceError(.connection, "The authorization server has failed: \(reason)")
                }
                throw ServiceError(.authentication, "The sign-in was refused: \(reason)")
            }
            guard let code = values("code").first, !code.isEmpty else {
                throw ServiceError(.authentication, "The callback has no code")
            }
            var token = try await client.fetch([
                "grant_type": "authorization_code", "code": code, "redirect_uri": saved.redirectURI,
                "code_verifier": saved.verifier,
            ])
            token.account = account
            return token
        }

        public var description: String { "Authorization(\(Redaction.url(url.absoluteString)))" }
        public var customMirror: Mirror { Mirror(self, children: [:]) }
    }

    private static let randomSize = 32

    /// Begins a sign-in at the endpoint that discovery has found.
    ///
    /// - Parameters:
    ///   - redirectURL: Where the server sends the browser back to.
    ///   - parameters: Further query parameters, such as `prompt`.
    public func authorization(redirectURL: URL, parameters: [String: String] = [:]) throws -> Authorization {
        let endpoint = try discovered(\.authorizationURL, orElse: "authorization(at:redirectURL:)")
        return authorization(at: endpoint, redirectURL: redirectURL, parameters: parameters)
    }

    /// Goes on with a sign-in that was saved, so that you can finish it.
    ///
    /// - Throws: A ``ServiceError`` of kind `invalidRequest` if another client began it, since its code must go to no
    ///   other server.
    public func authorization(resuming saved: SavedAuthorization) throws -> Authorization {
        guard saved.clientID == clientID, saved.tokenEndpoint == tokenURL.absoluteString else {
            throw ServiceError(.invalidRequest, "The sign-in was begun with another client ID or token endpoint")
        }
        return Authorization(saved: saved, client: self)
    }

    /// Begins a sign-in. Keep the result until the browser comes back, and use it once.
    ///
    /// - Parameters:
    ///   - endpoint: The server's authorization endpoint. A query that it has is kept.
    ///   - redirectURL: Where the server sends the browser back to.
    ///   - parameters: Further query parameters, such as `prompt`.
    public func authorization(at endpoint: URL, redirectURL: URL, parameters: [String: String] = [:]) -> Authorization {
        let state = Self.randomText()
        let verifier: String? = usesPKCE ? Self.randomText() : nil
        var fields = parameters
        fields["response_type"] = "code"
        fields["client_id"] = clientID
        fields["redirect_uri"] = redirectURL.absoluteString
        fields["scope"] = scope ?? fields["scope"]
        fields["state"] = state
        if let verifier {
            fields["code_challenge"] = Self.base64URL(SHA256.digest(of: verifier.utf8))
            fields["code_challenge_method"] = "S256"
        }

        let (page, given) = endpoint.absoluteString.cut(at: "#").head.cut(at: "?")
        let kept = (given ?? "").pieces(separatedBy: "&").filter { field in
            field.formFields.contains { fields[$0.name] == nil }
        }
        let added = fields.map { "\($0.key.percentEncoded)=\($0.value.percentEncoded)" }.sorted()
        let url = URL(string: page + "?" + (kept + added).joined(separator: "&")) ?? endpoint
        let saved = SavedAuthorization(
            url: url, state: state, verifier: verifier, redirectURI: redirectURL.absoluteString, clientID: clientID,
            tokenEndpoint: tokenURL.absoluteString)
        return Authorization(saved: saved, client: self)
    }

    /// From the system's secure generator.
    private static func randomText() -> String { base64URL((0..<randomSize).map { _ in .random(in: .min ... .max) }) }

    private static func base64URL(_ bytes: [UInt8]) -> String {
        let text = Data(bytes).base64EncodedString().cut(at: "=").head
        return text.replacingOccurrences(of: "+", with: "-").replacingOccurrences(of: "/", with: "_")
    }
}
