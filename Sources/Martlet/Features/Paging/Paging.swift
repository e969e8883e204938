/// How one page leads to the next.
public struct Paging: Sendable {
    /// Where a request carries its cursor, page number or offset.
    public struct Place: Sendable {
        /// The keys of the object in the body that holds the parameter; nil for the query.
        let keys: [String]?

        /// In the URL's query.
        public static let query = Place(keys: nil)

        /// In the body, which is a form or a JSON object. A request that has no body gets one in JSON.
        public static let body = Place(keys: [])

        /// In an object inside a JSON body, such as GraphQL's `variables`.
        public static func body(at key: String, _ keys: String...) -> Place { Place(keys: [key] + keys) }
    }

    enum Kind: Sendable {
        case link(read: @Sendable (Response) throws -> String?)
        /// `read` gives `null` at the end.
        case cursor(PageParameter, read: @Sendable (Response) throws -> JSON)
        case counted(Counter)
    }

    struct Counter: Sendable {
        let parameter: PageParameter
        let start: Int
        /// Whether the number counts items, and not pages.
        let isOffset: Bool
        let count: @Sendable (Response) throws -> Int
    }

    let kind: Kind

    /// By the `Link` header's `rel="next"`.
    public static let link = Paging(kind: .link { try $0.nextLink() })

    /// By a URL, whole or relative, that `read` finds in each page. Nil or "" ends the pages.
    public static func nextURL(_ read: @escaping @Sendable (Response) throws -> String?) -> Paging {
        Paging(kind: .link { try read($0).flatMap { $0.isEmpty ? nil : $0 } })
    }

    /// By the cursor under these keys of each page, sent as the parameter `name`.
    ///
    /// The cursor is text or a number, or for a JSON body also an array or an object. The pages end when it is missing,
    /// `null`, `false` or "".
    public static func cursor(_ name: String, at key: String, _ keys: String..., in place: Place = .query) -> Paging {
        Paging(kind: .cursor(PageParameter(name: name, place: place)) { try $0.cursor(at: [key] + keys) })
    }

    /// By a cursor that `read` finds in each page, sent as the parameter `name`. Nil or "" ends the pages.
    public static func cursor(
        _ name: String, in place: Place = .query, read: @escaping @Sendable (Response) throws -> String?
    ) -> Paging {
        Paging(kind: .cursor(PageParameter(name: name, place: place)) { try read($0).map { JSON($0) } ?? .null })
    }

    /// By the parameter `name`, which counts pages until one has no items, or a later one is answered with 404.
    ///
    /// - Parameters:
    ///   - name: If the first request has this parameter, the count starts from its value.
    ///   - start: The number of the first page otherwise.
    ///   - place: Where the parameter is sent.
    ///   - count: Says how many items a page has.
    public static func pageNumber(
        _ name: String, from start: Int = 1, in place: Place = .query,
        count: @escaping @Sendable (Response) throws -> Int
    ) -> Paging {
        let parameter = PageParameter(name: name, place: place)
        return Paging(kind: .counted(Counter(parameter: parameter, start: start, isOffset: false, count: count)))
    }

    /// By the parameter `name`, which counts the items so far, until a page has none.
    ///
    /// - Parameters:
    ///   - name: If the first request has this parameter, the count starts from its value.
    ///   - start: The offset of the first item otherwise.
    ///   - place: Where the parameter is sent.
    ///   - count: Says how many items a page has.
    public static func offset(
        _ name: String, from start: Int = 0, in place: Place = .query,
        count: @escaping @Sendable (Response) throws -> Int
    ) -> Paging {
        let parameter = PageParameter(name: name, place: place)
        return Paging(kind: .counted(Counter(parameter: parameter, start: start, isOffset: true, count: count)))
    }

    /// The caller's options, and what this kind of paging needs. A compressed body could not be given its parameter.
    func options(adding given: [Request.Option]) -> [Request.Option] {
        parameter?.place.keys == nil ? given : given + [.CompressBody(false)]
    }

    private var parameter: PageParameter? {
        switch kind {
        case .link: nil
        case .cursor(let parameter, _): parameter
        case .counted(let counter): counter.parameter
        }
    }
}
