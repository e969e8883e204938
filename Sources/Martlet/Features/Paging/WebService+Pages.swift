import Foundation

extension WebService {
    /// The pages of a list, each fetched with GET when it is asked for. Pages that run in a circle are an error.
    public func pages(
        _ path: String = "", parameters: [String: Any?]? = nil, options: [Request.Option] = [],
        by paging: Paging = .link
    ) -> ServiceSequence<Response> {
        // Resolve the request now, since a model from a main-actor module is `Encodable` only on the caller's actor.
        let request = Result { try makeRequest(.GET, path, parameters: parameters, options: options) }
        return pages(by: paging) { try request.get() }
    }

    /// The pages of a list, with a model as the parameters.
    @_disfavoredOverload
    public func pages(
        _ path: String = "", parameters: some Encodable, options: [Request.Option] = [], by paging: Paging = .link
    ) -> ServiceSequence<Response> {
        pages(path, options: [.Query(parameters)] + options, by: paging)
    }

    /// The pages that start at a URL.
    @_disfavoredOverload
    public func pages(_ url: URL, options: [Request.Option] = [], by paging: Paging = .link) -> ServiceSequence<
        Response
    > {
        let request = Result { try makeRequest(.GET, url, options: options) }
        return pages(by: paging) { try request.get() }
    }

    /// The pages that start at an endpoint.
    public func pages(_ endpoint: some Endpoint, options: [Request.Option] = [], by paging: Paging = .link)
        -> ServiceSequence<Response>
    {
        pages(by: paging) { try makeRequest(endpoint, options: paging.options(adding: options)) }
    }

    /// `first` gives the first page's request, from which each later one is made.
    private func pages(by paging: Paging, first: @escaping @Sendable () throws -> Request)
        -> ServiceSequence<Response>
    {
        sequence { service in
            ServiceSequence { Pager(PageFetcher(service: service, firstRequest: first), paging: paging).next }
        }
    }
}

extension ServiceSequence where Element == Response {
    /// The items of every page, where each page is a JSON array, or holds one under the given keys.
    ///
    /// A page may leave its array out if it has no other array. Otherwise a missing key is an error.
    public func items<Item: Decodable & SendableMetatype>(_ type: Item.Type = Item.self, at keys: String...)
        -> ServiceSequence<Item>
    {
        expanding { page in
            page.context[Page.ItemKeys.self]?.keys.withLock { $0 = keys }
            guard try page.hasArray(at: keys) else { return [] }
            // `type` may be a subclass of `Item`, and opening it as an existential gives an array of that.
            func list<Exact: Decodable>(of _: Exact.Type) throws -> [Item] {
                try page.decode([Exact].self, at: keys) as? [Item] ?? []
            }
            let exact: any Decodable.Type = type
            return try list(of: exact)
        }
    }

    /// The items that `expand` makes of each page.
    private func expanding<Item>(_ expand: @escaping @Sendable (Response) throws -> [Item]) -> ServiceSequence<Item> {
        ServiceSequence<Item>.buffered {
            var pages = mappingErrors(by: nil).makeAsyncIterator()
            var items: ArraySlice<Item> = []
            func next() async throws -> Item? {
                while items.isEmpty {
                    guard let page = try await pages.next() else { return nil }
                    items = try page.reading(by: expand)[...]
                }
                return items.popFirst()
            }
            return (ready: { items.popFirst() }, next: next)
        }.mappingErrors(by: mapError)
    }
}
