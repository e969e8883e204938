/// Is bound to the task while a transport that claims no identity makes an exchange. Ours beneath it write in their
/// own.
///
/// It is not in the request's context, since such a transport may well make a new request.
final class IdentityNote: Sendable {
    @TaskLocal static var current: IdentityNote?

    private let identities = Locked<Set<String>>([])

    var identity: String { identities.current.sorted().joined(separator: "\n") }

    func sign(_ identity: String) {
        if !identity.isEmpty { identities.withLock { _ = $0.insert(identity) } }
    }
}
