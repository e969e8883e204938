import Foundation

/// Keeps one transport's responses apart from those of other identities in a shared cache.
///
/// A transport that claims no identity may wrap one of ours that has one. That shows only in an exchange.
struct CachePartition: Sendable {
    /// What exchanges have shown of one transport. Copies of a service share it.
    final class Findings: Sendable {
        fileprivate let identity = Locked<String?>(nil)
    }

    let transport: any Transport
    /// Nil for a transport of ours, whose word is good.
    let findings: Findings?

    /// The partition to look in.
    var expected: String {
        let claimed: String = transport.cacheIdentity
        return claimed.isEmpty ? findings?.identity.current ?? "" : claimed
    }

    /// Runs an exchange. Returns its outcome, and the partition to store that in if it was in doubt.
    func observe(_ exchange: () async throws -> Response) async -> (Result<Response, any Error>, partition: String?) {
        guard let findings, transport.cacheIdentity.isEmpty else { return (await .of(exchange), nil) }
        let note = IdentityNote()
        let outcome: Result<Response, any Error> = await IdentityNote.$current.withValue(note) { await .of(exchange) }
        guard case .success = outcome else { return (outcome, nil) }
        let signed: String = note.identity
        findings.identity.withLock { known in
            // A transport that changes identities can be served nothing, so it looks where nothing is stored.
            known = known == nil || known == signed ? signed : UUID().uuidString
        }
        return (outcome, signed)
    }
}
