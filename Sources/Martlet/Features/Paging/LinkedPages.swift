import Foundation

/// Pages that each name the next, by a link or a cursor.
struct LinkedPages: PageSource {
    let pageName: String
    private let fetcher: PageFetcher
    /// Throws if the first request is one that no later request could be made from.
    private let checkFirst: (Request) throws -> Void
    private let stepAfter: (Response) throws -> PageFetcher.Step?

    init(_ fetcher: PageFetcher, readLink: @escaping (Response) throws -> String?) {
        self.fetcher = fetcher
        pageName = "its own links"
        checkFirst = { _ in }
        stepAfter = { page in
            guard let link = try page.reading(by: readLink) else { return nil }
            // A link is a whole request URL, to which only the service's own default query is added.
            var request = try fetcher.firstRequest()
            try request.follow(link, in: page)
            // Check the origin, since a service with no base URL would add its default query to a link to any origin.
            if request.isServiceOrigin(request.url) {
                request.url = try fetcher.service.makeRequest(.GET, request.url.absoluteString).url
            }
            return (request, nil)
        }
    }

    init(_ fetcher: PageFetcher, parameter: PageParameter, readCursor: @escaping (Response) throws -> JSON) {
        self.fetcher = fetcher
        pageName = parameter.quotedName
        checkFirst = { _ = try parameter.value(in: $0) }
        stepAfter = { page in
            let cursor = try page.reading(by: readCursor)
            guard !cursor.isNull, cursor != "" else { return nil }
            let request = try fetcher.firstRequest()
            return try page.reading { _ in try parameter.step(to: cursor, from: request) }
        }
    }

    func next() async throws -> Page? {
        guard let previous = fetcher.last else {
            let request = try fetcher.firstRequest()
            try checkFirst(request)
            return try await fetcher.fetch((request, nil))
        }
        guard let step = try stepAfter(previous.response) else { return nil }
        // Solr and CloudWatch end a list with an empty page that names itself as the next.
        if fetcher.isLast(step), previous.items?.isEmpty == true { return nil }
        return try await fetcher.fetch(step)
    }

    /// Any number of empty pages may be equal, and lead on.
    func isKnownToHaveItems(_ page: Page) -> Bool { page.isReadForItems && page.items?.isEmpty == false }
}
