import Foundation

/// Turns bytes into text. Invalid bytes are an error, never a replacement character.
enum Charset {
    private static let utf8 = "UTF-8"
    private static let ascii = "US-ASCII"
    private static let big5 = "CP950"

    /// Their converters give private-use characters for codes that have another meaning on the web.
    private static let misreadAsPrivateUse = [big5, SystemCharset.japaneseEUC]

    static let byteOrderMarks: [(bytes: [UInt8], name: String)] = [
        ([0xEF, 0xBB, 0xBF], utf8), ([0xFF, 0xFE, 0, 0], "UTF-32LE"), ([0, 0, 0xFE, 0xFF], "UTF-32BE"),
        ([0xFF, 0xFE], "UTF-16LE"), ([0xFE, 0xFF], "UTF-16BE"),
    ]

    /// The charsets that the web means by these labels, which are often wider than their names (WHATWG Encoding §4.2).
    private static let labelsByName: [String: [String]] = [
        // The web has banned UTF-7, in which markup can hide.
        utf8: ["utf8", "utf7"],
        ascii: ["usascii", "ascii", "ansix341968"],
        "windows-1252": ["iso88591", "latin1", "l1", "cp819", "ibm819", "csisolatin1", "isoir100"],
        "ISO-8859-2": ["latin2"],
        "windows-1254": ["iso88599", "latin5", "l5", "csisolatin5", "isoir148"],
        "windows-874": ["iso885911", "tis620", "dos874"],
        "ISO-8859-8": ["iso88598i", "iso88598e"],
        "CP936": ["gb2312", "gbk", "xgbk", "euccn", "csgb2312", "gb231280", "chinese"],
        big5: ["big5", "xxbig5", "csbig5", "cnbig5"],
        "windows-31j": ["shiftjis", "sjis", "xsjis", "mskanji", "windows31j", "csshiftjis"],
        "CP949": ["euckr", "ksc56011987", "ksc56011989", "ksc5601", "windows949", "cseuckr", "korean"],
        "ISO-2022-JP-2": ["iso2022jp", "csiso2022jp"],
        "macintosh": ["xmacroman"],
        SystemCharset.japaneseEUC: ["eucjp", "xeucjp", "cseucpkdfmtjapanese"],
        SystemCharset.macCyrillic: ["xmaccyrillic", "xmacukrainian"],
        "UTF-16LE": ["utf16le"], "UTF-16BE": ["utf16be"], "UTF-32LE": ["utf32le"], "UTF-32BE": ["utf32be", "utf32"],
    ]
    private static let names: [String: String] = labelsByName.reduce(into: [:]) { names, entry in
        for label in entry.value { names[label] = entry.key }
    }
    /// Numbered families, whose labels are spelled in many ways.
    private static let families: [(label: String, name: String)] = [
        ("iso8859", "ISO-8859-"), ("windows125", "windows-125"), ("cp125", "windows-125"), ("xcp125", "windows-125"),
    ]

    /// Reads a whole text. A byte-order mark wins over `label`; with neither, the text is UTF-8.
    static func decode(_ data: Data, label: String?) throws -> String {
        guard let mark = byteOrderMarks.first(where: { data.starts(with: $0.bytes) }) else {
            return try decode(part: data, label: label)
        }
        return try decode(part: data.dropFirst(mark.bytes.count), label: key(mark.name))
    }

    /// Reads bytes from the middle of a text, so it looks for no byte-order mark.
    static func decode(part data: Data, label: String?) throws -> String {
        let name: String = label.map { Self.name(for: $0, of: data) } ?? utf8
        if let text = name == utf8 ? String(validUTF8: data) : decode(data, as: name) { return text }
        guard let label else {
            throw Problem(.undecodable, "The text is not valid UTF-8, and no other charset is declared")
        }
        throw Problem(.undecodable, "The text cannot be read in the charset \(label.printable.prefix(40))")
    }

    /// Whether a label names a charset that can be read here.
    static func isKnown(_ label: String) -> Bool { names[key(label)] != nil || name(for: label, of: Data()) != utf8 }

