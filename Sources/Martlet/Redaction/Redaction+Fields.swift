extension Redaction {
    /// How `fields(in:)` recognises a field.
    package enum Reading {
        /// Names are single words. Version 1 recordings were scrubbed this way.
        case narrow
        /// A name may also be any quoted text, or end in a bracket.
        case wide
        /// Like `wide`, but a sentence after a colon is not a value.
        case prose
        /// For a string inside a document, which is mostly data: after a colon, only quoted text is a value.
        case embedded
    }

    /// Masks `secrets` and the secret fields of JSON, XML or form text, including any such text nested inside it.
    static func text(_ text: String, as reading: Reading = .wide, masking secrets: [String]) -> String {
        // Mask fields first: masking a secret could change a field's name, and the field would then be missed.
        masking(secrets, in: Nested().masked(fields(in: text, as: reading)))
    }

    /// JSON or form text, whole or broken, with the value of each secret field masked.
    package static func fields(in text: String, as reading: Reading = .wide, isSecret: (String) -> Bool = isSecret)
        -> String
    {
        var rest = ArraySlice<UInt8>(text.utf8)
        var output: [UInt8] = []
        /// Moves a run of bytes to the output unchanged, and returns it.
        @discardableResult
        func keep(limit: Int = .max, while test: (UInt8) -> Bool) -> ArraySlice<UInt8> {
            let run: ArraySlice<UInt8> = rest.prefix(limit).prefix(while: test)
            rest.removeFirst(run.count)
            output += run
            return run
        }
        let closers = reading == .narrow ? "\"'" : "\"']"
        let escapedQuote = Array(#"\""#.utf8)
        while !rest.isEmpty {
            let keyLength: Int? = reading == .narrow ? nil : lengthOfKey(atStartOf: rest)
            let name = String(
                utf8: keep(limit: keyLength ?? .max) { keyLength != nil || $0.isUnreserved || $0 == UInt8(ascii: "%") })
            guard !name.isEmpty else {
                output.append(rest.removeFirst())
                continue
            }
            let closer: ArraySlice<UInt8> = keep { $0.isWhitespace || $0.isOne(of: closers) }
            let separator: UInt8? = keep(limit: 1) { $0.isOne(of: ":=") }.first
            guard separator != nil, isSecret(name) else { continue }
            // JSON may put the value on the next line. In a form, a line's end is the value's end.
            let isJSON = separator == UInt8(ascii: ":")
            keep { isJSON ? $0.isWhitespace : $0 == UInt8(ascii: " ") }
            if reading != .narrow, rest.starts(with: escapedQuote) {
                keep(limit: escapedQuote.count) { _ in true }
                rest = rest[(rest.firstRange(of: escapedQuote)?.lowerBound ?? rest.endIndex)...]
                output += mask.utf8
                continue
            }
            let quote: UInt8? = keep(limit: 1) { $0.isOne(of: "\"'") }.first
            let ends = isJSON || reading == .narrow ? "]}&,<\r\n" : "&<\"\r\n"
            let length: Int =
                if let quote { lengthOfString(rest, closedBy: quote) } else { lengthOfBareValue(rest, endedBy: ends) }
            let mayBeSentence = reading == .prose && isJSON && quote == nil && closer.isEmpty && keyLength == nil
            if mayBeSentence, isSentence(rest.prefix(length)) { continue }
            // A second "=" means that the separator was Base64 padding, not the start of a value.
            let isPadding = rest.first == UInt8(ascii: "=")
            let followsUnquotedKey = isJSON && keyLength == nil
            let isBareEmbeddedValue = reading == .embedded && quote == nil
            if isBareEmbeddedValue, followsUnquotedKey || isPadding { continue }
            rest.removeFirst(length)
            if length > 0 { output += mask.utf8 }
        }
        return String(utf8: output)
    }

    /// How many bytes come before the closing quote.
    static func lengthOfString(_ bytes: ArraySlice<UInt8>, closedBy quote: UInt8) -> Int {
        var isEscaped = false
        for (offset, byte) in bytes.enumerated() {
            if byte == quote, !isEscaped { return offset }
            isEscaped = !isEscaped && byte == UInt8(ascii: "\\")
        }
        return bytes.count
    }

    /// The key's length with both its quotes; nil unless the bytes start with a short JSON key and its colon.
    private static func lengthOfKey(atStartOf bytes: ArraySlice<UInt8>) -> Int? {
        let maxKeyLength = 100
        guard bytes.first == UInt8(ascii: "\"") else { return nil }
        let key: ArraySlice<UInt8> = bytes.dropFirst().prefix(maxKeyLength).prefix { !$0.isOne(of: "\"\\:=") }
        let after: ArraySlice<UInt8> = bytes[key.endIndex...]
        guard after.first == UInt8(ascii: "\"") else { return nil }
        return after.dropFirst().first { !$0.isWhitespace } == UInt8(ascii: ":") ? key.count + 2 : nil
    }

    /// How far a value without quotes runs: to the next field, passing over whatever stands in brackets.
    private static func lengthOfBareValue(_ bytes: ArraySlice<UInt8>, endedBy ends: String) -> Int {
        var quotes = QuoteTracker()
        var depth = 0
        for (offset, byte) in bytes.enumerated() {
            if depth > 0, quotes.isInQuotes(after: byte) { continue }
            if depth <= 0, byte.isOne(of: ends) { return offset }
            if byte.isOne(of: "[{") { depth += 1 }
            if byte.isOne(of: "]}") { depth -= 1 }
        }
        return bytes.count
    }

    /// Whether the bytes are several words, none of which looks like a credential.
    private static func isSentence(_ bytes: ArraySlice<UInt8>) -> Bool {
        let maxWordLength = 15
        let words: [ArraySlice<UInt8>] = bytes.split(whereSeparator: \.isWhitespace)
        guard words.count > 1, !["bearer", "basic"].contains(String(utf8: words[0]).lowercased()) else { return false }
        return words.allSatisfy {
            $0.count <= maxWordLength && !($0.contains(where: \.isDigit) && $0.contains(where: \.isLetter))
        }
    }
}
