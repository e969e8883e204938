import Foundation

/// Fetches the pages of one pass over a list, and remembers enough to notice a circle or a repeat.
final class PageFetcher {
    /// In each page's context. Through it, `items(at:)` says where the items are.
    struct ItemKeys: Sendable {
        let keys = Locked<[String]>([])
    }

    /// A page's request. Two are the same if their URLs and their `valueInBody` are.
    typealias Step = (request: Request, valueInBody: JSON?)

    private struct Visit: Hashable {
        let url: String
        let valueInBody: JSON?
    }

    let service: WebService
    /// Resolves the first page's request.
    let firstRequest: () throws -> Request
    private(set) var last: Page?

    private let startedAt = ContinuousClock.Instant.now
    private let itemKeys = ItemKeys()
    private var visited: Set<Visit> = []
    private var first: Page?

    init(service: WebService, firstRequest: @escaping () throws -> Request) {
        self.service = service
        self.firstRequest = firstRequest
    }

    func fetch(_ step: Step) async throws -> Page {
        visited.insert(try checkIsNew(step))
        var response = try await service.request(step.request, continuingFrom: startedAt).value
        if last?.isJSON == true { try response.reading { try $0.checkIsJSON() } }
        response.context[ItemKeys.self] = itemKeys
        let page = Page(response)
        first = first ?? page
        last = page
        return page
    }

    func checkNoCircle(at step: Step) throws { _ = try checkIsNew(step) }

    /// Past the end of a list, a server may give its last page again, or its first.
    func isRepeat(_ page: Page, after previous: Page) -> Bool {
        page.hasSameItems(as: previous) || first.map(page.hasSameItems) == true
    }

    private func checkIsNew(_ step: Step) throws -> Visit {
        let visit = Visit(url: step.request.url.absoluteString.cut(at: "#").head, valueInBody: step.valueInBody)
        guard visited.contains(visit) else { return visit }
        throw ServiceError(.tooManyRedirects, "The pages run in a loop", response: last?.response).about(step.request)
    }
}

/// A page, which is parsed at most once to be compared with others.
final class Page {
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

    private var itemKeys: [String] { response.context[PageFetcher.ItemKeys.self]?.keys.current ?? [] }
}