    static func isWide(_ label: String?) -> Bool { ["utf16", "utf32"].contains(where: key(label ?? "").begins(with:)) }

    /// JSON text as UTF-8 with no byte-order mark. A body that is already in that form is not copied.
    static func utf8JSON(_ data: Data, label: String?) throws -> Data {
        // No byte-order mark starts with a byte of ASCII text, so the usual body skips the search.
        let startsWithText = data.first.map { $0 != 0 && $0.isASCII } ?? false
        let hasMark = !startsWithText && byteOrderMarks.contains { data.starts(with: $0.bytes) }
        let charset: String? = hasMark ? nil : wideEncoding(of: data) ?? self.label(label, forJSON: data)
        return hasMark || charset != nil ? Data(try decode(data, label: charset).utf8) : data
    }

    /// JSON is UTF-8 whatever the server declares (RFC 8259 §11). The label is used only if the bytes cannot be UTF-8
    /// JSON.
    static func label(_ label: String?, forJSON data: Data) -> String? {
        guard let label, names[key(label)] != utf8 else { return nil }
        // ISO-2022's escapes and UTF-16's zeros are valid in UTF-8, but not in JSON.
        return isUTF8(data) && !data.contains(0x1B) && !data.contains(0) ? nil : label
    }

    private static func isUTF8(_ data: Data) -> Bool {
        var check = UTF8Validator()
        return data.withUnsafeBytes { check.take($0) } && check.isWhole
    }

    /// JSON starts with ASCII, so the zero bytes at its start tell UTF-16 and UTF-32 (RFC 4627 §3).
    private static func wideEncoding(of data: Data) -> String? {
        func isZero(_ offset: Int) -> Bool { offset < data.count && data[data.startIndex + offset] == 0 }
        if isZero(0) { return isZero(1) ? "utf32be" : "utf16be" }
        if isZero(1) { return isZero(2) && isZero(3) ? "utf32le" : "utf16le" }
        return nil
    }

    /// A label without its case, its punctuation, or the year that IANA's names have after a colon.
    private static func key(_ label: String) -> String {
        String(utf8: label.cut(at: ":").head.utf8.filter { $0.isLetter || $0.isDigit }.map(\.lowercased))
    }

    /// The system's name for a charset. An unknown label, such as `none`, is taken to mean UTF-8.
    private static func name(for label: String, of data: Data) -> String {
        let key: String = key(label)
        if key == "utf16" { return wideEncoding(of: data) == "utf16le" ? "UTF-16LE" : "UTF-16BE" }
        if let name = names[key] {
            guard name == ascii else { return name }
            // Both of these extend ASCII, and reading UTF-8 as Windows-1252 would garble it with no error.
            return isUTF8(data) ? utf8 : "windows-1252"
        }
        if let family = families.first(where: { key.begins(with: $0.label) }),
            let number = Int(key.dropFirst(family.label.count)),
            SystemCharset.decode(Data(), from: family.name + String(number)) != nil
        {
            return family.name + String(number)
        }
        // To iconv, a slash starts an option, and an empty name means the locale's charset.
        let name = label.trimmed
        let isPlain = !key.isEmpty && name.utf8.allSatisfy { $0.isUnreserved || $0 == UInt8(ascii: ":") }
        return isPlain && SystemCharset.decode(Data(), from: name) != nil ? name : utf8
    }

    private static func decode(_ data: Data, as name: String) -> String? {
        if let text = SystemCharset.decode(data, from: name) {
            let isMisread =
                misreadAsPrivateUse.contains(name)
                && text.unicodeScalars.contains { $0.properties.generalCategory == .privateUse }
            return isMisread ? nil : text
        }
        guard name == "windows-1252" else { return nil }
        // Latin-1 has control characters at five bytes that Windows leaves out.
        let characters: [String] = (UInt8.min...UInt8.max).map {
            SystemCharset.decode(Data([$0]), from: name) ?? String(Unicode.Scalar($0))
        }
        return data.reduce(into: "") { $0 += characters[Int($1)] }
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
