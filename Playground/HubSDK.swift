import Martlet

// A whole SDK for a GitHub-like API: only models and endpoints. Paging, refresh and waiting come from Martlet.

struct Repo: Decodable {
    let id: Int
    let fullName: String
}

struct HubProblem: Decodable {
    let message: String
}

struct Hub {
    struct Refresh: Endpoint {
        let expired: String
        let path: String = "/token"
        let method: Request.Method = .POST
        var parameters: [String: Any]? { ["expired": expired] }

        func decode(_ response: Response) throws -> String { try response.json()["access_token"].decode() }
    }

    struct GetRepo: Endpoint {
        typealias Output = Repo
        let id: Int
        var path: String { "/repos/\(id)" }
    }

    private var service: WebService

    init(baseURL: URL, token: String) {
        service = WebService(baseURL: baseURL)
        service.coding = .snakeCase
        service.middleware = [
            .retry(),
            .bearer(token: token) { [service] expired in try await service.send(Refresh(expired: expired)).value },
        ]
    }

    func repo(_ id: Int) -> ValueTask<Repo> { service.send(GetRepo(id: id)) }

    func repos() async throws -> [Repo] {
        try await service.pages("/repos", parameters: ["per_page": 100]).items().reduce(into: []) { $0.append($1) }
    }
}
