import Foundation

/// Finds a request's stored responses: first by URL, and then by the key that they were fetched with.
struct CacheKey: Sendable {
    let owner: RequestKey
    /// Further headers whose values must not reach the disk.
    let credentialHeaders: [String]

    var url: String { owner.url }

    /// A digest of the caller's identity and credentials.
    var credentials: String { owner.digest() }

    func selector(for responseHeaders: Request.Headers) -> String { owner.digest(varying: responseHeaders.varyNames) }

    func selects(_ stored: StoredResponse) -> Bool {
        let varying = stored.headers.varyNames
        if stored.selector == owner.digest(varying: varying) { return true }
        // Files before version 3 spell the same key another way: they list a varying header twice if it looks secret.
        let repeated = varying.filter(isSecret)
        return !repeated.isEmpty && stored.selector == owner.digest(varying: varying, repeating: repeated)
    }

    /// The response as it may go to disk, without its cookies. Nil if it holds any other credential.
    func withoutSecrets(_ stored: StoredResponse) -> StoredResponse? {
        var headers = stored.headers
        headers.removeAll { $0 == "set-cookie" || $0 == "authentication-info" }
        let headerValues = Data(headers.map(\.value).joined(separator: "\n").utf8)
        let secrets = Redaction.secrets(in: owner.request.url, headers: owner.request.headers, isSecret: isSecret)
        let repeatsSecret = secrets.map { Data($0.utf8) }.contains { secret in
            headerValues.range(of: secret) != nil || stored.data.range(of: secret) != nil
        }
        // A response that shared caches may store holds no secret, even if a header's name suggests one.
        let control = CacheControl(headers)
        let isPublic = isPublic(control)
        let hasOwnSecret = headers.contains { isPublic ? isListed($0.name) : isSecret($0.name) }
        guard !repeatsSecret, !hasOwnSecret else { return nil }
        return StoredResponse(
            statusCode: stored.statusCode, headers: headers, data: stored.data, selector: stored.selector,
            requested: stored.requested, received: stored.received)
    }

    private func isPublic(_ control: CacheControl) -> Bool {
        guard !control.has("private") else { return false }
        return control.has("public") || credentials.isEmpty
    }

    private func isListed(_ name: String) -> Bool { credentialHeaders.contains(where: name.equalsIgnoringCase) }

    private func isSecret(_ name: String) -> Bool { Redaction.isSecret(name) || isListed(name) }
}
