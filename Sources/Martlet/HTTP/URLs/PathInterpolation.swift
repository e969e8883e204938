import Foundation

extension DefaultStringInterpolation {
    /// Escapes a value so that it stays one segment of a path: `"/brewers/\(segment: name)"`.
    ///
    /// A request is refused if the value is empty, `.` or `..`, since it would then go to another resource.
    public mutating func appendInterpolation(segment value: some CustomStringConvertible) {
        let text = value.description
        appendLiteral(text.isEmpty ? Address.emptyValue : Self.escaped(segment: text))
    }

    /// Escapes each segment of a value, and keeps its slashes: `"/files/\(path: name)"`.
    ///
    /// A request is refused if the value names nothing, or has a `.` or `..` segment.
    public mutating func appendInterpolation(path value: some CustomStringConvertible) {
        let segments = value.description.pieces(separatedBy: "/")
        guard !segments.allSatisfy(\.isEmpty) else { return appendLiteral(Address.emptyValue) }
        appendLiteral(segments.map(Self.escaped).joined(separator: "/"))
    }

    /// Escapes `.` and `..` too. An escaped dot segment is refused in any URL, while a plain one could be resolved as a
    /// step up the path.
    private static func escaped(segment text: String) -> String {
        text == "." || text == ".." ? String(repeating: "%2E", count: text.count) : text.percentEncoded
    }
}

extension Address {
    /// Marks where a value was empty, since an interpolation cannot throw. It is U+FFFF, a noncharacter that real text
    /// does not contain.
    static let emptyValue = "%EF%BF%BF"

    /// Cuts what follows the host into its path and query, with illegal bytes escaped and valid escapes left alone.
    static func split(_ text: String) throws -> (path: String, query: String?) {
        let (path, query) = text.cut(at: "?")
        let hasEscapes = text.utf8.contains(UInt8(ascii: "%"))
        guard hasEscapes, text.contains(emptyValue) else {
            return (path.escapingIllegalBytes, query?.escapingIllegalBytes)
        }
        guard !path.contains(emptyValue) else {
            throw ServiceError.invalid(
                "A \\(segment:) or \\(path:) is empty, so the request would go to another resource")
        }
        return (path.escapingIllegalBytes, query?.replacingOccurrences(of: emptyValue, with: "").escapingIllegalBytes)
    }
}
