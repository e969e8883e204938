import Foundation

/// Converts keys as Foundation's snake-case strategies do. Foundation keeps its own conversions private.
enum SnakeCase {
    /// Each further word doubles the number of a key's spellings.
    private static let maxRespelledWords = 6

    /// `user_id` becomes `userId`. Underscores at either end stay.
    static func decode(_ key: String) -> String {
        let words: [Substring] = key.split(separator: "_")
        guard words.count > 1, let first = words.first, let last = words.last else { return key }
        let middle = first.lowercased() + words.dropFirst().map(\.capitalized).joined()
        return key[..<first.startIndex] + middle + key[last.endIndex...]
    }

    /// Converts an ASCII key, and writes it at the same offset in a copy of the text. Returns the new length, which is
    /// never greater than the old.
    @inline(__always)
    static func decode(_ range: Range<Int>, of text: JSONText, into copy: JSONText) -> Int {
        let underscore = UInt8(ascii: "_")
        guard text.contains(underscore, in: range) else { return range.count }
        var end = range.lowerBound
        var previous = underscore
        // The fast path handles lower-case words that may end in digits. Any other key goes to `decodeSlowly`.
        for index in range {
            let byte: UInt8 = text[index]
            defer { previous = byte }
            if byte.isLowercase, !previous.isDigit {
                let startsLaterWord = previous == underscore && index > range.lowerBound
                copy[end] = startsLaterWord ? byte &- UInt8(ascii: "a") &+ UInt8(ascii: "A") : byte
                end &+= 1
            } else if byte.isDigit {
                copy[end] = byte
                end &+= 1
            } else if byte != underscore || previous == underscore || index == range.upperBound - 1 {
                return decodeSlowly(range, of: text, into: copy)
            }
        }
        return end - range.lowerBound
    }

    private static func decodeSlowly(_ range: Range<Int>, of text: JSONText, into copy: JSONText) -> Int {
        let converted = decode(text.string(in: range)).utf8
        for (index, byte) in zip(range, converted) { copy[index] = byte }
        return min(converted.count, range.count)
    }

    /// `userID` becomes `user_id`, and `myURLProperty` becomes `my_url_property`.
    static func encode(_ key: String) -> String {
        let scalars = Array(key.unicodeScalars)
        var wordStarts: Set<Int> = []
        var index = 1
        while index < scalars.count, let uppercase = scalars[index...].firstIndex(where: isUppercaseLetter) {
            wordStarts.insert(uppercase)
            guard let lowercase = scalars[uppercase...].firstIndex(where: isLowercaseLetter) else { break }
            // The last of a run of capitals belongs to the next word.
            wordStarts.insert(lowercase - 1)
            index = lowercase + 1
        }
        var result = String.UnicodeScalarView()
        for (position, scalar) in scalars.enumerated() {
            if wordStarts.contains(position) { result.append("_") }
            result.append(scalar)
        }
        return String(result).lowercased()
    }

    /// What a name becomes once it has been written and read: `userId` for `userID`.
    static func roundTrip(_ name: String) -> String { decode(encode(name)) }

    /// Whether a name has only letters, and each capital follows a small one. It then reads back as it is.
    static func isPlainCamelCase(_ name: String) -> Bool {
        name.withBytes { bytes in
            var followsLowercase = false
            for byte in bytes {
                guard byte.isLowercase || followsLowercase && byte.isLetter else { return false }
                followsLowercase = byte.isLowercase
            }
            return true
        }
    }

    /// The names that may have been written as this converted key: for `openUrl`, `open_url` and `openURL`.
    static func spellings(of key: String) -> [String] {
        let written = encode(key)
        let words: [Substring] = written.split(separator: "_")
        guard let first = words.first, words.count <= maxRespelledWords else { return [written] }
        return [written]
            + words.dropFirst().reduce([String(first)]) { starts, word in
                starts.flatMap { [$0 + word.capitalized, $0 + word.uppercased()] }
            }
    }

    private static func isUppercaseLetter(_ scalar: Unicode.Scalar) -> Bool {
        if scalar.isASCII { return ("A"..."Z").contains(scalar) }
        return [.uppercaseLetter, .titlecaseLetter].contains(scalar.properties.generalCategory)
    }

    private static func isLowercaseLetter(_ scalar: Unicode.Scalar) -> Bool {
        scalar.isASCII ? ("a"..."z").contains(scalar) : scalar.properties.generalCategory == .lowercaseLetter
    }
}
