import Foundation

extension Response {
    /// The name from `Content-Disposition`, or else from the URL, made safe to use as one visible file's name.
    ///
    /// The extension is still the server's choice.
    public var suggestedFileName: String {
        let parameters: [String: String] = headers.values(for: "Content-Disposition").first?.fieldParameters() ?? [:]
        // RFC 8187: charset'language'text.
        let extended: [String] = parameters["filename*"]?.pieces(separatedBy: "'") ?? []
        let decoded: String? =
            extended.count < 3
            ? nil
            : try? Charset.decode(Data(extended[2...].joined(separator: "'").percentDecodedBytes), label: extended[0])
        let candidates: [String?] = [decoded, parameters["filename"], url.lastPathComponent]
        return candidates.compactMap { $0.map(Self.safeName) }.first { !$0.isEmpty } ?? "download"
    }

    private static func safeName(_ written: String) -> String {
        let last: String = written.pieces(separatedBy: "/").last?.pieces(separatedBy: "\\").last ?? ""
        // Format characters can reverse how a name reads; a leading dot hides it, and a dash makes it an option.
        let unseen: [Unicode.GeneralCategory] = [.control, .format, .lineSeparator, .paragraphSeparator]
        var scalars: [Unicode.Scalar] = []
        for scalar in last.unicodeScalars where !unseen.contains(scalar.properties.generalCategory) {
            if scalars.isEmpty, ".-~".unicodeScalars.contains(scalar) || scalar.properties.isWhitespace { continue }
            scalars.append(":*?\"<>|".unicodeScalars.contains(scalar) ? "_" : scalar)
        }
        while scalars.last == "." || scalars.last?.properties.isWhitespace == true { scalars.removeLast() }
        // A long name loses its middle, and keeps its extension.
        guard scalars.reduce(0, { $0 + UTF8.width($1) }) > 255 else { return String(String.UnicodeScalarView(scalars)) }
        let suffix: ArraySlice<Unicode.Scalar> = scalars.suffix(16).lastIndex(of: ".").map { scalars[$0...] } ?? []
        var room: Int = 255 - suffix.reduce(0) { $0 + UTF8.width($1) }
        let stem: ArraySlice<Unicode.Scalar> = scalars.prefix { scalar in
            room -= UTF8.width(scalar)
            return room >= 0
        }
        return String(String.UnicodeScalarView(stem + suffix))
    }
}
