import Foundation

/// Fetches the pages of one pass over a list, and remembers enough to notice a circle or a repeat.
final class PageFetcher {
    /// A page's request. Two are the same if their URLs and their `valueInBody` are.
    typealias Step = (request: Request, valueInBody: JSON?)

    private struct Visit: Hashable {
        let url: String
        let valueInBody: JSON?

        init(_ step: Step) {
            url = step.request.url.absoluteString.cut(at: "#").head
            // Otherwise a cursor that is an object or an array would keep its whole page in memory.
            valueInBody = step.valueInBody?.detached()
        }
    }

    let service: WebService
    /// Resolves the first page's request.
    let firstRequest: () throws -> Request
    private(set) var last: Page?

    private let startedAt = ContinuousClock.Instant.now
    private let itemKeys = Page.ItemKeys()
    private var visited: Set<Visit> = []
    private var lastVisit: Visit?
    private var first: Page?

    init(service: WebService, firstRequest: @escaping () throws -> Request) {
        self.service = service
        self.firstRequest = firstRequest
    }

    func fetch(_ step: Step) async throws -> Page {
        let visit = Visit(step)
        guard visited.insert(visit).inserted else {
            throw ServiceError(.tooManyRedirects, "The pages run in a loop", response: last?.response).about(
                step.request)
        }
        lastVisit = visit
        var response = try await service.request(step.request, continuingFrom: startedAt).value
        if last?.isJSON == true { try response.reading { try $0.checkIsJSON() } }
        response.context[Page.ItemKeys.self] = itemKeys
        let page = Page(response)
        first = first ?? page
        last = page
        return page
    }

    /// Whether this step asks for the last page again.
    func isLast(_ step: Step) -> Bool { Visit(step) == lastVisit }

    /// Past the end of a list, a server may give its last page again, or its first.
    func isRepeat(_ page: Page, after previous: Page) -> Bool {
        page.hasSameItems(as: previous) || first.map(page.hasSameItems) == true
    }
}
