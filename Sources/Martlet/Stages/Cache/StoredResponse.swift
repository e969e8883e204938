import Foundation

/// One stored response, with RFC 9111's rules for its age and its use.
struct StoredResponse: Sendable {
    let statusCode: Int
    let headers: Request.Headers
    let data: Data
    /// The digest of the key of the request that fetched it.
    let selector: String
    let requested: Date
    let received: Date

    private let control: CacheControl
    /// §4.2.1; nil when the server gave none. No heuristic is used.
    private let lifetime: TimeInterval?
    private let initialAge: TimeInterval

    /// RFC 9110 §15.1, less 206: only whole bodies are stored.
    private static let storableByDefault: Set<Int> = [200, 203, 204, 300, 301, 308, 404, 405, 410, 414, 501]
    /// Answers to one request's conditions or credentials, and those that RFC 6585 forbids storing.
    private static let neverStored: Set<Int> = [206, 304, 401, 407, 412, 416, 428, 429, 431, 511]
    private static let hopByHop: Set<String> = [
        "connection", "keep-alive", "proxy-authenticate", "proxy-authentication-info", "proxy-authorization",
        "proxy-connection", "te", "transfer-encoding", "upgrade",
    ]

    /// The `Age` that stands for any greater one (§1.2.2).
    private static let greatestAge: TimeInterval = 0x1p31
    /// How far the clock may step back before ages count as unknown.
    private static let clockTolerance: TimeInterval = 5
    /// What a response, and each of its fields, takes in memory beside its text.
    private static let overhead = 256
    private static let fieldOverhead = 32

    init(statusCode: Int, headers: Request.Headers, data: Data, selector: String, requested: Date, received: Date) {
        let named = Set<String>(headers["Connection"]?.lowercased().listItems() ?? [])
        var kept = headers
        kept.removeAll { Self.hopByHop.contains($0) || named.contains($0) }
        self.statusCode = statusCode
        self.headers = kept
        self.data = data
        self.selector = selector
        self.requested = requested
        self.received = received
        control = CacheControl(kept)

        // An Expires that is no date is in the past (§5.3).
        let date = kept.date(for: "Date") ?? received
        let untilExpiry: TimeInterval? = kept["Expires"].map { _ in
            kept.date(for: "Expires")?.timeIntervalSince(date) ?? 0
        }
        lifetime = control.seconds("max-age") ?? untilExpiry
        let age: TimeInterval = kept["Age"]?.listItems().first.flatMap(CacheControl.seconds(in:)) ?? 0
        initialAge = max(received.timeIntervalSince(date), age + max(received.timeIntervalSince(requested), 0))
    }

    /// Whether a response may be stored (§3).
    static func canStore(_ response: Response) -> Bool {
        let status = response.statusCode
        let headers = response.headers
        guard headers[Request.Headers.cacheControl] != "no-store" else { return false }
        let control = CacheControl(headers)
        let isUnderstood = storableByDefault.contains(status) || status == 302 || status == 307
        let isAllowed = control.has("must-understand") ? isUnderstood : !control.has("no-store")
        guard (200..<600).contains(status), !neverStored.contains(status) else { return false }
        guard isAllowed, !headers.varyNames.contains("*") else { return false }
        // An entry has no room for trailers, and they may say that the response is a failure.
        guard response.trailers.isEmpty else { return false }
        if storableByDefault.contains(status) { return true }
        if status < 400 {
            return headers["Expires"] != nil || ["max-age", "public", "private"].contains(where: control.has)
        }
        // A failure with no lifetime could never be used, and would only displace a good response.
        let lifetime: TimeInterval? = control.seconds("max-age") ?? headers.date(for: "Expires")?.timeIntervalSinceNow
        return (lifetime ?? 0) > 0
    }

    /// About how many bytes it holds in memory.
    var cost: Int {
        headers.reduce(data.count + Self.overhead) {
            $0 + $1.name.utf8.count + $1.value.utf8.count + Self.fieldOverhead
        }
    }

