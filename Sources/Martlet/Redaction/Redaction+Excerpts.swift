import Foundation

extension Redaction {
    /// How far past an excerpt's end the text is read, so that a secret which the cut would split is still found whole.
    private static let lookahead = 8 << 10
    /// Shorter secrets are not masked. The limit is low because the text is only for display, where masking too much
    /// does little harm.
    private static let minSecretLength = 4

    /// The start of a body on one line, with secret fields and `secrets` masked. Nil if the body is not text.
    package static func excerpt(of data: Data, charset: String?, limit: Int, masking secrets: [String]) -> String? {
        let start = data.prefix(min(limit, data.count) + lookahead)
        guard !start.contains(where: { $0.isControl && !$0.isWhitespace && $0 != UInt8(ascii: "\u{1B}") }) else {
            return nil
        }
        let whole: String = (try? Charset.decode(start, label: charset)) ?? String(utf8: start)
        return shortened(line(whole, masking: secrets), to: limit, isCut: start.count < data.count)
    }

    /// Text from a server on one line, with secret fields and `secrets` masked.
    package static func line(_ words: String, masking secrets: [String]) -> String {
        let shown: String = text(words, as: .prose, masking: secrets)
        return shown.printable.split(whereSeparator: \.isWhitespace).joined(separator: " ")
    }

    /// The text with these secrets masked, escaped or not, and any JWT.
    @inline(never)
    static func masking(_ secrets: [String], in text: String) -> String {
        replacing(maskedForms(of: secrets), in: text)
    }

    /// Masks many texts. A request may have hundreds of secrets, so each text is searched only for those that occur.
    static func masking(_ secrets: [String], inEach texts: [String]) -> [String] {
        let all = Data(texts.joined(separator: " ").utf8)
        let forms: [String] = maskedForms(of: secrets).filter { all.range(of: Data($0.utf8)) != nil }
        return texts.map { replacing(forms, in: $0) }
    }

    private static func maskedForms(of secrets: [String]) -> [String] {
        escapedForms(of: secrets.filter { $0.utf8.count >= minSecretLength })
    }

    @inline(never)
    private static func replacing(_ forms: [String], in text: String) -> String {
        forms.reduce(maskingJWTs(in: text)) { $0.replacingOccurrences(of: $1, with: mask) }
    }

    /// Each secret, plain and as escaped in a URL, JSON or HTML. The longest come first, since one may contain another.
    package static func escapedForms(of secrets: [String]) -> [String] {
        let all: [String] = Set(secrets).flatMap { secret -> [String] in
            let escaped = String(JSON(secret).description.dropFirst().dropLast())
            return [
                secret, secret.percentEncoded, escaped, escaped.replacingOccurrences(of: "/", with: "\\/"),
                Nested.escapingEntities(secret),
            ]
        }
        return Set(all).ordered { ($0.utf8.count, $0) > ($1.utf8.count, $1) }
    }

    package static func shortened(_ text: String, to limit: Int, isCut: Bool = false) -> String {
        guard text.utf8.count > limit || isCut else { return text }
        return String(utf8: text.utf8.prefix(limit)).trimmingCharacters(in: ["\u{FFFD}"]) + "…"
    }
}
