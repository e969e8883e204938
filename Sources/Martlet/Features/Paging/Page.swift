/// A page, which is parsed at most once to be compared with others.
final class Page {
    /// In each page's context. Through it, `items(at:)` says where the items are.
    struct ItemKeys: Sendable {
        let keys = Locked<[String]?>(nil)
    }

    let response: Response
    private lazy var json: JSON = (try? response.json()) ?? .null

    init(_ response: Response) { self.response = response }

    var isJSON: Bool {
        let type = response.headers.mediaType ?? ""
        return type.hasSuffix("/json") || type.hasSuffix("+json") || json.array != nil || json.object != nil
    }

    /// Nil unless the page is an array, or has one where `items(at:)` has said.
    var items: [JSON]? { json[path: itemKeys[...]].array }

    /// The rest of a page may differ, as when it echoes its number.
    func hasSameItems(as other: Page) -> Bool {
        if response.data == other.response.data { return true }
        guard !itemKeys.isEmpty, let items else { return false }
        return items == other.items
    }

    var isReadForItems: Bool { response.context[ItemKeys.self]?.keys.current != nil }

    private var itemKeys: [String] { response.context[ItemKeys.self]?.keys.current ?? [] }
}