    /// The headers that ask the server whether this is still right (§4.3.1).
    var conditions: Request.Headers {
        var conditions = Request.Headers()
        for (condition, validator) in [("If-None-Match", "ETag"), ("If-Modified-Since", "Last-Modified")] {
            guard let value = headers.values(for: validator).first, !value.utf8.contains(where: \.isControl) else {
                continue
            }
            conditions.add(condition, bytes: headers.bytes(of: value))
        }
        return conditions
    }

    /// §4.2 and §5.2.1. `assumed` is the caller's lifetime for a response that has none.
    func isUsable(at now: Date, requestControl: CacheControl, assumed: Duration?) -> Bool {
        let age = age(at: now)
        guard !control.has("no-cache"), !requestControl.has("no-cache"),
            age < requestControl.seconds("max-age") ?? .infinity
        else {
            return false
        }
        let own: TimeInterval? = statusCode < 400 ? assumed.map { $0.clamped.timeInterval + initialAge } : nil
        let left = (lifetime ?? own ?? 0) - age
        if let wanted = requestControl.seconds("min-fresh") { return left > 0 && left >= wanted }
        if left > 0 { return true }
        guard mayBeStale, let tolerated = requestControl.seconds("max-stale", bare: .infinity) else { return false }
        return -left <= tolerated
    }

    /// Whether `stale-if-error` allows this response in place of a server's failure (RFC 5861 §4).
    func mayStandInForError(at now: Date, requestControl: CacheControl) -> Bool {
        guard mayBeStale, let limit = requestControl.seconds("stale-if-error") ?? control.seconds("stale-if-error")
        else {
            return false
        }
        return age(at: now) - (lifetime ?? 0) <= limit
    }

    /// Whether the response to our own conditions is about this version (§4.3.4).
    func isConfirmed(by other: Request.Headers) -> Bool {
        func opaque(_ tag: String) -> Substring { tag.dropFirst(tag.begins(with: "W/") ? 2 : 0) }
        if let tag = other["ETag"], let own = headers["ETag"] { return opaque(tag) == opaque(own) }
        guard let modified = other["Last-Modified"], let own = headers["Last-Modified"] else { return true }
        return modified == own
            || other.date(for: "Last-Modified").map { $0 == headers.date(for: "Last-Modified") } == true
    }

    /// Whether a HEAD's response, or a 304 to the caller's own condition, shows the very body that is stored (§4.3.5).
    func isDescribed(by other: Response) -> Bool {
        let named = ["ETag", "Last-Modified"].filter { other.headers[$0] != nil }
        let length: Int64? =
            other.headers.contentCodings.isEmpty && other.statusCode == 200
            ? other.headers[Request.Headers.contentLength]?.wholeNumber : nil
        guard statusCode == 200, isConfirmed(by: other.headers) else { return false }
        guard named.allSatisfy({ headers[$0] != nil }) else { return false }
        if let length, length != Int64(data.count) { return false }
        return other.statusCode == 200 || !named.isEmpty
    }

    /// The stored response under newer headers (§3.2). Those that describe the stored bytes stay.
    func updated(by newer: Response) -> Response {
        var fresh = newer.headers
        fresh.removeAll { ["content-length", "content-encoding", "content-range", "transfer-encoding"].contains($0) }
        // The stored `Age`, `Date` and `Set-Cookie` belonged to the earlier response, so they are not repeated.
        let replaced = ["age", "date", "set-cookie"]
        var merged = headers
        merged.removeAll(where: replaced.contains)
        merged.replace(with: fresh)
        var response = newer
        response.statusCode = statusCode
        response.headers = merged
        response.data = data
        response.source = .revalidated
        return response
    }

    func response(to request: Request, at now: Date) -> Response {
        let body = request.method == .HEAD ? Data() : data
        var response = Response(statusCode: statusCode, headers: headers, url: request.url, data: body)
        response.headers["Age"] = String(Int64(min(age(at: now), Self.greatestAge)))
        response.source = .cache
        response.request = request
        return response
    }

    private var mayBeStale: Bool { !control.has("must-revalidate") && !control.has("no-cache") }

    /// The current age (§4.2.3). If the clock has been set back, the age is unknown, and counts as very old.
    private func age(at now: Date) -> TimeInterval {
        let resident = now.timeIntervalSince(received)
        return resident < -Self.clockTolerance ? 2 * Self.greatestAge : initialAge + max(resident, 0)
    }
}
