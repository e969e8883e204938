import Foundation

/// The directives of `Cache-Control` (RFC 9111 §5.2). Of two with one name, the first counts.
struct CacheControl: Sendable {
    private let directives: [String: String]

    init(_ headers: Request.Headers) {
        directives = headers[Request.Headers.cacheControl]?.fieldParameters(separatedBy: ",") ?? [:]
    }

    func has(_ name: String) -> Bool { directives[name] != nil }

    /// A directive's value in seconds. A value that is not a whole number counts as zero, and a directive with no value
    /// as `bare`.
    func seconds(_ name: String, bare: TimeInterval = 0) -> TimeInterval? {
        guard let value = directives[name] else { return nil }
        if value.isEmpty { return bare }
        return Self.seconds(in: value) ?? 0
    }

    /// Reads a number of seconds, of which anything above 2³¹ counts as 2³¹ (§1.2.2).
    static func seconds(in text: String) -> TimeInterval? { text.wholeNumber.map { TimeInterval(min($0, 1 << 31)) } }
}
