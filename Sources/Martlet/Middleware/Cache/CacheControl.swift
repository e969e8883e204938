import Foundation

/// The directives of `Cache-Control` (RFC 9111 §5.2). Of two with one name, the first counts.
struct CacheControl: Sendable {
    private let directives: [String: String]

    init(_ headers: Request.Headers) {
        directives = headers[Request.Headers.cacheControl]?.fieldParameters(separatedBy: ",") ?? [:]
    }

    func has(_ name: String) -> Bool { directives[name] != nil }

    /// A directive's seconds. One that is not a whole number counts as zero, and one with no value as `bare`.
    func seconds(_ name: String, bare: TimeInterval = 0) -> TimeInterval? {
        directives[name].map { $0.isEmpty ? bare : Self.seconds(in: $0) ?? 0 }
    }

    /// §1.2.2.
    static func seconds(in text: String) -> TimeInterval? { text.wholeNumber.map { TimeInterval(min($0, 1 << 31)) } }
}
