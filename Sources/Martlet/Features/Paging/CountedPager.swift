/// One pass over pages that are asked for by number or by offset.
final class CountedPager {
    private let fetcher: PageFetcher
    private let counter: Paging.Counter
    /// The number of the next page or item; nil before the first page, and after the last.
    private var position: Int?
    /// A first page that was counted as empty. It is checked once its reader has said where the items are.
    private var emptyFirstPage: Page?
    /// A page that was fetched to see whether the one before it was a repeat.
    private var pageAhead: Page?
    /// Whether two pages have differed, which shows that the server reads the number.
    private var isNumberHeeded = false

    init(_ fetcher: PageFetcher, counter: Paging.Counter) {
        self.fetcher = fetcher
        self.counter = counter
    }

    func next() async throws -> Response? {
        if let page = emptyFirstPage.taken() { try Self.checkIsEmpty(page) }
        if let page = pageAhead.taken() { return page.response }
        let previous: Page? = fetcher.last
        guard let page = try await fetchPage() else { return nil }
        guard let previous else { return page.response }
        if fetcher.isRepeat(page, after: previous) {
            // Two pages may happen to be equal. A third shows a server that repeats itself past the end of the list.
            pageAhead = try await fetchPage()
            if pageAhead?.hasSameItems(as: page) == true {
                guard isNumberHeeded else { throw numberIgnored(in: page.response) }
                return nil
            }
        }
        isNumberHeeded = true
        return page.response
    }

    /// Nil at the end of the list. The first page is given even if it is empty.
    private func fetchPage() async throws -> Page? {
        let previous: Page? = fetcher.last
        guard previous == nil || position != nil else { return nil }
        let request = try fetcher.firstRequest()
        let number = try position.taken() ?? firstNumber(of: request)
        let page: Page
        do {
            page = try await fetcher.fetch(counter.parameter.step(to: JSON(number), from: request))
        } catch let error as ServiceError where isEnd(error, after: previous) {
            return nil
        }
        let count = try page.response.reading(by: counter.count)
        guard count > 0 else {
            if previous == nil { emptyFirstPage = page } else { try Self.checkIsEmpty(page) }
            return emptyFirstPage
        }
        let (next, overflows) = number.addingReportingOverflow(counter.isOffset ? count : 1)
        position = overflows ? nil : next
        return page
    }

    /// Some servers, such as Django REST Framework, answer 404 for the page after the last. One that has HTML or text
    /// amid JSON pages is a gateway's.
    private func isEnd(_ error: ServiceError, after previous: Page?) -> Bool {
        guard error.kind == .status, let response = error.response, response.statusCode == 404 else { return false }
        guard let previous, !counter.isOffset else { return false }
        return !previous.isJSON || response.isBlank || response.looksLikeJSON
    }

    private func firstNumber(of request: Request) throws -> Int {
        let given = try counter.parameter.value(in: request)
        if given.isNull { return counter.start }
        guard let number = given.int ?? given.string.flatMap({ Int($0) }) else {
            throw ServiceError(.invalidRequest, "The parameter \(counter.parameter.quotedName) is not a whole number")
                .about(request)
        }
        return number
    }

    private func numberIgnored(in page: Response) -> ServiceError {
        let message = "The pages run in a loop: the server seems to ignore \(counter.parameter.quotedName)"
        return ServiceError(.tooManyRedirects, message, response: page).about(page.request)
    }

    private static func checkIsEmpty(_ page: Page) throws {
        try page.response.reading { response in
            guard let items = page.items else { return try response.checkReportsNoError() }
            guard !items.isEmpty else { return }
            throw ServiceError(.decoding, "The page's array has a length of \(items.count), but your closure counts 0")
        }
    }
}
