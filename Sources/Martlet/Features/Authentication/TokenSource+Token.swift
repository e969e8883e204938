import Foundation

extension TokenSource {
    /// An access token, and what goes with it. Its encoded form holds the secrets, so keep it as you would a password.
    public struct Token: Codable, Hashable, Sendable, CustomStringConvertible, CustomReflectable {
        /// What is sent after `Bearer`.
        public var value: String
        /// What a refresh exchanges for a new token.
        public var refreshToken: String?
        /// Nil if that is not known; the token is then used until a request gets 401.
        public var expires: Date?
        /// A lasting name for the user. With one, cached responses outlast a refresh and a restart.
        public var account: String?

        /// When an `OAuth2Client` got it. It is not stored.
        var issued: Date?

        private enum CodingKeys: CodingKey {
            case value, refreshToken, expires, account
        }

        /// A token from your own sign-in.
        public init(value: String, refreshToken: String? = nil, expires: Date? = nil, account: String? = nil) {
            self.value = value
            self.refreshToken = refreshToken
            self.expires = expires
            self.account = account
        }

        public static func == (left: Token, right: Token) -> Bool {
            (left.value, left.refreshToken, left.expires, left.account) == (
                right.value, right.refreshToken, right.expires, right.account
            )
        }

        public func hash(into hasher: inout Hasher) { hasher.combine(value) }

        /// When it expires, and none of its secrets.
        public var description: String { "Token(expires: \(expires?.rfc3339 ?? "unknown"))" }

        public var customMirror: Mirror { Mirror(self, children: ["expires": expires as Any]) }
    }
}
