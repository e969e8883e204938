import Foundation

// What a page says of its items, and of the page after it.
extension Response {
    private static let noContent = 204

    /// What `read` finds in this page. An error names the page's request, and masks its secrets.
    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    func reading<Value>(by read: (Response) throws -> Value) throws -> Value {
        do { return try read(self) } catch let error as ServiceError {
            guard error.kind == .decoding, error.response == nil else { throw error.about(request) }
            throw ServiceError(.decoding, error.message, response: self, underlyingError: error.underlyingError).about(
                request)
        }
    }

    var isBlank: Bool { (try? text())?.trimmed.isEmpty == true }

    /// A body that starts as an array or an object does is not parsed to find out.
    var looksLikeJSON: Bool {
        let start: UInt8? = data.firstVisibleByte
        if start == UInt8(ascii: "{") || start == UInt8(ascii: "[") { return true }
        return !isBlank && (try? json()) != nil
    }

    /// Throws unless the page is JSON, or says by its status that it has nothing.
    func checkIsJSON() throws {
        guard statusCode != Self.noContent, !looksLikeJSON else { return }
        try parse { throw ServiceError(.decoding, isBlank ? "The page is blank" : "The page is not JSON") }
    }

    /// Whether an array of items stands at `keys`. It is false for an empty page that leaves its array out, and throws
    /// if the items seem to be elsewhere.
    func hasArray(at keys: [String]) throws -> Bool {
        try checkIsJSON()
        guard statusCode != Self.noContent else { return false }
        let start: UInt8? = data.firstVisibleByte
        if keys.isEmpty, start == UInt8(ascii: "[") { return true }
        let root = try json()
        if root[path: keys[...]].array != nil { return true }
        guard !keys.isEmpty || root.isNull else {
            throw ServiceError(.decoding, "The page is not a JSON array; name its array with items(at:)")
        }
        try checkReportsNoError()
        // The innermost of the values on the way that the page does have.
        let parent: JSON? = (0...keys.count).map { root[path: keys[..<$0]] }.last { !$0.isNull }
        guard root[path: keys[...]].isNull, root.canHoldObject(at: keys), parent?.holdsArray != true else {
            throw ServiceError(.decoding, "The page has no array at \(keys.joined(separator: "."))")
        }
        return false
    }

    /// Some servers send a failure with status 200, which must not pass for an empty page.
    func checkReportsNoError() throws {
        guard let root = try? json() else { return }
        let nothing: [JSON] = [.null, false, 0, "", [], [:]]
        guard !nothing.contains(root["error"]) || !nothing.contains(root["errors"]) else { return }
        try parse { throw ServiceError(.decoding, "The page has an error in place of items") }
    }

    /// The cursor under `keys`; `null` at the end of the list.
    func cursor(at keys: [String]) throws -> JSON {
        try checkIsJSON()
        let root = try json()
        let cursor = root[path: keys[...]]
        guard root.canHoldObject(at: keys.dropLast()), cursor != true else {
            throw ServiceError(.decoding, "The page has no cursor at \(keys.joined(separator: "."))")
        }
        return cursor == false ? .null : cursor
    }

    func nextLink() throws -> String? {
        let link: String? = headers.link("next")
        // A second "<" shows that an earlier link was not closed.
        if let link, !link.contains("<") { return link }
        guard link != nil || headers.values(for: "Link").contains(where: Self.mentionsNext) else { return nil }
        throw ServiceError(.decoding, "The Link header names a next page, but is not written as <URL>; rel=\"next\"")
    }

    /// Whether the word `next` stands outside the field's URLs, and outside any parameter but `rel`.
    private static func mentionsNext(_ field: String) -> Bool {
        let links = field.replacingOccurrences(of: "<[^<>]*>", with: "", options: .regularExpression).listItems()
        // With an anchor, a link is about some other resource.
        let own = links.filter { $0.fieldParameters()["anchor", default: ""].isEmpty }
        return own.flatMap { $0.lowercased().listItems(separatedBy: ";") }.contains { parameter in
            let (name, value) = parameter.cut(at: "=")
            let isOther = value != nil && name.trimmed.isToken && name.trimmed != "rel"
            return !isOther && parameter.split { " \t\"'=,;".contains($0) }.contains("next")
        }
    }
}

extension JSON {
    fileprivate var holdsArray: Bool {
        var unread = [self]
        while let value = unread.popLast() {
            if value.array != nil { return true }
            unread += value.members.map(\.value)
        }
        return false
    }
}
