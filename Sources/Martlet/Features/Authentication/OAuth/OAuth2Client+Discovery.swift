import Foundation

extension OAuth2Client {
    /// A client of the OpenID Connect provider at `issuer`, whose endpoints it looks up.
    ///
    /// - Parameters:
    ///   - issuer: The provider's URL, without `/.well-known/openid-configuration`.
    ///   - clientID: The name that the server knows the client by.
    ///   - clientSecret: Nil for a public client, such as an app.
    ///   - scopes: What the tokens are asked to allow. For an ID token, include `openid`.
    ///   - authentication: How the secret is sent; if nil, in a way that the provider lists.
    ///   - parameters: Further fields for each call to the token endpoint, such as `audience`.
    ///   - transport: What makes the calls; a service's default if nil.
    /// - Throws: A ``ServiceError`` of kind `decoding` if the provider names another issuer, or an endpoint that is
    ///   less secure than `issuer`.
    public init(
        issuer: URL, clientID: String, clientSecret: String? = nil, scopes: [String] = [],
        authentication: Authentication? = nil, parameters: [String: String] = [:], transport: (any Transport)? = nil
    ) async throws {
        let provider = try await OpenIDProvider(discovering: issuer, transport: transport)
        self.init(
            tokenURL: provider.tokenURL, clientID: clientID, clientSecret: clientSecret, scopes: scopes,
            authentication: authentication ?? provider.authentication, parameters: parameters, transport: transport)
        self.provider = provider
    }

    /// One of the provider's endpoints. `method` is what takes its URL from the caller.
    func discovered(_ endpoint: KeyPath<OpenIDProvider, URL?>, orElse method: String) throws -> URL {
        if let url = provider?[keyPath: endpoint] { return url }
        let cause = provider == nil ? "The client was not made from an issuer" : "The provider lists no such endpoint"
        throw ServiceError(.invalidRequest, "\(cause); pass its URL to \(method)")
    }
}

/// A provider's metadata (OpenID Connect Discovery 1.0 §4).
struct OpenIDProvider: Sendable {
    private static let path = "/.well-known/openid-configuration"

    /// As the provider spells it.
    let issuer: String
    let tokenURL: URL
    let authorizationURL: URL?
    let deviceURL: URL?
    let authentication: OAuth2Client.Authentication
    /// Whether each callback names the issuer (RFC 9207).
    let sendsIssuer: Bool

    init(discovering expected: URL, transport: (any Transport)?) async throws {
        let base = Self.withoutSlash(expected.absoluteString)
        guard expected.query == nil, expected.fragment == nil, !base.hasSuffix(Self.path) else {
            throw ServiceError(.invalidRequest, "An issuer's URL has no query or fragment, and no \(Self.path)")
        }
        var service = WebService()
        if let transport { service.transport = transport }
        self = try await service.GET(
            base + Self.path, options: [.Header(Request.Headers.accept, Request.ContentType.json)]
        )
        .decoded { try OpenIDProvider($0.json(), expecting: expected) }
    }

    private init(_ metadata: JSON, expecting expected: URL) throws {
        issuer = metadata["issuer"].string ?? ""
        // With or without a last slash, an issuer has the same metadata, so the two cannot be different providers.
        guard Self.withoutSlash(issuer) == Self.withoutSlash(expected.absoluteString) else {
            let named = issuer.isEmpty ? "no issuer" : "another issuer, \(Redaction.url(issuer).printable.prefix(200))"
            throw ServiceError(.decoding, "The provider's metadata names \(named)")
        }
        func endpoint(_ name: String) throws -> URL? {
            guard let text = metadata[name].nonEmptyString else { return nil }
            guard let url = URL(webAddress: text, asSecureAs: expected) else {
                throw ServiceError(.decoding, "The provider's \(name) is not an https URL")
            }
            return url
        }
        guard let tokenURL = try endpoint("token_endpoint") else {
            throw ServiceError(.decoding, "The provider's metadata has no token_endpoint")
        }
        self.tokenURL = tokenURL
        authorizationURL = try endpoint("authorization_endpoint")
        deviceURL = try endpoint("device_authorization_endpoint")
        let methods = metadata["token_endpoint_auth_methods_supported"]
        authentication =
            methods.contains("client_secret_post") && !methods.contains("client_secret_basic") ? .body : .basic
        sendsIssuer = metadata["authorization_response_iss_parameter_supported"] == true
    }

    private static func withoutSlash(_ url: String) -> String { url.hasSuffix("/") ? String(url.dropLast()) : url }
}

extension URL {
    /// A URL from a server, if it is safe to send secrets or a user there: https, or http if `source` is too.
    init?(webAddress text: String, asSecureAs source: URL) {
        guard let url = URL(string: text), url.host?.isEmpty == false else { return nil }
        let scheme: String? = url.scheme?.lowercased()
        guard scheme == "https" || scheme == source.scheme?.lowercased() else { return nil }
        self = url
    }
}
