import Foundation

/// A client of an OAuth 2 authorization server (RFC 6749). Give it to a ``TokenSource``.
///
/// If the server refuses a grant or the client, the error's kind is `authentication`. Any other may be transient.
public struct OAuth2Client: Sendable, CustomStringConvertible, CustomReflectable {
    /// How the client's secret is sent (§2.3.1).
    #if hasAttribute(nonexhaustive)
        @nonexhaustive
    #endif
    public enum Authentication: Sendable {
        /// By HTTP Basic authentication, which every server must accept.
        case basic
        /// As `client_secret` in the form.
        case body
    }

    /// The transport for calls to the server. Set it to a service's ``WebService/transport`` to use that service's TLS
    /// settings and proxy.
    public var transport: any Transport {
        get { service.transport }
        set { service.transport = newValue }
    }

    /// Whether a refresh names the client's scopes again, as a few servers require.
    public var sendsScopeOnRefresh = false

    /// Whether a sign-in is protected by PKCE. Turn it off only for a server that refuses it.
    public var usesPKCE = true

    let clientID: String
    let scopes: [String]
    let tokenURL: URL
    /// Nil unless the client was made by discovery.
    var provider: OpenIDProvider?
    private let clientSecret: String?
    private let authentication: Authentication
    private let parameters: [String: String]
    private var service = WebService()

    /// A client that is registered with a server.
    ///
    /// - Parameters:
    ///   - tokenURL: The server's token endpoint.
    ///   - clientID: The name that the server knows the client by.
    ///   - clientSecret: Nil for a public client, such as an app.
    ///   - scopes: What the tokens are asked to allow.
    ///   - authentication: How the secret is sent.
    ///   - parameters: Further fields for each call to the token endpoint, such as `audience`.
    ///   - transport: What makes the calls; a service's default if nil.
    public init(
        tokenURL: URL, clientID: String, clientSecret: String? = nil, scopes: [String] = [],
        authentication: Authentication = .basic, parameters: [String: String] = [:], transport: (any Transport)? = nil
    ) {
        self.tokenURL = tokenURL
        self.clientID = clientID
        self.clientSecret = clientSecret
        self.scopes = scopes
        self.authentication = authentication
        self.parameters = parameters
        if let transport { service.transport = transport }
    }

    /// Gets a token for the client itself (§4.4).
    public func clientCredentials() async throws -> TokenSource.Token {
        try await fetch(["grant_type": "client_credentials", "scope": scope])
    }

    /// Exchanges a token's refresh token for a new token (§6), which keeps whatever the server does not replace.
    public func refresh(_ old: TokenSource.Token) async throws -> TokenSource.Token {
        guard let refreshToken = old.refreshToken else {
            throw ServiceError(.authentication, "The token no longer works, and has no refresh token; sign in again")
        }
        return try await fetch([
            "grant_type": "refresh_token", "refresh_token": refreshToken, "scope": sendsScopeOnRefresh ? scope : nil,
        ]).renewing(old)
    }

    public var description: String { "OAuth2Client(\(Redaction.url(tokenURL.absoluteString)))" }
    public var customMirror: Mirror { Mirror(self, children: ["clientID": clientID, "scopes": scopes]) }

    var scope: String? { scopes.isEmpty ? nil : scopes.joined(separator: " ") }

    func fetch(_ grant: [String: String?]) async throws -> TokenSource.Token {
        try await post(grant, to: tokenURL).token()
    }

    /// Sends a form with the client's credentials, and returns a response of any status.
    func post(_ fields: [String: String?], to endpoint: URL) async throws -> OAuthResponse {
        var form = parameters.merging(fields.compactMapValues { $0 }) { _, own in own }
        // A redirect would carry the form, and its secrets, to wherever it leads.
        var options: [Request.Option] = [
            .Header(Request.Headers.accept, Request.ContentType.json), .FollowRedirects(false), .AcceptStatus(100...),
        ]
        if let clientSecret, authentication == .basic {
            let pair = Data("\(clientID.percentEncoded):\(clientSecret.percentEncoded)".utf8)
            options.append(.Header(Request.Headers.authorization, "Basic " + pair.base64EncodedString()))
        } else {
            form["client_id"] = clientID
            form["client_secret"] = clientSecret
        }
        let requested = Date()
        let response = try await service.POST(endpoint.absoluteString, parameters: form, options: options).value
        let secrets = [clientSecret] + ["refresh_token", "code", "code_verifier", "device_code"].map { form[$0] }
        return OAuthResponse(response, requested: requested, secrets: secrets.compactMap { $0 })
    }
}
