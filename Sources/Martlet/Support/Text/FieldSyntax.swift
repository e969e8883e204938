import Foundation

// The grammar that header values share (RFC 9110 §5.6).

/// Tracks whether a position in a run of bytes is inside a quoted string.
struct QuoteTracker {
    private var isQuoted = false
    private var isEscaped = false

    /// Takes the next byte, and says whether it leaves a quoted string open.
    mutating func isInQuotes(after byte: UInt8) -> Bool {
        if byte == UInt8(ascii: "\""), !isEscaped { isQuoted.toggle() }
        isEscaped = isQuoted && !isEscaped && byte == UInt8(ascii: "\\")
        return isQuoted
    }
}

extension String {
    /// The trimmed, non-empty pieces between separators that stand outside quoted strings.
    package func listItems(separatedBy separator: Unicode.Scalar = ",") -> [String] {
        var quotes = QuoteTracker()
        let items: [Substring.UTF8View] = utf8.split { !quotes.isInQuotes(after: $0) && $0 == UInt8(ascii: separator) }
        return items.map { String(utf8: $0).trimmed }.filter { !$0.isEmpty }
    }

    /// `name=value` items by lower-cased name, unquoted. The first of a name counts, and a bare name has the value "".
    package func fieldParameters(separatedBy separator: Unicode.Scalar = ";") -> [String: String] {
        let pairs: [(String, String)] = listItems(separatedBy: separator).map { item in
            let (name, value) = item.cut(at: "=")
            return (name.trimmed.lowercased(), value?.trimmed.unquoted ?? "")
        }
        return Dictionary(pairs) { first, _ in first }
    }

    var unquoted: String {
        guard utf8.count >= 2, utf8.first == UInt8(ascii: "\""), utf8.last == UInt8(ascii: "\"") else { return self }
        var isEscaped = false
        let bytes: [UInt8] = utf8.dropFirst().dropLast().filter { byte in
            isEscaped = !isEscaped && byte == UInt8(ascii: "\\")
            return !isEscaped
        }
        return String(utf8: bytes)
    }
}
