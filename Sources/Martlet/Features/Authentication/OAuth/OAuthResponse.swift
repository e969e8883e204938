import Foundation

/// What a token endpoint (RFC 6749 §5) or a device authorization endpoint (RFC 8628 §3.2) has answered.
struct OAuthResponse {
    private static let maxRefusalLength = 300
    /// With those that start with `invalid_`, these codes are known to refuse the grant or the client. Any other may
    /// be about the server, and must not make an app sign its user out.
    private static let refusals: Set<String> = [
        // OAuth and OpenID Connect.
        "unauthorized_client", "unsupported_grant_type", "access_denied", "expired_token", "interaction_required",
        "login_required", "consent_required",
        // GitHub, Microsoft, Google and Slack.
        "bad_refresh_token", "bad_verification_code", "incorrect_client_credentials", "incorrect_device_code",
        "redirect_uri_mismatch", "authorization_declined", "admin_policy_enforced", "deleted_client",
        "bad_client_secret", "token_expired", "token_revoked",
    ]
    /// These need a proof with each request, or are no access token. Any other name is a provider's word for Bearer.
    private static let otherTokenTypes: Set<String> = ["dpop", "mac", "pop", "n_a"]
    private static let tokenFields: Set<String> = ["access_token", "token_type", "refresh_token", "expires_in"]

    let response: Response
    let fields: JSON
    /// When the request was sent, from which lifetimes count.
    let requested: Date
    private let secrets: [String]

    init(_ response: Response, requested: Date, secrets: [String]) {
        self.response = response
        self.requested = requested
        self.secrets = secrets
        fields = (try? response.json()) ?? Self.form(in: response)
    }

    /// "invalid_grant: the description", as far as a server has given them.
    static func refusal(error: String?, description: String?, masking secrets: [String] = []) -> String {
        let lines = [error, description].compactMap { $0 }.map { Redaction.line($0, masking: secrets) }
        return Redaction.shortened(lines.joined(separator: ": "), to: maxRefusalLength)
    }

    /// Some servers send their errors with status 200.
    var errorCode: String? { fields["error"].nonEmptyString }

    /// A number of seconds, which some servers send as text.
    func duration(_ name: String) -> Duration? {
        let seconds: Double? = fields[name].double ?? fields[name].string.flatMap { Double($0.trimmed) }
        guard let seconds, seconds >= 0 else { return nil }
        return .seconds(min(seconds, Duration.forever.timeInterval))
    }

    func token() throws -> TokenSource.Token {
        var token = TokenSource.Token(value: try required("access_token"))
        if let type = fields["token_type"].string, Self.otherTokenTypes.contains(type.lowercased()) {
            throw unusable("The token's type is \(type), and only Bearer can be used")
        }
        token.refreshToken = fields["refresh_token"].nonEmptyString
        token.fields = JSON(members: fields.members.filter { !Self.tokenFields.contains($0.key) })
        token.issued = requested
        if let life = duration("expires_in"), life > .zero { token.expires = requested + life.timeInterval }
        return token
    }

    /// The text of a field that every success has. Without it, this throws the server's failure.
    func required(_ name: String) throws -> String {
        if response.isSuccess, let value = fields[name].nonEmptyString { return value }
        guard response.isSuccess, errorCode == nil else { throw failure.about(response.request) }
        let cause = fields.isNull ? ": it is neither valid JSON nor a form" : ""
        throw unusable("The authorization server's response has no \(name)\(cause)")
    }

    /// The body is left out, since it may hold a token under a name that we do not know.
    func unusable(_ message: String) -> ServiceError { ServiceError(.decoding, message).about(response.request) }

    private var failure: ServiceError {
        let status = response.statusCode
        let reason = Self.refusal(error: errorCode, description: fields["error_description"].string, masking: secrets)
        let code = errorCode?.lowercased() ?? ""
        let isKnownRefusal = code.begins(with: "invalid_") || Self.refusals.contains(code)
        if isKnownRefusal, status < 500, !response.isTransientFailure {
            return ServiceError(.authentication, "The authorization server refused: \(reason)", response: response)
        }
        // For a failed status, the error's `description` already adds the server's reason.
        let detail = response.isSuccess ? ": " + reason : ""
        return ServiceError(
            .status, "The authorization server answered with status \(status)\(detail)", response: response)
    }

    /// The fields of a form under any content type; `null` for other text, such as HTML with a query in it.
    private static func form(in response: Response) -> JSON {
        let pairs = (try? response.text())?.trimmed.formFields ?? []
        guard pairs.first?.name.isToken == true else { return .null }
        return JSON(members: pairs.map { ($0.name, JSON($0.value)) })
    }
}
