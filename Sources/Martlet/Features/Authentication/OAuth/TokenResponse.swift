import Foundation

/// What a token endpoint has answered (RFC 6749 §5).
struct TokenResponse {
    private static let maxRefusalLength = 300
    /// These errors are about the server, and say nothing of the grant.
    private static let transientErrors: Set<String> = ["server_error", "temporarily_unavailable", "slow_down"]

    private let response: Response
    private let fields: JSON
    private let secrets: [String]

    init(_ response: Response, secrets: [String]) {
        self.response = response
        self.secrets = secrets
        fields = (try? response.json()) ?? .null
    }

    /// "invalid_grant: the description", as far as a server has given them.
    static func refusal(error: String?, description: String?, masking secrets: [String] = []) -> String {
        let lines = [error, description].compactMap { $0 }.map { Redaction.line($0, masking: secrets) }
        return Redaction.shortened(lines.joined(separator: ": "), to: maxRefusalLength)
    }

    func token(issued: Date) throws -> TokenSource.Token {
        guard response.isSuccess, let value = fields["access_token"].string, !value.isEmpty else { throw failure }
        if let type = fields["token_type"].string, !type.equalsIgnoringCase("bearer") {
            throw ServiceError(
                .decoding, "The token's type is \(type.printable.prefix(40)), and only Bearer can be used")
        }
        var token = TokenSource.Token(value: value)
        token.refreshToken = fields["refresh_token"].string.flatMap { $0.isEmpty ? nil : $0 }
        token.issued = issued
        let seconds: Double? = fields["expires_in"].double ?? fields["expires_in"].string.flatMap { Double($0.trimmed) }
        if let seconds, seconds > 0 { token.expires = issued + min(seconds, Duration.forever.timeInterval) }
        return token
    }

    private var failure: ServiceError {
        let status = response.statusCode
        let error: String? = fields["error"].string
        // Some servers send their refusals with status 200.
        let isRefusal =
            error.map { !Self.transientErrors.contains($0) && status < 500 && !response.isTransientFailure }
            ?? [400, 401].contains(status)
        if isRefusal {
            let reason = Self.refusal(
                error: error ?? response.reason(masking: secrets) ?? "status \(status)",
                description: fields["error_description"].string,
                masking: secrets)
            return ServiceError(.authentication, "The authorization server refused: \(reason)", response: response)
        }
        // The body is left out, since it may hold a token under a name that we do not know.
        guard !response.isSuccess || error != nil else {
            return ServiceError(.decoding, "The authorization server's response has no access_token in JSON")
        }
        // For a failed status, the error's `description` already adds the server's reason.
        let reason =
            response.isSuccess
            ? ": " + Self.refusal(error: error, description: fields["error_description"].string, masking: secrets) : ""
        return ServiceError(
            .status, "The authorization server answered with status \(status)\(reason)", response: response)
    }
}
