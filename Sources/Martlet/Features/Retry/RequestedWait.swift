import Foundation

extension Response {
    /// How long the server asks us to wait, by `Retry-After` or by the reset of a spent quota.
    var requestedWait: Duration? {
        let reader = WaitHeaders(headers)
        guard let seconds = reader.retryAfter ?? reader.reset(isRefused: statusCode == 429) else { return nil }
        return .seconds(min(max(seconds, 0), Duration.forever.timeInterval))
    }
}

extension ServiceError {
    /// The error for a server's wait that is longer than a feature will sit out.
    static func waitTooLong(_ wait: Duration, limit: String, response: Response?) -> ServiceError {
        let end = Date(timeIntervalSince1970: (Date().timeIntervalSince1970 + wait.timeInterval).rounded(.up))
        let message = "The server has asked for no requests until \(end.rfc3339 ?? "later"), which is past \(limit)"
        return ServiceError(.status, message, response: response)
    }
}

/// Reads the many ways in which servers say when to come back, as seconds from now.
private struct WaitHeaders {
    private typealias Quota = (remaining: String?, reset: Double?)

    /// A smaller number counts from now. From the first it is in Unix seconds, and from the second in milliseconds.
    private static let earliestUnixSeconds = 1e9
    private static let earliestUnixMilliseconds = 1e12
    private static let secondsPerUnit: [Substring: Double] = ["ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400]

    private let headers: Request.Headers
    /// The first value of each field, by its name in lower case.
    private let values: [String: String]
    /// The server's own clock, since ours may be wrong.
    private let now: Date

    init(_ headers: Request.Headers) {
        self.headers = headers
        values = Dictionary(headers.map { ($0.name.lowercased(), $0.value) }) { first, _ in first }
        now = headers.date(for: "Date") ?? Date()
    }

    var retryAfter: Double? {
        ["retry-after-ms", "x-ms-retry-after-ms", "retry-after"].flatMap(times(inField:)).compactMap { $0 }.first
    }

    /// When the last of the spent quotas is reset. Many servers send a reset with every response, so one that does
    /// not say what remains counts only after a refusal.
    func reset(isRefused: Bool) -> Double? {
        let quotas = quotasInOneField + quotasInSeveralFields
        let spent = quotas.filter { $0.remaining.flatMap(Double.init).map { $0 <= 0 } == true }
        let unknown = isRefused ? quotas.filter { $0.remaining == nil } : []
        return spent.compactMap(\.reset).max() ?? unknown.compactMap(\.reset).min()
    }

    /// The IETF's drafts: `"day";r=0;t=30, "hour";r=5;t=10`, and before that `limit=100, remaining=0, reset=30`.
    private var quotasInOneField: [Quota] {
        guard let field = headers["RateLimit"] else { return [] }
        let policies = field.listItems().map { $0.fieldParameters() }.map { ($0["r"], $0["t"].flatMap(seconds(in:))) }
        let single = field.fieldParameters(separatedBy: ",")
        return policies + [(single["remaining"], single["reset"].flatMap(seconds(in:)))]
    }

    /// Pairs whose names differ in one word, such as `x-ratelimit-remaining-tokens` and `x-ratelimit-reset-tokens`.
    private var quotasInSeveralFields: [Quota] {
        let names = values.keys.filter {
            $0.contains("-reset") && ($0.contains("ratelimit") || $0.contains("rate-limit"))
        }
        // Discord sends both a time and a span, and only the span needs no clock.
        return names.filter { values[$0 + "-after"] == nil }.flatMap { name -> [Quota] in
            let partner = name.replacingOccurrences(
                of: "-reset(-after)?(-ms)?", with: "-remaining", options: .regularExpression)
            let remaining = values[partner]?.listItems().map { $0.cut(at: ";").head } ?? []
            return times(inField: name).enumerated().map { (remaining.dropFirst($0).first, $1) }
        }
    }

    /// A field may list a time for each of several quotas.
    private func times(inField name: String) -> [Double?] {
        guard let text = values[name] else { return [] }
        // Not `headers.date(for:)`, which would search all the fields again for each of them.
        if let date = Request.Headers([name: text]).date(for: name) { return [date.timeIntervalSince(now)] }
        return text.listItems().map { item in
            name.hasSuffix("-ms")
                ? Self.number(item).map { seconds($0 / 1000) } ?? seconds(in: item) : seconds(in: item)
        }
    }

    private func seconds(in text: String) -> Double? {
        if let seconds = Self.number(text).map(seconds) ?? Self.span(text) { return seconds }
        // Jira leaves out the seconds.
        let date = Date(rfc3339: text) ?? (text.hasSuffix("Z") ? Date(rfc3339: text.dropLast() + ":00Z") : nil)
        return date?.timeIntervalSince(now)
    }

    private func seconds(_ number: Double) -> Double {
        guard number >= Self.earliestUnixSeconds else { return number }
        return (number < Self.earliestUnixMilliseconds ? number : number / 1000) - now.timeIntervalSince1970
    }

    /// Digits and a point only, since `Double` also reads `nan`, `-1` and `0x10`.
    private static func number(_ text: some StringProtocol) -> Double? {
        text.allSatisfy { $0.isNumber || $0 == "." } ? Double(text) : nil
    }

    /// A span as Go writes it, such as `6m0s` or `250ms`.
    private static func span(_ text: String) -> Double? {
        var rest = text[...]
        var total: Double?
        while !rest.isEmpty {
            let digits = rest.prefix { !$0.isLetter }
            let unit = rest[digits.endIndex...].prefix(while: \.isLetter)
            guard let count = number(digits), let size = secondsPerUnit[unit] else { return nil }
            total = (total ?? 0) + count * size
            rest = rest[unit.endIndex...]
        }
        return total
    }
}
