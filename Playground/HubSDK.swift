import Martlet

// A whole SDK for a GitHub-like API: only models and endpoints. Paging, refresh and waiting come from Martlet.

struct Repo: Decodable {
    let id: Int
    let fullName: String
}

struct HubProblem: Error, Decodable {
    let message: String
}

struct Hub {
    struct GetRepo: Endpoint {
        typealias Output = Repo
        let id: Int
        var path: String { "/repos/\(id)" }
    }

    let tokens: TokenSource
    private var service: WebService

    init(baseURL: URL, token: TokenSource.Token?) {
        let client = OAuth2Client(tokenURL: baseURL.appendingPathComponent("token"), clientID: "hub-sdk")
        tokens = TokenSource(client, token: token)
        service = WebService(baseURL: baseURL)
        service.coding = .snakeCase
        service.mapError = { error in error.responseBody(as: HubProblem.self) ?? error }
        service.middleware = [.retry(), .bearer(tokens)]
        service.networkMiddleware = [.rateLimit(50, per: .seconds(1))]
    }

    func repo(_ id: Int) -> ValueTask<Repo> { service.send(GetRepo(id: id)) }

    func repos(_ ids: [Int]) -> WebService.Results<[GetRepo]> {
        service.send(each: ids.map(GetRepo.init), maxConcurrent: 4)
    }

    func repos() async throws -> [Repo] {
        try await service.pages("/repos", parameters: ["per_page": 100]).items().reduce(into: []) { $0.append($1) }
    }
}
