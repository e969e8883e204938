import Foundation

/// Turns bytes into text. Bytes that do not fit are an error, never a replacement character.
enum Charset {
    private static let marks: [(bytes: [UInt8], name: String)] = [
        ([0xEF, 0xBB, 0xBF], "utf8"), ([0xFF, 0xFE, 0, 0], "utf32le"), ([0, 0, 0xFE, 0xFF], "utf32be"),
        ([0xFF, 0xFE], "utf16le"), ([0xFE, 0xFF], "utf16be"),
    ]

    private static let legacy: [String: String.Encoding] = [
        "iso88592": .isoLatin2, "latin2": .isoLatin2, "windows1250": .windowsCP1250, "windows1251": .windowsCP1251,
        "windows1253": .windowsCP1253, "windows1254": .windowsCP1254, "shiftjis": .shiftJIS, "sjis": .shiftJIS,
        "windows31j": .shiftJIS, "eucjp": .japaneseEUC, "iso2022jp": .iso2022JP, "macintosh": .macOSRoman,
    ]

    /// Windows-1252's 0x80 to 0x9F. Servers that say Latin-1 mean these, and browsers read them so.
    private static let windowsRow: [Unicode.Scalar] = Array(
        "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8D}Ž\u{8F}\u{90}‘’“”•–—˜™š›œ\u{9D}žŸ".unicodeScalars)

    /// A byte-order mark wins over `label`; with neither, the text is UTF-8.
    static func decode(_ data: Data, label: String?) throws -> String {
        let mark: (bytes: [UInt8], name: String)? = marks.first { data.starts(with: $0.bytes) }
        let name: String = mark?.name ?? key(label)
        let bytes: Data = data.dropFirst(mark?.bytes.count ?? 0)
        if let text = decode(bytes, as: name) { return text }
        throw Problem(
            .undecodable,
            label == nil && mark == nil
                ? "The text is not valid UTF-8, and no other charset is declared"
                : "The text cannot be read in the charset \(mark?.name ?? String((label ?? "").printable.prefix(40)))")
    }

    /// JSON text as UTF-8 with no mark. The usual body, which is that already, is not copied.
    static func utf8JSON(_ data: Data, label: String?) throws -> Data {
        // No mark starts with a byte of ASCII text, so the usual body is spared the search.
        let startsWithText: Bool = data.first.map { $0 != 0 && $0.isASCII } ?? false
        let hasMark: Bool = !startsWithText && marks.contains { data.starts(with: $0.bytes) }
        let wide: String? = hasMark ? nil : wideEncoding(of: data)
        if !hasMark, wide == nil, key(label) == "utf8" { return data }
        return Data(try decode(data, label: wide ?? label).utf8)
    }

    /// JSON starts with ASCII, so the zero bytes at its start tell UTF-16 and UTF-32 (RFC 4627 §3).
    private static func wideEncoding(of data: Data) -> String? {
        func isZero(_ offset: Int) -> Bool { offset < data.count && data[data.startIndex + offset] == 0 }
        if isZero(0) { return isZero(1) ? "utf32be" : "utf16be" }
        if isZero(1) { return isZero(2) && isZero(3) ? "utf32le" : "utf16le" }
        return nil
    }

    private static func key(_ label: String?) -> String {
        label.map { String(utf8: $0.utf8.filter { $0.isLetter || $0.isDigit }.map(\.lowercased)) } ?? "utf8"
    }

    private static func decode(_ bytes: Data, as name: String) -> String? {
        switch name {
        case "iso88591", "latin1", "l1", "windows1252", "cp1252":
            let scalars: [Unicode.Scalar] = bytes.map { $0 & 0xE0 == 0x80 ? windowsRow[Int($0 - 0x80)] : .init($0) }
            return String(String.UnicodeScalarView(scalars))
        case "utf16", "utf16le", "utf16be":
            let isLittle: Bool = name == "utf16le" || (name == "utf16" && wideEncoding(of: bytes) == "utf16le")
            return decode(bytes, as: UTF16.self, littleEndian: isLittle)
        case "utf32", "utf32le", "utf32be":
            return decode(bytes, as: UTF32.self, littleEndian: name == "utf32le")
        default:
            if let encoding = legacy[name] { return String(data: bytes, encoding: encoding) }
            // A charset unknown here is still readable when the text happens to be UTF-8, as ASCII is.
            return String(validUTF8: bytes)
        }
    }

    private static func decode<Codec: Unicode.Encoding>(_ bytes: Data, as codec: Codec.Type, littleEndian: Bool)
        -> String?
    {
        let width: Int = Codec.CodeUnit.bitWidth / 8
        guard bytes.count % width == 0 else { return nil }
        let units: [Codec.CodeUnit] = stride(from: bytes.startIndex, to: bytes.endIndex, by: width).map { start in
            (0..<width).reduce(0) { $0 << 8 | Codec.CodeUnit(bytes[start + (littleEndian ? width - 1 - $1 : $1)]) }
        }
        var utf8: [UInt8] = []
        let failed: Bool = transcode(units.makeIterator(), from: codec, to: UTF8.self, stoppingOnError: true) {
            utf8.append($0)
        }
        return failed ? nil : String(utf8: utf8)
    }
}

extension String {
    /// Nil for invalid UTF-8. `String(validating:as:)` needs iOS 18.
    package init?(validUTF8 bytes: some Collection<UInt8>) {
        self.init(decoding: bytes, as: UTF8.self)
        // Repair is the only way in which the decoded bytes can differ.
        guard utf8.elementsEqual(bytes) else { return nil }
    }
}
