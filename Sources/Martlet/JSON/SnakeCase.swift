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

    /// Converts an ASCII key into `output`, and returns the new length, which is never greater than the old.
    @inline(__always)
    static func decode(_ key: JSONText, into output: JSONText) -> Int {
        var (read, written) = (0, 0)
        var isLaterWord = false
        // The fast path handles lower-case words that may end in digits. Any other key goes to `decodeSlowly`.
        while true {
            let start = written
            while key[read].isLowercase { copyByte() }
            if isLaterWord, written > start { output[start] &-= UInt8(ascii: "a") - UInt8(ascii: "A") }
            while key[read].isDigit { copyByte() }
            guard written > start else { break }
            if read == key.count { return written }
            guard key[read] == UInt8(ascii: "_") else { break }
            read &+= 1
            isLaterWord = true
        }
        return decodeSlowly(key, into: output)

        @inline(__always)
        func copyByte() {
            output[written] = key[read]
            read &+= 1
            written &+= 1
        }
    }

    /// `output` starts as a copy of the key, which the fast path has not changed if there is no underscore.
    @inline(never)
    private static func decodeSlowly(_ key: JSONText, into output: JSONText) -> Int {
        guard key.bytes.position(of: "_") != nil else { return key.count }
        let converted = decode(key.string(in: 0..<key.count, isASCII: true)).utf8
        for (index, byte) in converted.enumerated() { output[index] = byte }
        return min(converted.count, key.count)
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

    /// Converts a key that `isPlainCamelCase`, and returns where it ends in `output`; nil for any other key.
    @inline(__always)
    static func encode(plain key: JSONText, into output: JSONText, at start: Int) -> Int? {
        var end = start
        for index in 0..<key.count {
            if !key[index].isLowercase {
                guard key[index].isLetter, key[index &- 1].isLowercase else { return nil }
                output[end] = UInt8(ascii: "_")
                end &+= 1
            }
            output[end] = key[index].lowercased
            end &+= 1
        }
        return end
    }

    /// What a name becomes once it has been written and read: `userId` for `userID`.
    static func roundTrip(_ name: String) -> String { decode(encode(name)) }

    /// Whether a name has only letters, and each capital follows a small one. It then reads back as it is.
    @inline(never)
    static func isPlainCamelCase(_ name: JSONText) -> Bool {
        var lastSmall: UInt64 = 0
        for offset in stride(from: 0, to: name.count, by: JSONText.wordSize) {
            let word: UInt64 = name.word(at: offset)
            let small: UInt64 = word.marking("a", through: "z")
            let fitting = small | word.marking("A", through: "Z") & (small &<< 8 | lastSmall)
            guard (~fitting & .topBits).firstMarkedByte >= min(name.count &- offset, JSONText.wordSize) else {
                return false
            }
            lastSmall = small &>> 56
        }
        return true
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
