import Foundation

/// One pass over a list's pages.
final class Pager {
    /// Two pages may happen to be equal. A third shows a server that ignores the number, or repeats its last page.
    private static let maxEqualPages = 2

    private let service: WebService
    private let paging: Paging
    /// Resolves the first page's request.
    private let first: () throws -> Request
    private let startedAt = ContinuousClock.Instant.now
    private var last: Response?
    private var visited: Set<String> = []
    /// The number of the next page or item; nil before the first, and after an empty page.
    private var position: Int?
    private var equalPages = 0

    init(service: WebService, paging: Paging, first: @escaping () throws -> Request) {
        self.service = service
        self.paging = paging
        self.first = first
    }

    func next() async throws -> Response? {
        switch paging.kind {
        case .counted(let counter): return try await nextPage(by: counter)
        case .link(let read):
            guard let last else { return try await fetch(first()) }
            guard let link = try last.reading(by: read) else { return nil }
            return try await fetch(request(for: link, in: last))
        case .cursor(let name, let read):
            guard let last else { return try await fetch(first()) }
            guard let cursor = try last.reading(by: read), !cursor.isEmpty else { return nil }
            return try await fetch(first().settingQuery(name, to: cursor))
        }
    }

    private func nextPage(by counter: Paging.Counter) async throws -> Response? {
        let previous: Response? = last
        guard previous == nil || position != nil else { return nil }
        let request = try first()
        let number = try position ?? Self.firstNumber(of: request, counter: counter)
        let page: Response
        do {
            page = try await fetch(request.settingQuery(counter.name, to: String(number)))
        } catch let error as ServiceError where error.kind == .status && error.statusCode == 404 {
            // Some servers, such as Django REST Framework, answer 404 for the page after the last.
            guard previous != nil, !counter.isOffset else { throw error }
            return nil
        }
        let count = try page.reading(by: counter.count)
        let (next, overflows) = number.addingReportingOverflow(counter.isOffset ? count : 1)
        position = count > 0 && !overflows ? next : nil
        guard count > 0 || previous == nil else { return nil }
        equalPages = page.data == previous?.data ? equalPages + 1 : 1
        guard equalPages <= Self.maxEqualPages else {
            let message = "The pages run in a loop: the server seems to ignore \"\(counter.name.printable)\""
            throw ServiceError(.tooManyRedirects, message, response: page).about(page.request)
        }
        return page
    }

    private static func firstNumber(of request: Request, counter: Paging.Counter) throws -> Int {
        let fields = request.url.rawQuery.formFields
        guard let given = fields.last(where: { $0.name == counter.name }) else { return counter.start }
        guard let number = Int(given.value) else {
            throw ServiceError(.invalidRequest, "The parameter \"\(counter.name.printable)\" is not a whole number")
                .about(
                    request)
        }
        return number
    }

    private func fetch(_ request: Request) async throws -> Response {
        guard visited.insert(request.url.absoluteString.cut(at: "#").head).inserted else {
            throw ServiceError(.tooManyRedirects, "The pages run in a loop", response: last).about(request)
        }
        let page = try await service.request(request, continuingFrom: startedAt).value
        last = page
        return page
    }

    /// A link is a whole request URL, to which only the service's own default query is added.
    private func request(for link: String, in page: Response) throws -> Request {
        var request = try first()
        try request.follow(link, in: page)
        // Check the origin, since a service with no base URL would add its default query to a link to any origin.
        if request.isServiceOrigin(request.url) {
            request.url = try service.makeRequest(.GET, request.url.absoluteString).url
        }
        return request
    }
}

extension Request {
    fileprivate func settingQuery(_ name: String, to value: String) throws -> Request {
        let (head, query) = url.absoluteString.cut(at: "#").head.cut(at: "?")
        let kept = query?.pieces(separatedBy: "&").filter { $0.formFields.first?.name != name } ?? []
        let fields = kept + [name.percentEncoded + "=" + value.percentEncoded]
        guard let url = URL(string: head + "?" + fields.joined(separator: "&")) else {
            throw ServiceError(.invalidRequest, "The next page's URL cannot be used").about(self)
        }
        var request = self
        request.url = url
        return request
    }
}

extension Response {
    /// What `read` finds in this page. An error names the page's request, and masks its secrets.
    func reading<Value>(by read: (Response) throws -> Value) throws -> Value {
        do { return try read(self) } catch let error as ServiceError {
            guard error.kind == .decoding, error.response == nil else { throw error.about(request) }
            throw ServiceError(.decoding, error.message, response: self, underlyingError: error.underlyingError).about(
                request)
        }
    }
}
