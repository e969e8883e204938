import Foundation

/// Cookies by RFC 6265. A service keeps none until you give it a jar; services may share one.
///
/// It holds 180 cookies for a domain and 3,000 in all, and then drops the least recently used. Encode it to keep it.
/// What you encode holds the values, session cookies included, so store it as you would a password.
public final class CookieJar: Sendable {
    private struct Entry {
        let cookie: Cookie
        /// Ticks of the jar's own counter.
        let created: Int
        var used: Int
    }

    private struct State {
        var byDomain: [String: [Entry]] = [:]
        var count: Int = 0
        var tick: Int = 0

        /// An expired cookie just removes the one that it replaces.
        mutating func insert(_ cookie: Cookie, now: Date, overSecure: Bool = true) {
            var entries: [Entry] = byDomain[cookie.domain] ?? []
            let old: Int? = entries.firstIndex { $0.cookie.name == cookie.name && $0.cookie.path == cookie.path }
            // Plain http may not replace what only https can read.
            if let old, entries[old].cookie.isSecure, !overSecure, !entries[old].cookie.isExpired(at: now) { return }
            tick += 1
            let created: Int = old.map { entries.remove(at: $0).created } ?? tick
            entries.append(Entry(cookie: cookie, created: created, used: tick))
            entries.removeAll { $0.cookie.isExpired(at: now) }
            if entries.count > 180, let oldest = entries.map(\.used).min() { entries.removeAll { $0.used == oldest } }
            count += entries.count - (byDomain[cookie.domain]?.count ?? 0)
            byDomain[cookie.domain] = entries.isEmpty ? nil : entries
            guard count > 3000 else { return }
            // A tenth go at once, so that the search is rare.
            remove { $0.cookie.isExpired(at: now) }
            let cutoff: Int = byDomain.values.joined().map(\.used).sorted().dropLast(2700).last ?? 0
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
        let entries: [Entry] = state.withLock { Array($0.byDomain.values.joined()) }
        return entries.sorted { $0.created < $1.created }.map(\.cookie).filter { !$0.isExpired(at: Date()) }
    }

    /// The cookies that a request to this URL carries, in the order that they are sent.
    public func cookies(for url: URL) -> [Cookie] {
        guard let address = try? Address(url.absoluteString) else { return [] }
        let now = Date()
        let matches: [Entry] = state.withLock { state in
            var matches: [Entry] = []
            for domain in Cookie.domains(of: address.host) {
                for index in state.byDomain[domain]?.indices ?? 0..<0 {
                    guard let entry = state.byDomain[domain]?[index], entry.cookie.goes(to: address),
                        !entry.cookie.isExpired(at: now)
                    else { continue }
                    state.tick += 1
                    state.byDomain[domain]?[index].used = state.tick
                    matches.append(entry)
                }
            }
            return matches
        }
        return matches.sorted { ($1.cookie.path.utf8.count, $0.created) < ($0.cookie.path.utf8.count, $1.created) }.map(
            \.cookie)
    }

    /// Takes a `Set-Cookie` value as if that URL had sent it. Returns false if it is malformed or not that URL's to
    /// set.
    @discardableResult
    public func store(_ setCookie: String, from url: URL) -> Bool {
        let now = Date()
        guard let address = try? Address(url.absoluteString),
            let cookie = Cookie(setCookie: setCookie, from: address, now: now)
        else { return false }
        state.withLock { $0.insert(cookie, now: now, overSecure: address.scheme == "https") }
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
        }

        let version: Int
        let cookies: [Record]
    }

    public convenience init(from decoder: any Decoder) throws {
        struct Header: Decodable { let version: Int }
        func corrupt(_ cause: String) -> DecodingError {
            .dataCorrupted(.init(codingPath: decoder.codingPath, debugDescription: cause))
        }
        let version: Int = try Header(from: decoder).version
        guard version == 1 else { throw corrupt("The cookie jar has version \(version); this Martlet reads 1") }
        self.init()
        for record in try Stored(from: decoder).cookies {
            let cookie = Cookie(
                name: record.name, value: record.value, domain: record.domain, path: record.path,
                expires: record.expires.map(Date.init(timeIntervalSince1970:)), isSecure: record.secure,
                isHostOnly: !record.subdomains)
            guard cookie.isWellFormed else { throw corrupt("A cookie for \(record.domain.printable) is malformed") }
            state.withLock { $0.insert(cookie, now: Date()) }
        }
    }

    public func encode(to encoder: any Encoder) throws {
        let records: [Stored.Record] = all.map {
            Stored.Record(
                name: $0.name, value: $0.value, domain: $0.domain, path: $0.path,
                expires: $0.expires?.timeIntervalSince1970,
                secure: $0.isSecure, subdomains: !$0.isHostOnly)
        }
        try Stored(version: 1, cookies: records).encode(to: encoder)
    }
}
