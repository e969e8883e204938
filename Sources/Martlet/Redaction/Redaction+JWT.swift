import Foundation

extension Redaction {
    /// How `{"` begins in Base64.
    private static let objectStart = Array("eyJ".utf8)
    /// Limits the work on one word: each candidate start decodes the rest of the word, which may be megabytes long.
    private static let maxStartsTried = 4
    /// The length of `{"alg":"x"}` in Base64.
    private static let minHeaderLength = 15

    /// The text with every JWT masked (RFC 7519), but for the value of a field with one of these names.
    package static func maskingJWTs(in text: String, keeping names: [String] = []) -> String {
        let dot = UInt8(ascii: ".")
        var rest = ArraySlice<UInt8>(text.utf8)
        var output: [UInt8] = []
        while let start = rest.firstIndex(where: isBase64URL) {
            output += rest[..<start]
            let run: ArraySlice<UInt8> = rest[start...].prefix { isBase64URL($0) || $0 == dot }
            rest = rest[run.endIndex...]
            let parts: [ArraySlice<UInt8>] =
                run.count < minHeaderLength ? [] : run.split(separator: dot, omittingEmptySubsequences: false)
            let token: Int? = zip(parts.dropLast(2), parts.dropFirst()).lazy.compactMap(startOfJWT).first
            guard let token, !endsInName(output, among: names) else {
                output += run
                continue
            }
            // Keep any trailing dots, which may end a sentence.
            output += run[..<token] + mask.utf8 + run.reversed().prefix { $0 == dot }
        }
        return String(utf8: output + rest)
    }

    private static func isBase64URL(_ byte: UInt8) -> Bool { byte.isLetter || byte.isDigit || byte.isOne(of: "-_") }

    /// Finds where the JWT starts within `header`, which may begin with a prefix or an escape such as `%20`.
    private static func startOfJWT(header: ArraySlice<UInt8>, payload: ArraySlice<UInt8>) -> Int? {
        guard header.count + payload.count >= minHeaderLength else { return nil }
        if payload.starts(with: objectStart), let start = header.firstRange(of: objectStart) { return start.lowerBound }
        let starts = header.indices.lazy.filter {
            header[$0...].starts(with: "ey".utf8) || header[$0...].starts(with: "ew".utf8)
        }
        return starts.prefix(maxStartsTried).first { isObject(header[$0...]) }
    }

    private static func isObject(_ base64URL: ArraySlice<UInt8>) -> Bool {
        let text = String(utf8: base64URL).replacingOccurrences(of: "-", with: "+")
            .replacingOccurrences(of: "_", with: "/")
        let padding = String(repeating: "=", count: -base64URL.count & 3)
        return Data(base64Encoded: text + padding).flatMap { try? JSON.parse($0) }?.objectMembers?.isEmpty == false
    }

    private static func endsInName(_ text: [UInt8], among names: [String]) -> Bool {
        let before = text.reversed().drop { $0.isWhitespace || $0.isOne(of: "\"\\:=>") }
        return names.contains { $0.equalsIgnoringCase(String(utf8: before.prefix(while: isBase64URL).reversed())) }
    }
}
