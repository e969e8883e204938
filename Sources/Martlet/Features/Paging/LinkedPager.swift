import Foundation

/// One pass over pages that each name the next, by a link or a cursor.
struct LinkedPager {
    private let fetcher: PageFetcher
    /// Throws if the first request is one that no later request could be made from.
    private let checkFirst: (Request) throws -> Void
    private let stepAfter: (Response) throws -> PageFetcher.Step?

    init(_ fetcher: PageFetcher, readLink: @escaping (Response) throws -> String?) {
        self.fetcher = fetcher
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
        checkFirst = { _ = try parameter.value(in: $0) }
        stepAfter = { page in
            let cursor = try page.reading(by: readCursor)
            guard !cursor.isNull, cursor != "" else { return nil }
            let request = try fetcher.firstRequest()
            return try page.reading { _ in try parameter.step(to: cursor, from: request) }
        }
    }

    func next() async throws -> Response? {
        guard let previous = fetcher.last else {
            let request = try fetcher.firstRequest()
            try checkFirst(request)
            return try await fetcher.fetch((request, nil)).response
        }
        guard let step = try stepAfter(previous.response) else { return nil }
        let page = try await fetcher.fetch(step)
        // A repeated page that leads in a circle fails now, before its items are given twice.
        if fetcher.isRepeat(page, after: previous), let following = try stepAfter(page.response) {
            try fetcher.checkNoCircle(at: following)
        }
        return page.response
    }
}
