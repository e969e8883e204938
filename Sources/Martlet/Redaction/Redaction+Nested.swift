import Foundation

extension Redaction {
    /// Finds the secrets that `fields(in:)` misses: in XML, in signed URLs, and in text that is escaped inside other
    /// text.
    ///
    /// Text that holds no secret is unchanged, byte for byte.
    package struct Nested {
        /// Each level of nesting doubles the escapes, so real text has only two or three levels.
        private static let maxDepth = 6
        /// The ampersand comes last, so that no text is unescaped twice.
        private static let entities: [(escaped: String, plain: String)] = [
            ("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&amp;", "&"),
        ]
        /// Short names for a signature, such as Azure's.
        private static let signatureNames = ["sig", "hmac"]

        private let isSecret: (String) -> Bool
        private let maskURL: (String) -> String
        private let maskFields: (String) -> String

        package init(
            isSecret: @escaping (String) -> Bool = Redaction.isSecret,
            url: @escaping (String) -> String = Redaction.url,
            fields: @escaping (String) -> String = { Redaction.fields(in: $0) }
        ) {
            self.isSecret = isSecret
            maskURL = url
            maskFields = fields
        }

        package func masked(_ text: String, depth: Int = 0) -> String {
            guard depth < Self.maxDepth else { return mask }
            let unescaped: String = maskingEntities(in: maskingStrings(in: maskingForm(text, depth), depth), depth)
            return maskingURLs(in: maskingElements(in: unescaped))
        }

        /// Masks text that has just been unescaped, and may be a document of its own.
        private func masked(inner text: String, _ depth: Int) -> String {
            let isJSON = text.trimmed.utf8.first?.isOne(of: "{[") == true
            let redacted: String =
                isJSON ? maskFields(text) : Redaction.fields(in: text, as: .embedded, isSecret: isSecret)
            return masked(redacted, depth: depth + 1)
        }

        private func maskingForm(_ text: String, _ depth: Int) -> String {
            let isForm = !text.trimmed.utf8.contains { $0.isWhitespace || $0.isOne(of: "\"<") }
            guard isForm, text.utf8.contains(UInt8(ascii: "%")) else { return text }
            let fields: [String] = text.pieces(separatedBy: "&").map { field in
                guard field.utf8.contains(UInt8(ascii: "%")), let value = field.formFields.first?.value else {
                    return field
                }
                let redacted: String = masked(inner: value, depth)
                return redacted == value ? field : field.cut(at: "=").head + "=" + redacted.percentEncoded
            }
            return fields.joined(separator: "&")
        }

        /// Masks inside JSON strings that contain escapes or fields. A truncated string is closed first, so that it
        /// parses.
        private func maskingStrings(in text: String, _ depth: Int) -> String {
            let quote = UInt8(ascii: "\"")
            return rewriting(text, at: quote) { rest in
                let body: ArraySlice<UInt8> = rest.dropFirst().prefix(lengthOfString(rest.dropFirst(), closedBy: quote))
                let whole: ArraySlice<UInt8> = rest.prefix(body.count + 2)
                guard body.contains(where: { $0.isOne(of: "\\%=") }) else { return (whole.count, whole) }
                let uncut: ArraySlice<UInt8> = whole.count > body.count + 1 ? body : body.dropLast("\\u0000".count)
                guard let value = (try? JSON.parse(Data([quote] + uncut + [quote])))?.string else {
                    return (whole.count, whole)
                }
                let redacted: String = masked(inner: value, depth)
                return (whole.count, redacted == value ? whole : ArraySlice(JSON(redacted).description.utf8))
            }
        }

        /// Masks inside XML text that holds an escaped document.
        private func maskingEntities(in text: String, _ depth: Int) -> String {
            guard text.contains("&lt;") || text.contains("&quot;") else { return text }
            return rewriting(text, at: UInt8(ascii: ">")) { rest in
                let whole: ArraySlice<UInt8> = rest.prefix { $0 != UInt8(ascii: "<") }
                let content = String(utf8: whole.dropFirst())
                let value: String = Self.entities.reduce(content) {
                    $0.replacingOccurrences(of: $1.escaped, with: $1.plain)
                }
                let redacted: String = value == content ? value : masked(inner: value, depth)
                guard redacted != value else { return (whole.count, whole) }
                return (whole.count, ArraySlice((">" + Self.escapingEntities(redacted)).utf8))
            }
        }

        static func escapingEntities(_ text: String) -> String {
            guard text.utf8.contains(where: { $0.isOne(of: "<>\"'&") }) else { return text }
            return entities.reversed().reduce(text) { $0.replacingOccurrences(of: $1.plain, with: $1.escaped) }
        }

        /// Masks the text or the `value` of XML elements with secret names. `Key` is exempt, because S3 uses it for an
        /// object's name.
        private func maskingElements(in text: String) -> String {
            rewriting(text, at: UInt8(ascii: "<")) { rest in
                let tag: ArraySlice<UInt8> = rest.dropFirst().prefix { !$0.isOne(of: "<>") }
                var opening: ArraySlice<UInt8> = rest.prefix(tag.count + 2)
                let isOpening = tag.first?.isLetter == true && opening.last == UInt8(ascii: ">")
                let name = String(utf8: tag.prefix { !$0.isWhitespace }).pieces(separatedBy: ":").last ?? ""
                let label: String? = Self.attribute("name", in: tag).map { String(utf8: tag[$0]) }
                guard isOpening else { return (1, rest.prefix(1)) }
                let hasSecretName = name != "Key" && isSecret(name)
                guard hasSecretName || label.map(isSecret) == true else { return (1, rest.prefix(1)) }
                if let value = Self.attribute("value", in: tag) {
                    return (opening.count, opening[..<value.lowerBound] + mask.utf8 + opening[value.upperBound...])
                }
                if rest[opening.endIndex...].starts(with: "<value>".utf8) {
                    opening = rest.prefix(opening.count + "<value>".count)
                }
                let content: ArraySlice<UInt8> = Self.text(atStartOf: rest[opening.endIndex...])
                let isEmpty = tag.last == UInt8(ascii: "/") || content.allSatisfy(\.isWhitespace)
                return isEmpty ? (opening.count, opening) : (opening.count + content.count, opening + mask.utf8)
            }
        }

        /// Where an attribute's value stands.
        private static func attribute(_ name: String, in tag: ArraySlice<UInt8>) -> Range<Int>? {
            guard let start = tag.firstRange(of: Array(" \(name)=\"".utf8))?.upperBound else { return nil }
            return tag[start...].firstIndex(of: UInt8(ascii: "\"")).map { start..<$0 }
        }

        private static func text(atStartOf content: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
            let plain: ArraySlice<UInt8> = content.prefix { $0 != UInt8(ascii: "<") }
            guard content[plain.endIndex...].starts(with: "<![CDATA[".utf8) else { return plain }
            return content[..<(content.firstRange(of: Array("]]>".utf8))?.upperBound ?? content.endIndex)]
        }

        /// Masks URLs that hold a password, or a secret in their query. A relative URL is recognised by its question
        /// mark.
        func maskingURLs(in text: String) -> String { maskingURLs(in: maskingURLs(in: text, from: "://"), from: "?") }

        private func maskingURLs(in text: String, from start: String) -> String {
            rewriting(text, at: start.utf8.first ?? 0) { rest in
                guard rest.starts(with: start.utf8) else { return (1, rest.prefix(1)) }
                let run: ArraySlice<UInt8> = rest.prefix { !$0.isWhitespace && !$0.isOne(of: "\"'<>\\") }
                let url = String(utf8: run)
                let fields: [(name: String, value: String)] = (url.cut(at: "?").tail ?? "").formFields
                let hasSecret = fields.contains { field in
                    guard !field.value.isEmpty else { return false }
                    let name = field.name.replacingOccurrences(of: "amp;", with: "")
                    return isSecret(name) || Self.signatureNames.contains(name)
                }
                let authority: ArraySlice<UInt8> = run.dropFirst(start.count).prefix { !$0.isOne(of: "/?#") }
                let hasPassword = authority.drop { $0 != UInt8(ascii: ":") }.contains(UInt8(ascii: "@"))
                return (run.count, hasPassword || hasSecret ? ArraySlice(maskURL(url).utf8) : run)
            }
        }

        /// At each `marker`, `rewrite` gets the rest of the text, and says how many bytes to replace with what.
        private func rewriting(
            _ text: String, at marker: UInt8, _ rewrite: (ArraySlice<UInt8>) -> (count: Int, with: ArraySlice<UInt8>)
        ) -> String {
            var rest = ArraySlice<UInt8>(text.utf8)
            var output: [UInt8] = []
            while let start = rest.firstIndex(of: marker) {
                let (count, replacement) = rewrite(rest[start...])
                output += rest[..<start]
                output += replacement
                rest = rest[start...].dropFirst(count)
            }
            return String(utf8: output + rest)
        }
    }
}
