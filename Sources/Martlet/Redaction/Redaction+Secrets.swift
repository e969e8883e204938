import Foundation

// Finds the secrets of a request, which a server may repeat under any name.
extension Redaction {
    /// A field of a body, with the names of the objects around it before its own.
    package typealias BodyField = (names: [String], value: JSON)

    /// A shorter value would match other text by chance.
    package static let shortestSecret = 8
    static let largestSearchedBody = 64 << 10

    /// The values of secret query parameters and headers.
    package static func secrets(
        in url: URL, headers: some Sequence<(name: String, value: String)>, shortest: Int = shortestSecret,
        isSecret: (String) -> Bool
    ) -> [String] {
        let inQuery = url.rawQuery.formFields.filter { isSecret($0.name) }.flatMap {
            [$0.value, $0.value.percentEncoded]
        }
        let inHeaders: [String] = headers.filter { isSecret($0.name) }.flatMap { name, value in
            name.equalsIgnoringCase("Cookie")
                ? value.pieces(separatedBy: ";").compactMap { $0.cut(at: "=").tail }
                : [value.cut(at: " ").tail ?? value]
        }
        return (inQuery + inHeaders).filter { $0.utf8.count >= shortest }
    }

    /// The fields of a small form or JSON document.
    package static func fields(ofBody body: Data, mediaType: String?) -> [BodyField] {
        guard body.count <= largestSearchedBody else { return [] }
        if mediaType == "application/x-www-form-urlencoded" {
            return String(utf8: body).formFields.map { ([$0.name], JSON($0.value)) }
        }
        var unread: [BodyField] = [([], (try? JSON.parse(body)) ?? .null)]
        var fields: [BodyField] = []
        while let (names, value) = unread.popLast() {
            if !value.isContainer { fields.append((names, value)) }
            unread += value.array?.map { (names, $0) } ?? value.members.map { (names + [$0.key], $0.value) }
        }
        return fields
    }
}
