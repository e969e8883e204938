/// Pages that are asked for by number or by offset.
final class CountedPages: PageSource {
    private let fetcher: PageFetcher
    private let counter: Paging.Counter
    /// The number of the next page or item; nil before the first page, and after the last.
    private var position: Int?
    /// A first page that was counted as empty. It is checked once its reader has said where the items are.
    private var emptyFirstPage: Page?

    init(_ fetcher: PageFetcher, counter: Paging.Counter) {
        self.fetcher = fetcher
        self.counter = counter
    }

    var pageName: String { counter.parameter.quotedName }

    /// A later page with no items ends the list, and is not given.
    func isKnownToHaveItems(_ page: Page) -> Bool { true }

    /// The first page is given even if it is empty.
    func next() async throws -> Page? {
        if let page = emptyFirstPage.taken() { try Self.checkIsEmpty(page) }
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

    private static func checkIsEmpty(_ page: Page) throws {
        try page.response.reading { response in
            guard let items = page.items else { return try response.checkReportsNoError() }
            guard !items.isEmpty else { return }
            throw ServiceError(.decoding, "The page's array has a length of \(items.count), but your closure counts 0")
        }
    }
}
