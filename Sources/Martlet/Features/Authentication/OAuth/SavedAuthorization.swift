import Foundation

extension OAuth2Client {
    /// A sign-in that was begun, in a form that can be stored.
    ///
    /// Its encoded form holds the PKCE verifier, so keep it as you would a password. It has no client secret.
    public struct SavedAuthorization: Hashable, Sendable, CustomStringConvertible, CustomReflectable {
        let url: URL
        let state: String
        /// Nil without PKCE.
        let verifier: String?
        let redirectURI: String
        let clientID: String
        let tokenEndpoint: String

        public var description: String { "SavedAuthorization(\(Redaction.url(url.absoluteString)))" }
        public var customMirror: Mirror { Mirror(self, children: [:]) }
    }
}

extension OAuth2Client.SavedAuthorization: Codable {
    /// Single words, which a coder's rules for keys leave alone.
    private enum CodingKeys: CodingKey {
        case version, url, state, verifier, redirect, client, endpoint
    }

    private static let version = 1

    public init(from decoder: any Decoder) throws {
        let container = try decoder.container(keyedBy: CodingKeys.self)
        try container.checkVersion(forKey: .version, upTo: Self.version)
        url = try container.decode(URL.self, forKey: .url)
        state = try container.decode(String.self, forKey: .state)
        verifier = try container.decodeIfPresent(String.self, forKey: .verifier)
        redirectURI = try container.decode(String.self, forKey: .redirect)
        clientID = try container.decode(String.self, forKey: .client)
        tokenEndpoint = try container.decode(String.self, forKey: .endpoint)
    }

    public func encode(to encoder: any Encoder) throws {
        var container = encoder.container(keyedBy: CodingKeys.self)
        try container.encode(Self.version, forKey: .version)
        try container.encode(url, forKey: .url)
        try container.encode(state, forKey: .state)
        try container.encodeIfPresent(verifier, forKey: .verifier)
        try container.encode(redirectURI, forKey: .redirect)
        try container.encode(clientID, forKey: .client)
        try container.encode(tokenEndpoint, forKey: .endpoint)
    }
}
