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

    /// The partition to look in. If that is in doubt, the request is given a note for the real transport to sign.
    func beginExchange(_ request: inout Request) -> String {
        let claimed: String = transport.cacheIdentity
        guard claimed.isEmpty, let findings else { return claimed }
        request.context[IdentityNote.self] = IdentityNote()
        return findings.identity.current ?? ""
    }

    /// The partition to store in; nil if it was never in doubt.
    func endExchange(_ request: Request) -> String? {
        guard let signed = request.context[IdentityNote.self]?.identity.current else { return nil }
        findings?.identity.withLock { known in
            // A transport that changes identities can be served nothing, so it looks where nothing is stored.
            known = known == nil || known == signed ? signed : UUID().uuidString
        }
        return signed
    }
}
