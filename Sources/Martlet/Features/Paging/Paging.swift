/// How one page leads to the next.
public struct Paging: Sendable {
    enum Kind: Sendable {
        case link(read: @Sendable (Response) throws -> String?)
        case cursor(name: String, read: @Sendable (Response) throws -> String?)
        case counted(Counter)
    }

    struct Counter: Sendable {
        let name: String
        let start: Int
        /// Whether the number counts items, and not pages.
        let isOffset: Bool
        let count: @Sendable (Response) throws -> Int
    }

    let kind: Kind

    /// By the `Link` header's `rel="next"`.
    public static let link = Paging(kind: .link { $0.headers.link("next") })

    /// By a URL, whole or relative, that `read` finds in each page. Nil or "" ends the pages.
    public static func nextURL(_ read: @escaping @Sendable (Response) throws -> String?) -> Paging {
        Paging(kind: .link { try read($0).flatMap { $0.isEmpty ? nil : $0 } })
    }

    /// By a cursor that `read` finds in each page, sent as the query parameter `name`. Nil or "" ends the pages.
    public static func cursor(_ name: String, read: @escaping @Sendable (Response) throws -> String?) -> Paging {
        Paging(kind: .cursor(name: name, read: read))
    }

    /// By the query parameter `name`, which counts pages until one has no items, or a later one is answered with 404.
    ///
    /// - Parameters:
    ///   - name: If the first request has this parameter, the count starts from its value.
    ///   - start: The number of the first page otherwise.
    ///   - count: Says how many items a page has.
    public static func pageNumber(
        _ name: String, from start: Int = 1, count: @escaping @Sendable (Response) throws -> Int
    ) -> Paging {
        Paging(kind: .counted(Counter(name: name, start: start, isOffset: false, count: count)))
    }

    /// By the query parameter `name`, which counts the items so far, until a page has none.
    ///
    /// - Parameters:
    ///   - name: If the first request has this parameter, the count starts from its value.
    ///   - start: The offset of the first item otherwise.
    ///   - count: Says how many items a page has.
    public static func offset(_ name: String, from start: Int = 0, count: @escaping @Sendable (Response) throws -> Int)
        -> Paging
    {
        Paging(kind: .counted(Counter(name: name, start: start, isOffset: true, count: count)))
    }
}
