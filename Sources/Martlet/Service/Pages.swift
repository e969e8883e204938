import Foundation

/// How one page leads to the next.
public struct Paging: Sendable {
    fileprivate let cursor: (name: String, read: @Sendable (Response) throws -> String?)?

    /// By the `Link` header's `rel="next"`.
    public static let link = Paging(cursor: nil)

    /// By a cursor that `read` finds in each page, sent as the query parameter `name`. Nil or "" ends the pages.
    public static func cursor(_ name: String, read: @escaping @Sendable (Response) throws -> String?) -> Paging {
        Paging(cursor: (name, read))
    }
}

extension WebService {
    /// The pages of a list, each fetched with GET when it is asked for. Pages that run in a circle are an error.
    public func pages(
        _ path: String = "", parameters: [String: Any?]? = nil, options: [Request.Option] = [],
        by paging: Paging = .link
    ) -> ServiceSequence<Response> {
        let payload: Request.Payload? = parameters.map(Request.Payload.init)
        return pages(by: paging) { try resolve(.GET, path, payload?.value, options) }
    }

    /// The pages of a list, with a model as the parameters.
    @_disfavoredOverload
    public func pages(
        _ path: String = "", parameters: some Encodable, options: [Request.Option] = [], by paging: Paging = .link
    ) -> ServiceSequence<Response> {
        pages(path, options: [.Query(parameters)] + options, by: paging)
    }

    /// The pages that start at an endpoint.
    public func pages(_ endpoint: some Endpoint, options: [Request.Option] = [], by paging: Paging = .link)
        -> ServiceSequence<Response>
    {
        pages(by: paging) { try resolve(endpoint, options) }
    }

    /// `first` resolves the first page's request. It is called anew for each page, which so gets its own deadline.
    private func pages(by paging: Paging, first: @escaping @Sendable () throws -> Request)
        -> ServiceSequence<Response>
    {
        ServiceSequence {
            var last: Response?
            var visited: Set<String> = []
            return {
                guard let request = try page(after: last, by: paging, first: first) else { return nil }
                guard visited.insert(request.url.absoluteString.cut(at: "#").head).inserted else {
                    throw ServiceError(.tooManyRedirects, "The pages run in a loop", response: last).about(request)
                }
                last = try await start { request }.value
                return last
            }
        }
    }

    private func page(after last: Response?, by paging: Paging, first: () throws -> Request) throws
        -> Request?
    {
        guard let last else { return try first() }
        if let (name, read) = paging.cursor {
            guard let cursor = try read(last), !cursor.isEmpty else { return nil }
            var request: Request = try first()
            var address = try Address(request.url.absoluteString)
            let kept: [String] =
                address.query?.pieces(separatedBy: "&").filter { $0.formFields.first?.name != name } ?? []
            address.query = (kept + [name.percentEncoded + "=" + cursor.percentEncoded]).joined(separator: "&")
            request.url = try address.url()
            return request
        }
        guard let link = last.headers.link("next") else { return nil }
        // A link is a whole request URL, to which only the service's own default query is added.
        let target: Address = try Redirects.target(link, of: last, called: "link to the next page")
        var request: Request = try first()
        if target.origin != request.origin { request.headers.removeAll { !Redirects.isHarmless($0) } }
        let isOwnOrigin: Bool = target.origin == request.serviceOrigin
        let resolved: Request = try resolve(.GET, target.text(), nil, [])
        // A service with no base URL would add its query for any origin.
        request.url = isOwnOrigin ? resolved.url : try target.url()
        return request
    }
}

extension ServiceSequence where Element == Response {
    /// The items of every page, where each page is a JSON array, or holds one under the given keys.
    public func items<Item: Decodable & SendableMetatype>(_ type: Item.Type = Item.self, at keys: String...)
        -> ServiceSequence<Item>
    {
        expanding { page in
            if keys.isEmpty {
                if page.data.first(where: { !$0.isWhitespace }) == UInt8(ascii: "{") {
                    throw ServiceError(
                        .decoding, "The page is a JSON object; name its array with items(at:)", response: page)
                }
                return try page.decode([Item]?.self) ?? []
            }
            let list: JSON = try keys.reduce(page.json()) { $0[$1] }
            guard list.array != nil else {
                throw ServiceError(.decoding, "The page has no array at \(keys.joined(separator: "."))", response: page)
            }
            return try page.reading { try list.decode(coding: page.coding) }
        }
    }
}
