import Martlet
import MartletTesting

@MainActor
func sdkTour() async throws {
    let server = try TestServer()
    defer { server.stop() }
    server.on(.POST, "/token", reply: .json(["access_token": "second"]))
    server.on(.GET, "/repos/*", reply: .json(["message": "No such repository"], status: 404))
    server.on(.GET, "/repos/7", reply: .json(["id": 7, "full_name": "hub/r7"]))
    let repoCount = 250
    let pageSize = 100
    server.on(.GET, "/repos") { request in
        let page = Int(request.query["page"] ?? "") ?? 1
        // The first token expires after page 1, and the first try at page 3 meets a rate limit.
        if page > 1, request.headers["Authorization"] != "Bearer second" { return .status(401) }
        if page == 3, server.requests.count(where: { $0.query["page"] == "3" }) == 1 {
            return .status(429, headers: ["Retry-After": "1"])
        }
        let ids = (page - 1) * pageSize..<min(page * pageSize, repoCount)
        let repos: [JSON] = ids.map { ["id": JSON($0), "full_name": "hub/r\($0)"] }
        let isLastPage = ids.upperBound == repoCount
        return .json(JSON(repos), headers: isLastPage ? [:] : ["Link": "</repos?page=\(page + 1)>; rel=\"next\""])
    }
    let oauth = OAuth2Client(tokenURL: server.url.appendingPathComponent("token"), clientID: "tour")
    let tokens = TokenSource(oauth, token: TokenSource.Token(value: "first", refreshToken: "again"))
    var service = WebService(baseURL: server.url)
    service.coding = .snakeCase
    var repos: [Repo] = []

    try await stop("One loop pages past an expired token (401) and a rate limit (429)") {
        service.middleware = [.retry(), .bearer(tokens)]
        service.networkMiddleware = [.process { print($0.statusCode, "for", $0.url.query ?? "page=1") }]
        for try await repo in service.pages("/repos").items(Repo.self) { repos.append(repo) }
        print(repos.count, "repositories")
    }
    try expect(repos.map(\.id) == Array(0..<repoCount))
    try expect(server.requests.count { $0.path == "/token" } == 1)

    let hub = Hub(baseURL: server.url, token: tokens.token)
    try await stop("The same as an SDK, from HubSDK.swift") {
        repos = try await hub.repos()
        print(repos.count, "repositories")
    }
    try expect(repos.count == repoCount)
    try await stop("Many at once, where one failure does not end the rest") {
        for try await result in hub.repos([999, 7]) {
            switch result {
            case .success(let repo): print(repo.fullName)
            case .failure(let error): print(error)
            }
        }
    }
    try await stop("Promises, and the API's own error model") {
        // `catch` prints the failure, so `value` is awaited only to let the chain end.
        _ = try? await hub.repo(999)
            .then { repo in print(repo.fullName) }
            .catch { error in print((error as? HubProblem)?.message ?? "\(error)") }
            .finally { print("Done either way") }
            .value
    }
}
