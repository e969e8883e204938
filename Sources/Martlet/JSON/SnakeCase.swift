import Foundation

/// Converts keys as Foundation's snake-case strategies do. Their own functions are private.
enum SnakeCase {
    /// `user_id` becomes `userId`. Underscores at either end stay.
    static func decode(_ key: String) -> String {
        let words: [Substring] = key.split(separator: "_")
        guard words.count > 1, let first = words.first, let last = words.last else { return key }
        let middle: String = first.lowercased() + words.dropFirst().map(\.capitalized).joined()
        return key[..<first.startIndex] + middle + key[last.endIndex...]
    }

    /// Appends the converted form of a key in ASCII.
    static func decode(_ range: Range<Int>, of text: JSONText, to output: inout [UInt8]) {
        let start: Int = output.count
        var previous = UInt8(ascii: "_")
        for index in range {
            let byte: UInt8 = text[index]
            let isLowercase: Bool = byte.isLetter && byte == byte.lowercased
            if byte == UInt8(ascii: "_"), previous != byte, index + 1 < range.upperBound {
                previous = byte
                continue
            }
            // Small words that may end in digits are the common case, and any other takes the long way.
            guard isLowercase ? !previous.isDigit : byte.isDigit else {
                output.removeLast(output.count - start)
                return output.appendPlain(decode(text.string(in: range)))
            }
            let startsLaterWord: Bool = previous == UInt8(ascii: "_") && index > range.lowerBound
            output.append(startsLaterWord && isLowercase ? byte - UInt8(ascii: "a") + UInt8(ascii: "A") : byte)
            previous = byte
        }
    }

    /// `userID` becomes `user_id`, and `myURLProperty` becomes `my_url_property`.
    static func encode(_ key: String) -> String {
        let scalars = Array(key.unicodeScalars)
        var wordStarts: Set<Int> = []
        var index: Int = 1
        while index < scalars.count, let capital = scalars[index...].firstIndex(where: isCapital) {
            wordStarts.insert(capital)
            guard let small = scalars[capital...].firstIndex(where: isSmall) else { break }
            // The last of a run of capitals belongs to the next word.
            wordStarts.insert(small - 1)
            index = small + 1
        }
        var result = String.UnicodeScalarView()
        for (position, scalar) in scalars.enumerated() {
            if wordStarts.contains(position) { result.append("_") }
            result.append(scalar)
        }
        return String(result).lowercased()
    }

    private static func isCapital(_ scalar: Unicode.Scalar) -> Bool {
        if scalar.isASCII { return ("A"..."Z").contains(scalar) }
        return [.uppercaseLetter, .titlecaseLetter].contains(scalar.properties.generalCategory)
    }

    private static func isSmall(_ scalar: Unicode.Scalar) -> Bool {
        scalar.isASCII ? ("a"..."z").contains(scalar) : scalar.properties.generalCategory == .lowercaseLetter
    }
}
