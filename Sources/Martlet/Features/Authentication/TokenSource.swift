import Foundation

/// One user's or machine's credential, which every service that has it in `.bearer` shares.
///
/// It fetches a token when it has none, and refreshes it once for all the requests that need a new one.
public final class TokenSource: Sendable, CustomReflectable {
    typealias Fetch = @Sendable (Token?) async throws -> Token

    /// One token, from when it is stored until it is replaced or its refresh fails.
    final class CurrentToken: Sendable {
        /// Nil before the first fetch, and after a sign-out.
        let token: Token?
        let refreshesAt: Date?
        /// When the user last changed. A request made before then belongs to the previous user, and is never sent with
        /// this token.
        let lastUserChange: ContinuousClock.Instant?
        let isSignedOut: Bool
        /// The error of the last refresh, if it failed and the old token was kept.
        let failure: (any Error)?
        /// The refresh that will replace this token; nil until a refresh starts.
        fileprivate let startedRefresh = Locked<Refresh?>(nil)

        init(
            token: Token? = nil, refreshesAt: Date? = nil, lastUserChange: ContinuousClock.Instant? = nil,
            isSignedOut: Bool = false, failure: (any Error)? = nil
        ) {
            self.token = token
            self.refreshesAt = refreshesAt
            self.lastUserChange = lastUserChange
            self.isSignedOut = isSignedOut
            self.failure = failure
        }

        var authorization: String? { token.flatMap { $0.value.isEmpty ? nil : "Bearer " + $0.value } }
        var refresh: Refresh? { startedRefresh.current }
        var awaitsRefresh: Bool { refresh != nil || isDue }
        var isDue: Bool {
            guard !isSignedOut else { return false }
            return token == nil || refreshesAt.map { $0 <= Date() } == true
        }
    }

    private struct State {
        var current: CurrentToken
        var unreported: [Token?] = []
        var isReporting = false
    }

    /// How long before it expires a token is refreshed. The margin is capped at half of the token's lifetime.
    private static let margin: TimeInterval = 30

    /// Nil for a token that is never refreshed.
    private let fetch: Fetch?
    private let onChange: @Sendable (Token?) -> Void
    private let state: Locked<State>

    /// A source that gets its tokens from a closure of yours.
    ///
    /// - Parameters:
    ///   - token: The one that you have saved, if any.
    ///   - onChange: Gets each new token in order, and nil at a sign-out. It may be called on any thread.
    ///   - refresh: Gets the old token, or nil if there is none yet. What the new token leaves out is kept from the
    ///   old, if both are one user's. Requests that the closure makes through the service carry no token.
    public convenience init(
        token: Token? = nil, onChange: @escaping @Sendable (Token?) -> Void = { _ in },
        refresh: @escaping @Sendable (_ old: Token?) async throws -> Token
    ) {
        self.init(token: token, isSignedOut: false, onChange: onChange, fetch: refresh)
    }

    /// A source whose `refresh` does not await. Without this form, Swift would take such a trailing closure for the
    /// `onChange` of a source that never refreshes.
    public convenience init(token: Token?, refresh: @escaping @Sendable (_ old: Token?) throws -> Token) {
        self.init(token: token, isSignedOut: false, onChange: { _ in }, fetch: refresh)
    }

    /// A source that never refreshes. With no token it starts signed out, and requests go out with no credentials.
    ///
    /// A token is sent even after it has expired, and a 401 is a `status` error.
    @_disfavoredOverload
    public convenience init(token: Token?, onChange: @escaping @Sendable (Token?) -> Void = { _ in }) {
        self.init(token: token, isSignedOut: token == nil, onChange: onChange, fetch: nil)
    }

    init(
        token: Token?, isSignedOut: Bool, onChange: @escaping @Sendable (Token?) -> Void, fetch: Fetch?
    ) {
        self.fetch = fetch
        self.onChange = onChange
        state = Locked(
            State(
                current: CurrentToken(
                    token: token, refreshesAt: fetch == nil ? nil : token.flatMap(Self.refreshTime),
                    isSignedOut: isSignedOut)))
    }

