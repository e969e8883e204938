import Foundation

extension TokenSource {
    /// An access token, and what goes with it. Its encoded form holds the secrets, so keep it as you would a password.
    public struct Token: Hashable, Sendable, CustomStringConvertible, CustomReflectable {
        /// What is sent after `Bearer`.
        public var value: String
        /// What a refresh exchanges for a new token.
        public var refreshToken: String?
        /// Nil if that is not known; the token is then used until a request gets 401.
        public var expires: Date?
        /// A lasting name for the user. With one, cached responses outlast a refresh and a restart.
        public var account: String?
        /// What else the server sent with it, such as `scope` or `instance_url`. A refresh keeps those that it omits.
        public var fields: JSON = [:]

        /// When an `OAuth2Client` got it. It is not stored.
        var issued: Date?

        /// A token from your own sign-in.
        public init(value: String, refreshToken: String? = nil, expires: Date? = nil, account: String? = nil) {
            self.value = value
            self.refreshToken = refreshToken
            self.expires = expires
            self.account = account
        }

        /// OpenID Connect's `id_token`. Martlet does not verify it.
        public var idToken: String? { fields["id_token"].nonEmptyString }

        /// The result of a refresh, with whatever it omits taken from the old token, unless that is another user's.
        func renewing(_ old: Token?) -> Token {
            guard let old, account == nil || old.account == nil || account == old.account else { return self }
            var token = self
            token.refreshToken = refreshToken ?? old.refreshToken
            token.account = account ?? old.account
            for (name, value) in old.fields.members where fields[name].isNull { token.fields[name] = value }
            return token
        }

        public static func == (left: Token, right: Token) -> Bool {
            (left.value, left.refreshToken, left.expires, left.account, left.fields) == (
                right.value, right.refreshToken, right.expires, right.account, right.fields
            )
        }

        public func hash(into hasher: inout Hasher) { hasher.combine(value) }

        /// When it expires, and none of its secrets.
        public var description: String { "Token(expires: \(expires?.rfc3339 ?? "unknown"))" }

        public var customMirror: Mirror { Mirror(self, children: ["expires": expires as Any]) }
    }
}

extension TokenSource.Token: Codable {
    private enum CodingKeys: CodingKey {
        case version, value, refreshToken, expires, account, fields
    }

    private static let version = 2

    public init(from decoder: any Decoder) throws {
        let container = try decoder.container(keyedBy: CodingKeys.self)
        try container.checkVersion(forKey: .version, upTo: Self.version)
        self.init(
            value: try container.decode(String.self, forKey: .value),
            refreshToken: try container.decodeIfPresent(String.self, forKey: .refreshToken),
            expires: try container.decodeIfPresent(Date.self, forKey: .expires),
            account: try container.decodeIfPresent(String.self, forKey: .account))
        guard let text = try container.decodeIfPresent(String.self, forKey: .fields) else { return }
        guard let fields = try? JSON(data: Data(text.utf8)) else {
            throw DecodingError.dataCorruptedError(forKey: .fields, in: container, debugDescription: "Not JSON")
        }
        self.fields = fields
    }

    public func encode(to encoder: any Encoder) throws {
        var container = encoder.container(keyedBy: CodingKeys.self)
        try container.encode(Self.version, forKey: .version)
        try container.encode(value, forKey: .value)
        try container.encodeIfPresent(refreshToken, forKey: .refreshToken)
        try container.encodeIfPresent(expires, forKey: .expires)
        try container.encodeIfPresent(account, forKey: .account)
        // As text, which no coder's rules for keys, numbers or nulls can change.
        if fields != [:] { try container.encode(String(utf8: fields.data()), forKey: .fields) }
    }
}

extension KeyedDecodingContainer {
    /// Throws for what a later release has stored. Without the key, the version is 1.
    func checkVersion(forKey key: Key, upTo latest: Int) throws {
        let version = try decodeIfPresent(Int.self, forKey: key) ?? 1
        guard !(1...latest).contains(version) else { return }
        throw DecodingError.dataCorruptedError(
            forKey: key, in: self, debugDescription: "Version \(version) is not one that this Martlet can read")
    }
}

extension JSON {
    var nonEmptyString: String? { string.flatMap { $0.isEmpty ? nil : $0 } }
}
