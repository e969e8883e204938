import Foundation

// Protocol text is cut by bytes. `String` cuts by grapheme, which would let a combining mark hide a delimiter.

extension UInt8 {
    package var isDigit: Bool { self &- 0x30 < 10 }
    var isLetter: Bool { (self | 0x20) &- 0x61 < 26 }
    var lowercased: UInt8 { self &- 0x41 < 26 ? self | 0x20 : self }
    var isWhitespace: Bool { self == 0x20 || self == 0x09 || self == 0x0A || self == 0x0D }
    var isControl: Bool { self < 0x20 || self == 0x7F }
    var hexValue: UInt8? { isDigit ? self - 0x30 : (self | 0x20) &- 0x61 < 6 ? (self | 0x20) - 0x57 : nil }

    /// RFC 3986 §2.3.
    var isUnreserved: Bool {
        // A bit for each of "-.0-9" below 64 and "A-Z_a-z~" above, since comparisons here mispredict.
        self < 0x80 && (self < 0x40 ? 0x03FF_6000_0000_0000 : 0x47FF_FFFE_87FF_FFFE as UInt64) >> (self & 0x3F) & 1 == 1
    }

    /// RFC 9110 §5.6.2.
    var isTokenByte: Bool { isUnreserved || isOne(of: "!#$%&'*+^`|") }

    func isOne(of set: String) -> Bool { set.utf8.contains(self) }

    /// The upper-case digit for the low four bits.
    var hexDigit: UInt8 { self & 15 < 10 ? 0x30 + self & 15 : 0x37 + self & 15 }
}

extension String {
    package init(utf8 bytes: some Collection<UInt8>) { self.init(decoding: bytes, as: UTF8.self) }

    var isToken: Bool { !isEmpty && utf8.allSatisfy(\.isTokenByte) }

    /// Without ASCII white space at either end.
    package var trimmed: String {
        guard utf8.first?.isWhitespace == true || utf8.last?.isWhitespace == true else { return self }
        let rest: Substring.UTF8View = utf8.drop(while: \.isWhitespace)
        return rest.lastIndex { !$0.isWhitespace }.map { String(utf8: rest[...$0]) } ?? ""
    }

    package func equalsIgnoringCase(_ other: String) -> Bool {
        utf8.count == other.utf8.count && utf8.elementsEqual(other.utf8) { $0.lowercased == $1.lowercased }
    }

    func begins(with prefix: String) -> Bool { utf8.starts(with: prefix.utf8) }

    /// The text before the first `separator`, and the text after it if there is one.
    package func cut(at separator: Unicode.Scalar) -> (head: String, tail: String?) {
        var text: String = self
        return text.withUTF8 { bytes in
            // `memchr` passes over a long query many times faster than `firstIndex`.
            guard let start = bytes.baseAddress, let found = memchr(start, Int32(separator.value), bytes.count) else {
                return (self, nil)
            }
            let index: Int = UnsafeRawPointer(found) - UnsafeRawPointer(start)
            return (String(utf8: bytes[..<index]), String(utf8: bytes[(index + 1)...]))
        }
    }

    /// The text between separators, empty pieces included.
    package func pieces(separatedBy separator: Unicode.Scalar) -> [String] {
        utf8.split(separator: UInt8(ascii: separator), omittingEmptySubsequences: false).map { String(utf8: $0) }
    }

    /// The value of a run of digits, held at `Int64.max`; nil for anything else, signs included.
    package var wholeNumber: Int64? { !isEmpty && utf8.allSatisfy(\.isDigit) ? Int64(self) ?? .max : nil }

    /// With control characters replaced, so that a stranger's text cannot forge a log line or drive a terminal.
    package var printable: String {
        String(String.UnicodeScalarView(unicodeScalars.map { $0.properties.generalCategory == .control ? " " : $0 }))
    }
}
