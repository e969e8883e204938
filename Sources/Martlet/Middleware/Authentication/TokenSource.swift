import Foundation

/// One user's or machine's credential, which every service that has it in `.bearer` shares.
///
/// It fetches a token when it has none, and refreshes it once for all the requests that need a new one.
public final class TokenSource: Sendable, CustomReflectable {
    /// One token, from when it is stored until it is replaced or its refresh fails.
    struct Lease: Sendable {
        /// Nil before the first fetch, and after a sign-out.
        var token: Token?
        var refreshesAt: Date?
        /// It differs for each lease.
        var number: Int = 0
        /// When the user before this one left. A request from before then was theirs, and is never sent for the next.
        var session: ContinuousClock.Instant?
        var isSignedOut: Bool = false
        /// The refresh that is under way.
        var refresh: Refresh?
        /// Why the refresh of the lease before this one failed, if this is the same token again.
        var failure: (any Error)?

        var isDue: Bool { !isSignedOut && (token == nil || refreshesAt.map { $0 <= Date() } == true) }
    }

    private struct State {
        var lease: Lease
        var unreported: [Token?] = []
        var isReporting: Bool = false
    }

    /// How long before its end a token is refreshed, unless that is over half of its life.
    private static let margin: TimeInterval = 30

    /// Whether the fetch is ours, and so cannot be waiting for one of the requests that wait for it.
    let isFetchBuiltIn: Bool
    private let fetch: @Sendable (Token?) async throws -> Token
    private let onChange: @Sendable (Token?) -> Void
    private let state: Locked<State>

    /// A source that gets its tokens from a closure of yours.
    ///
    /// - Parameters:
    ///   - token: The one that you have saved, if any.
    ///   - onChange: Gets each new token in order, and nil at a sign-out. It may be called on any thread.
    ///   - refresh: Gets the old token, or nil if there is none yet. If the token that it returns has no refresh token
    ///   or no account, it keeps the old one's. Requests that the closure makes through the service carry no token.
    public convenience init(
        token: Token? = nil, onChange: @escaping @Sendable (Token?) -> Void = { _ in },
        refresh: @escaping @Sendable (_ old: Token?) async throws -> Token
    ) {
        self.init(token: token, isFetchBuiltIn: false, onChange: onChange, fetch: refresh)
    }

    init(
        token: Token?, isSignedOut: Bool = false, isFetchBuiltIn: Bool, onChange: @escaping @Sendable (Token?) -> Void,
        fetch: @escaping @Sendable (Token?) async throws -> Token
    ) {
        self.isFetchBuiltIn = isFetchBuiltIn
        self.fetch = fetch
        self.onChange = onChange
        state = Locked(
            State(lease: Lease(token: token, refreshesAt: token.flatMap(Self.refreshTime), isSignedOut: isSignedOut)))
    }

    /// The token as it is now, which may have expired.
    public var token: Token? { lease.token }

    /// Replaces the token, as after a sign-in. A refresh that is under way is cancelled, and saves nothing.
    public func set(_ token: Token) {
        change { old in
            let isSameUser: Bool = old.token == nil || old.token?.account == token.account
            return Lease(
                token: token, refreshesAt: Self.refreshTime(of: token), session: isSameUser ? old.session : .now)
        }
    }

    /// Forgets the token, and fetches none until ``set(_:)``. Later requests go out with no credentials.
    ///
    /// Requests that were made before, and have yet to be sent or to be sent again, fail. A refresh that is under way
    /// is cancelled, and saves nothing.
    public func signOut() {
        change { old in old.isSignedOut ? nil : Lease(session: .now, isSignedOut: true) }
    }

    public var customMirror: Mirror { Mirror(self, children: ["token": token as Any]) }

    var lease: Lease { state.withLock { $0.lease } }

    /// The refresh that replaces a lease, which is started unless it has been. Nil if the lease has been replaced.
    func refresh(_ stale: Lease) -> Refresh? {
        let new = Refresh()
        let running: Refresh? = state.withLock { state in
            guard state.lease.number == stale.number else { return nil }
            state.lease.refresh = state.lease.refresh ?? new
            return state.lease.refresh
        }
        guard running === new else { return running }
        new.start { [self] in
            let began = Date()
            let outcome: Result<Token, any Error> = await .of { try await fetch(stale.token) }
            change(byRefresh: true) {
                $0.number == stale.number ? Self.lease(after: $0, outcome, fetchedAt: began) : nil
            }
        }
        return new
    }

    private static func lease(after old: Lease, _ outcome: Result<Token, any Error>, fetchedAt: Date) -> Lease {
        do {
            var token: Token = try outcome.get()
            guard !token.value.isEmpty else { throw ServiceError.invalid("The refresh returned an empty token") }
            token.refreshToken = token.refreshToken ?? old.token?.refreshToken
            token.account = token.account ?? old.token?.account
            token.issued = fetchedAt
            // A new token that has expired shows a wrong clock, by which every request would refresh.
            let hasExpired: Bool = token.expires.map { $0 <= fetchedAt } ?? false
            return Lease(token: token, refreshesAt: hasExpired ? nil : refreshTime(of: token), session: old.session)
        } catch {
            // A token that still works is used until it expires, and not refreshed anew for each request.
            let refreshesAt: Date? = old.isDue ? old.token?.expires : old.refreshesAt
            return Lease(token: old.token, refreshesAt: refreshesAt, session: old.session, failure: error)
        }
    }

    private static func refreshTime(of token: Token) -> Date? {
        guard let expires = token.expires else { return nil }
        let life: TimeInterval = token.issued.map(expires.timeIntervalSince) ?? .infinity
        return expires - min(margin, max(life, 0) / 2)
    }

    /// Replaces the lease with what `next` makes of it, unless that is nil.
    private func change(byRefresh: Bool = false, _ next: (Lease) -> Lease?) {
        let overtaken: Refresh? = state.withLock { state in
            let old: Lease = state.lease
            guard var new = next(old) else { return nil }
            new.number = old.number + 1
            state.lease = new
            if new.failure == nil { state.unreported.append(new.token) }
            return byRefresh ? nil : old.refresh
        }
        report()
        overtaken?.abandon()
    }

    /// One thread at a time calls `onChange`, which so sees the changes in order and may itself make one.
    private func report() {
        var isReporter: Bool = false
        while true {
            let change: [Token?] = state.withLock { state in
                guard isReporter || !state.isReporting else { return [] }
                state.isReporting = !state.unreported.isEmpty
                return state.isReporting ? [state.unreported.removeFirst()] : []
            }
            guard let token = change.first else { return }
            isReporter = true
            onChange(token)
        }
    }
}
