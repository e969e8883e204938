import Foundation

// Protocol text is cut by bytes. `String` cuts by grapheme, which would let a combining mark hide a delimiter.

extension UInt8 {
    // These test a range with one comparison: a byte below the range's start wraps round to a large number.
    package var isDigit: Bool { self &- UInt8(ascii: "0") < 10 }
    var isLetter: Bool { withLowercaseBit &- UInt8(ascii: "a") < 26 }
    var isLowercase: Bool { self &- UInt8(ascii: "a") < 26 }
    private var isUppercase: Bool { self &- UInt8(ascii: "A") < 26 }
    private var isHexLetter: Bool { withLowercaseBit &- UInt8(ascii: "a") < 6 }

    /// The two cases of a letter differ only in this bit.
    private var withLowercaseBit: UInt8 { self | 0x20 }

    var lowercased: UInt8 { isUppercase ? withLowercaseBit : self }
    var isASCII: Bool { self < 0x80 }
    var isControl: Bool { self < UInt8(ascii: " ") || self == UInt8(ascii: "\u{7F}") }

    package var isWhitespace: Bool {
        self == UInt8(ascii: " ") || self == UInt8(ascii: "\t") || self == UInt8(ascii: "\n")
            || self == UInt8(ascii: "\r")
    }

    /// Whether a URL may hold this byte anywhere without an escape (RFC 3986 §2.3).
    var isUnreserved: Bool {
        // A table with one bit for each ASCII byte, because a chain of comparisons mispredicts here.
        let lowerHalf: UInt64 = 0x03FF_6000_0000_0000  // - . 0-9
        let upperHalf: UInt64 = 0x47FF_FFFE_87FF_FFFE  // A-Z _ a-z ~
        guard isASCII else { return false }
        let half = self < 64 ? lowerHalf : upperHalf
        return (half >> (self % 64)) & 1 == 1
    }

    /// Whether a method or a header's name may hold this byte (RFC 9110 §5.6.2).
    var isTokenByte: Bool { isUnreserved || isOne(of: "!#$%&'*+^`|") }

    @inline(__always)
    func isOne(of set: String) -> Bool { set.withBytes { $0.contains(self) } }

    /// The value of a hexadecimal digit in either case.
    var hexValue: UInt8? {
        if isDigit { return self - UInt8(ascii: "0") }
        return isHexLetter ? withLowercaseBit - UInt8(ascii: "a") + 10 : nil
    }

    /// The upper-case hexadecimal digit for the low four bits.
    var hexDigit: UInt8 {
        let value = self & 0x0F
        return value < 10 ? UInt8(ascii: "0") + value : UInt8(ascii: "A") - 10 + value
    }
}

extension UnsafeRawBufferPointer {
    /// `memchr` passes over a long line many times faster than `firstIndex`.
    func position(of byte: Unicode.Scalar) -> Int? {
        guard let baseAddress, let found = memchr(baseAddress, Int32(byte.value), count) else { return nil }
        return UnsafeRawPointer(found) - baseAddress
    }
}

extension Data {
    /// The first byte that is not white space. `Data`'s own iterator takes many times as long to find it.
    @inline(never)
    package var firstVisibleByte: UInt8? { withUnsafeBytes { $0.first { !$0.isWhitespace } } }
}

extension String {
    package init(utf8 bytes: some Collection<UInt8>) { self.init(decoding: bytes, as: UTF8.self) }

    /// In Latin-1, each byte is the scalar of the same number.
    package init(latin1 bytes: some Collection<UInt8>) { self.init(UnicodeScalarView(bytes.map(Unicode.Scalar.init))) }

    /// Undoes `init(latin1:)`. Text that has other characters stays UTF-8.
    package var latin1: [UInt8] {
        let bytes: [UInt8] = unicodeScalars.compactMap { UInt8(exactly: $0.value) }
        return bytes.count == unicodeScalars.count ? bytes : Array(utf8)
    }

    /// Faster than a loop over `utf8`, which checks how the string is stored for each byte.
    @inline(__always)
    func withBytes<Value>(_ read: (UnsafeBufferPointer<UInt8>) -> Value) -> Value {
        var text = self
        return text.withUTF8(read)
    }

    @inline(never)
    package var isToken: Bool { !isEmpty && withBytes { $0.allSatisfy(\.isTokenByte) } }

    /// Without ASCII white space at either end.
    @inline(never)
    package var trimmed: String {
        guard utf8.first?.isWhitespace == true || utf8.last?.isWhitespace == true else { return self }
        let rest: Substring.UTF8View = utf8.drop(while: \.isWhitespace)
        guard let last = rest.lastIndex(where: { !$0.isWhitespace }) else { return "" }
        return String(utf8: rest[...last])
    }

    @inline(__always)
    package func equalsIgnoringCase(_ other: String) -> Bool {
        utf8.count == other.utf8.count && hasSameLetters(as: other)
    }

    @inline(never)
    private func hasSameLetters(as other: String) -> Bool {
        withBytes { own in other.withBytes { own.elementsEqual($0) { $0.lowercased == $1.lowercased } } }
    }

    /// Truncates between words, because a truncated secret could not be recognised and masked.
    @inline(never)
    func wholeWords(within limit: Int) -> String {
        guard count > limit else { return self }
        return self[..<(prefix(limit).lastIndex(of: " ") ?? startIndex)] + "…"
    }

    @inline(never)
    package func begins(with prefix: String) -> Bool { withBytes { own in prefix.withBytes { own.starts(with: $0) } } }

    /// The text before the first `separator`, and the text after it if there is one.
    @inline(never)
    package func cut(at separator: Unicode.Scalar) -> (head: String, tail: String?) {
        withBytes { bytes in
            guard let index = UnsafeRawBufferPointer(bytes).position(of: separator) else { return (self, nil) }
            return (String(utf8: bytes[..<index]), String(utf8: bytes[(index + 1)...]))
        }
    }

    /// The text between separators, empty pieces included.
    @inline(never)
    package func pieces(separatedBy separator: Unicode.Scalar) -> [String] {
        utf8.split(separator: UInt8(ascii: separator), omittingEmptySubsequences: false).map { String(utf8: $0) }
    }

    /// The value of a run of digits, or `Int64.max` if it is larger. Nil for any other text, signs included.
    @inline(never)
    package var wholeNumber: Int64? {
        guard !isEmpty, utf8.allSatisfy(\.isDigit) else { return nil }
        return Int64(self) ?? .max
    }

    /// With control characters replaced, so that untrusted text cannot forge a log line or control a terminal.
    @inline(never)
    package var printable: String {
        String(String.UnicodeScalarView(unicodeScalars.map { $0.properties.generalCategory == .control ? " " : $0 }))
    }
}