    /// The token as it is now, which may have expired.
    public var token: Token? { current.token }

    /// Replaces the token, as after a sign-in. A refresh that is under way is cancelled, and saves nothing.
    ///
    /// Unless the old token and the new name the same ``Token/account``, requests that were made before are another
    /// user's. They fail as after ``signOut()``.
    public func set(_ token: Token) {
        change { old in
            // A refresh that calls `set` is renewing the same user's token.
            let isKnown = token.account?.isEmpty == false || old.refresh?.isOwnTask == true
            let isSameUser = isKnown && token.account == old.token?.account
            return CurrentToken(
                token: token, refreshesAt: canRefresh ? Self.refreshTime(of: token) : nil,
                lastUserChange: isSameUser ? old.lastUserChange : .now)
        }
    }

    /// Forgets the token, and fetches none until ``set(_:)``. Later requests go out with no credentials.
    ///
    /// Requests that were made before, and have yet to be sent or to be sent again, fail. A refresh that is under way
    /// is cancelled, and saves nothing.
    public func signOut() {
        change { old in old.isSignedOut ? nil : CurrentToken(lastUserChange: .now, isSignedOut: true) }
    }

    public var customMirror: Mirror { Mirror(self, children: ["token": token as Any]) }

    var current: CurrentToken { state.withLock { $0.current } }

    var canRefresh: Bool { fetch != nil }

    /// Returns the refresh of a stale token, and starts it if needed. Nil if the token has already been replaced, or
    /// cannot be refreshed.
    func refresh(_ stale: CurrentToken) -> Refresh? {
        guard let fetch else { return nil }
        let new = Refresh()
        let running: Refresh? = state.withLock { state in
            guard state.current === stale else { return nil }
            stale.startedRefresh.withLock { $0 = $0 ?? new }
            return stale.refresh
        }
        guard running === new else { return running }
        new.start { [self] in
            let began = Date()
            let outcome: Result<Token, any Error> = await .of { try await fetch(stale.token) }
            change(byRefresh: true) {
                $0 === stale ? Self.next(after: $0, outcome, fetchedAt: began) : nil
            }
        }
        return new
    }

    private static func next(after old: CurrentToken, _ outcome: Result<Token, any Error>, fetchedAt: Date)
        -> CurrentToken
    {
        do {
            var token = try outcome.get().renewing(old.token)
            guard !token.value.isEmpty else {
                throw ServiceError(.invalidRequest, "The refresh returned an empty token")
            }
            token.issued = fetchedAt
            // If a new token seems to have expired, the clock is wrong. Trusting it would refresh for every request.
            let hasExpired = token.expires.map { $0 <= fetchedAt } ?? false
            let isAnotherUser = old.token?.account != nil && token.account != old.token?.account
            return CurrentToken(
                token: token, refreshesAt: hasExpired ? nil : refreshTime(of: token),
                lastUserChange: isAnotherUser ? .now : old.lastUserChange)
        } catch {
            // A token that still works is used until it expires, and not refreshed anew for each request.
            let refreshesAt: Date? = old.isDue ? old.token?.expires : old.refreshesAt
            return CurrentToken(
                token: old.token, refreshesAt: refreshesAt, lastUserChange: old.lastUserChange, failure: error)
        }
    }

    private static func refreshTime(of token: Token) -> Date? {
        guard let expires = token.expires else { return nil }
        let life: TimeInterval = token.issued.map(expires.timeIntervalSince) ?? .infinity
        return expires - min(margin, max(life, 0) / 2)
    }

    /// Replaces the current token with what `next` makes of it, unless that is nil.
    private func change(byRefresh: Bool = false, _ next: (CurrentToken) -> CurrentToken?) {
        let superseded: Refresh? = state.withLock { state in
            let old = state.current
            guard let new = next(old) else { return nil }
            state.current = new
            if new.failure == nil { state.unreported.append(new.token) }
            return byRefresh ? nil : old.refresh
        }
        report()
        superseded?.abandon()
    }

    /// Calls `onChange` for each unreported change, from one thread at a time. So `onChange` sees the changes in order,
    /// and may itself change the token.
    private func report() {
        var isReporter = false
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
