/// One pass over a list's pages, which holds back those that a server repeats past the end.
final class Pager {
    private let fetcher: PageFetcher
    private let source: any PageSource
    /// A page that was fetched to see whether the one before it was a repeat.
    private var pageAhead: Page?
    /// Whether two pages have differed, which shows that the server reads what names the page.
    private var hasAdvanced = false

    init(_ fetcher: PageFetcher, paging: Paging) {
        self.fetcher = fetcher
        source =
            switch paging.kind {
            case .link(let read): LinkedPages(fetcher, readLink: read)
            case .cursor(let parameter, let read): LinkedPages(fetcher, parameter: parameter, readCursor: read)
            case .counted(let counter): CountedPages(fetcher, counter: counter)
            }
    }

    func next() async throws -> Response? {
        if let page = pageAhead.taken() { return page.response }
        let previous: Page? = fetcher.last
        guard let page = try await source.next() else { return nil }
        guard let previous else { return page.response }
        if fetcher.isRepeat(page, after: previous), page.items?.isEmpty != true {
            // Two pages may happen to be equal. A third, or a circle, shows a server that repeats itself.
            pageAhead = try await source.next()
            if pageAhead?.hasSameItems(as: page) == true, source.isKnownToHaveItems(page) {
                if hasAdvanced { return nil }
                let message = "The pages run in a loop: the server seems to ignore \(source.pageName)"
                throw ServiceError(.tooManyRedirects, message, response: page.response).about(page.response.request)
            }
        }
        hasAdvanced = true
        return page.response
    }
}

/// Fetches one page after another, by one kind of paging.
protocol PageSource {
    /// What names a page, for a message.
    var pageName: String { get }

    /// Nil at the end of the list.
    func next() async throws -> Page?

    func isKnownToHaveItems(_ page: Page) -> Bool
}
