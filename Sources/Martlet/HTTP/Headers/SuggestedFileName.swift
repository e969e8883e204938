import Foundation

extension Response {
    /// The name from `Content-Disposition`, or else from the URL, made safe to use as one visible file's name.
    ///
    /// The extension is still the server's choice.
    public var suggestedFileName: String {
        let parameters: [String: String] = headers.values(for: "Content-Disposition").first?.fieldParameters() ?? [:]
        let extended: String? = parameters["filename*"].flatMap(FileName.decodeExtended)
        let candidates: [String?] = [extended, parameters["filename"], url.lastPathComponent]
        return candidates.compactMap { $0.map(FileName.safe) }.first { !$0.isEmpty } ?? "download"
    }
}

private enum FileName {
    /// The most that common file systems allow.
    private static let maxBytes = 255
    /// In scalars, with the dot.
    private static let maxExtensionLength = 16
    /// Format characters are removed too, because they can reverse the direction in which a name is shown.
    private static let invisible: [Unicode.GeneralCategory] = [.control, .format, .lineSeparator, .paragraphSeparator]

    /// Reads RFC 8187's `charset'language'text`.
    static func decodeExtended(_ value: String) -> String? {
        let parts = value.pieces(separatedBy: "'")
        guard parts.count >= 3 else { return nil }
        let text = parts[2...].joined(separator: "'")
        return try? Charset.decode(part: Data(text.percentDecodedBytes), label: parts[0])
    }

    static func safe(_ written: String) -> String {
        let lastComponent = written.pieces(separatedBy: "/").last?.pieces(separatedBy: "\\").last ?? ""
        var scalars: [Unicode.Scalar] = []
        for scalar in lastComponent.unicodeScalars where !invisible.contains(scalar.properties.generalCategory) {
            if scalars.isEmpty, !canStartName(scalar) { continue }
            let isReserved = ":*?\"<>|".unicodeScalars.contains(scalar)
            scalars.append(isReserved ? "_" : scalar)
        }
        while let last = scalars.last, last == "." || last.properties.isWhitespace { scalars.removeLast() }
        return String(String.UnicodeScalarView(shortened(scalars)))
    }

    /// A leading dot hides a file, a dash makes its name an option, and a shell expands a tilde.
    private static func canStartName(_ scalar: Unicode.Scalar) -> Bool {
        !".-~".unicodeScalars.contains(scalar) && !scalar.properties.isWhitespace
    }

    /// A name that is too long is cut before its extension, which it keeps.
    private static func shortened(_ name: [Unicode.Scalar]) -> [Unicode.Scalar] {
        guard byteCount(name[...]) > maxBytes else { return name }
        let dot = name.suffix(maxExtensionLength).lastIndex(of: ".") ?? name.endIndex
        var room = maxBytes - byteCount(name[dot...])
        let stem: ArraySlice<Unicode.Scalar> = name.prefix { scalar in
            room -= UTF8.width(scalar)
            return room >= 0
        }
        return Array(stem + name[dot...])
    }

    private static func byteCount(_ scalars: ArraySlice<Unicode.Scalar>) -> Int {
        scalars.reduce(0) { $0 + UTF8.width($1) }
    }
}
