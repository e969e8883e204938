import Foundation

extension Response {
    private static let maxReasonLength = 200
    /// A larger body is no error message, and is not parsed for one.
    private static let maxParsedBodySize = 64 << 10
    /// RFC 9457's fields, OAuth's, and those that most other APIs use, in the order in which they read well.
    private static let reasonFields = [
        "title", "detail", "error", "error_description", "message", "Message", "errors",
    ]

    /// What a failure's body says has gone wrong: short, on one line, and with secret fields and these secrets masked.
    func reason(masking secrets: [String]) -> String? {
        guard !data.isEmpty, !isSuccess else { return nil }
        let stated = data.count <= Self.maxParsedBodySize ? Self.reasons(in: (try? json()) ?? .null) : []
        guard stated.isEmpty else {
            let lines = stated.map { Redaction.line($0, masking: secrets) }
            return Redaction.shortened(lines.joined(separator: ": "), to: Self.maxReasonLength)
        }
        let excerpt = Redaction.excerpt(
            of: data, charset: headers.charset, limit: Self.maxReasonLength, masking: secrets)
        return excerpt?.isEmpty == false ? excerpt : nil
    }

    private static func reasons(in json: JSON, depth: Int = 0) -> [String] {
        if let text = json.string { return text.isEmpty ? [] : [text] }
        // The deepest in use is `errors[0].message`.
        guard depth < 3 else { return [] }
        if json.array != nil { return reasons(in: json[0], depth: depth + 1) }
        let all = reasonFields.flatMap { reasons(in: json[$0], depth: depth + 1) }
        return all.reduce(into: []) { kept, text in if !kept.contains(text) { kept.append(text) } }
    }
}
