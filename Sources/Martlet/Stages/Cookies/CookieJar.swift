import Foundation

/// Cookies by RFC 6265. A service keeps none until you give it a jar; services may share one.
///
/// It holds 180 cookies for a domain and 3,000 in all, and then drops the least recently used. Encode it to keep it.
/// What you encode holds the values, session cookies included, so store it as you would a password.
public final class CookieJar: Sendable {
    private struct Entry {
        let cookie: Cookie
        /// When it was made and when it was last used, as values of the jar's `tick`.
        let created: Int
        var used: Int

        /// Cookies with longer paths are sent first, and then older ones (§5.4).
        func isSent(before other: Entry) -> Bool {
            let length = cookie.path.utf8.count
            let otherLength = other.cookie.path.utf8.count
            return length == otherLength ? created < other.created : length > otherLength
        }
    }

    private struct State {
        static let maxPerDomain = 180
        static let maxCount = 3000
        /// A full jar drops a tenth of its cookies at once, so that it seldom has to sort them.
        static let countAfterTrimming = 2700

        var byDomain: [String: [Entry]] = [:]
        var count = 0
        /// Goes up with each insertion and each use.
        var tick = 0

        /// An expired cookie just removes the one that it replaces.
        mutating func insert(_ cookie: Cookie, now: Date, mayReplaceSecure: Bool = true) {
            var entries = byDomain[cookie.domain] ?? []
            let countBefore = entries.count
            let old: Int? = entries.firstIndex { $0.cookie.name == cookie.name && $0.cookie.path == cookie.path }
            if let old, !mayReplaceSecure {
                let replaced = entries[old].cookie
                if replaced.isSecure, !replaced.isExpired(at: now) { return }
            }
            tick += 1
            var created = tick
            if let old { created = entries.remove(at: old).created }
            entries.append(Entry(cookie: cookie, created: created, used: tick))
            entries.removeAll { $0.cookie.isExpired(at: now) }
            if entries.count > Self.maxPerDomain, let oldest = entries.map(\.used).min() {
                entries.removeAll { $0.used == oldest }
            }
            count += entries.count - countBefore
            byDomain[cookie.domain] = entries.isEmpty ? nil : entries
            if count > Self.maxCount { trim(now: now) }
        }

        /// Returns the entries that a request to this address carries, and marks them as used.
        mutating func use(for address: Address, now: Date) -> [Entry] {
            var matches: [Entry] = []
            for domain in Cookie.domains(of: address.host) {
                // Indices, because holding the array itself would make each change copy it.
                guard let indices = byDomain[domain]?.indices else { continue }
                for index in indices {
                    guard let entry = byDomain[domain]?[index] else { continue }
                    guard entry.cookie.goes(to: address), !entry.cookie.isExpired(at: now) else { continue }
                    tick += 1
                    byDomain[domain]?[index].used = tick
                    matches.append(entry)
                }
            }
            return matches
        }

        /// Drops the expired cookies, and then the least recently used.
        private mutating func trim(now: Date) {
            remove { $0.cookie.isExpired(at: now) }
            let uses = byDomain.values.joined().map(\.used).sorted()
            guard let cutoff = uses.dropLast(Self.countAfterTrimming).last else { return }
            remove { $0.used <= cutoff }
        }

        mutating func remove(where shouldRemove: (Entry) -> Bool) {
            byDomain = byDomain.mapValues { $0.filter { !shouldRemove($0) } }.filter { !$0.value.isEmpty }
            count = byDomain.values.reduce(0) { $0 + $1.count }
        }
    }

    private let state = Locked(State())

    /// An empty jar.
    public init() {}

    /// The cookies that have not expired, oldest first.
    public var all: [Cookie] {
        let entries = state.withLock { Array($0.byDomain.values.joined()) }
        return entries.ordered { $0.created < $1.created }.map(\.cookie).filter { !$0.isExpired(at: Date()) }
    }

    /// The cookies that a request to this URL carries, in the order that they are sent.
    public func cookies(for url: URL) -> [Cookie] {
        guard let address = try? Address(url.absoluteString) else { return [] }
        let now = Date()
        let matches = state.withLock { $0.use(for: address, now: now) }
        return matches.ordered { $0.isSent(before: $1) }.map(\.cookie)
    }

    /// Takes a `Set-Cookie` value as if that URL had sent it. Returns false if it is malformed or not that URL's to
    /// set.
    @discardableResult
    public func store(_ setCookie: String, from url: URL) -> Bool { store(setCookie, isLatin1: false, from: url) }

    @discardableResult
    func store(_ setCookie: String, isLatin1: Bool, from url: URL) -> Bool {
        let now = Date()
        guard let address = try? Address(url.absoluteString),
            let cookie = Cookie(setCookie: setCookie, isLatin1: isLatin1, from: address, now: now)
        else { return false }
        // Plain http may not replace what only https can read.
        state.withLock { $0.insert(cookie, now: now, mayReplaceSecure: address.isTrustworthy) }
        return true
    }

    /// Removes every cookie, or those that you choose.
    public func removeAll(where shouldRemove: (Cookie) -> Bool = { _ in true }) {
        let chosen = Set<Cookie>(all.filter(shouldRemove))
        state.withLock { $0.remove { chosen.contains($0.cookie) || $0.cookie.isExpired(at: Date()) } }
    }
}

extension CookieJar: Codable {
    /// One-word keys and plain numbers, so that no coder's key or date strategy changes the format.
    private struct Stored: Codable {
        struct Record: Codable {
            let name: String
            let value: String
            let domain: String
            let path: String
            let expires: Double?
            let secure: Bool
            let subdomains: Bool
            /// Only in version 2.
            let latin1: Bool?
        }

        static let currentVersion = 2

        let version: Int
        let cookies: [Record]
    }

    public convenience init(from decoder: any Decoder) throws {
        struct Header: Decodable { let version: Int }
        func corrupt(_ cause: String) -> DecodingError {
            .dataCorrupted(.init(codingPath: decoder.codingPath, debugDescription: cause))
        }
        let version = try Header(from: decoder).version
        guard (1...Stored.currentVersion).contains(version) else {
            throw corrupt("The cookie jar has version \(version), and is not in a format that this Martlet reads")
        }
        self.init()
        for record in try Stored(from: decoder).cookies {
            let cookie = Cookie(
                name: record.name, value: record.value, domain: record.domain, path: record.path,
                expires: record.expires.map(Date.init(timeIntervalSince1970:)), isSecure: record.secure,
                isHostOnly: !record.subdomains, isLatin1: record.latin1 == true)
            guard cookie.isWellFormed else { throw corrupt("A cookie for \(record.domain.printable) is malformed") }
            state.withLock { $0.insert(cookie, now: Date()) }
        }
    }

    public func encode(to encoder: any Encoder) throws {
        let records = all.map {
            Stored.Record(
                name: $0.name, value: $0.value, domain: $0.domain, path: $0.path,
                expires: $0.expires?.timeIntervalSince1970,
                secure: $0.isSecure, subdomains: !$0.isHostOnly, latin1: $0.isLatin1 ? true : nil)
        }
        try Stored(version: Stored.currentVersion, cookies: records).encode(to: encoder)
    }
}
