import Martlet
import MartletTesting

@MainActor
func sdkTour() async throws {
    let server = try TestServer()
    defer { server.stop() }
    server.on(.POST, "/token", reply: .json(["access_token": "second"]))
    server.on(.GET, "/repos/*", reply: .json(["message": "No such repository"], status: 404))
    server.on(.GET, "/repos/7", reply: .json(["id": 7, "full_name": "hub/r7"]))
    let repoCount: Int = 250
    let pageSize: Int = 100
    server.on(.GET, "/repos") { request in
        let page = Int(request.query["page"] ?? "") ?? 1
        // The first token expires after page 1, and the first try at page 3 meets a rate limit.
        if page > 1, request.headers["Authorization"] != "Bearer second" { return .status(401) }
        if page == 3, server.requests.count(where: { $0.query["page"] == "3" }) == 1 {
            return .status(429, headers: ["Retry-After": "1"])
        }
        let ids: Range<Int> = (page - 1) * pageSize..<min(page * pageSize, repoCount)
        let repos: [JSON] = ids.map { ["id": JSON($0), "full_name": "hub/r\($0)"] }
        let isLastPage: Bool = ids.upperBound == repoCount
        return .json(JSON(repos), headers: isLastPage ? [:] : ["Link": "</repos?page=\(page + 1)>; rel=\"next\""])
    }
    let hub = Hub(baseURL: server.url, token: TokenSource.Token(value: "first", refreshToken: "again"))

    heading("One call pages past an expired token and a rate limit")
    let repos: [Repo] = try await hub.repos()
    for request in server.requests {
        print(request.method, request.path, request.query["page"].map { "page \($0)" } ?? "")
    }
    let refreshes: Int = server.requests.count { $0.path == "/token" }
    print("\(repos.count) repositories, \(refreshes) refresh")
    try expect(repos.map(\.id) == Array(0..<repoCount))
    try expect(refreshes == 1)

    heading("Many at once, where one failure does not end the rest")
    for try await result in hub.repos([999, 7]) {
        do { print(try result.get().fullName) } catch { print(error) }
    }

    heading("Promises, and the API's own error model")
    _ = try? await hub.repo(999)
        .then { repo in print(repo.fullName) }
        .catch { error in print(error.responseBody(as: HubProblem.self)?.message ?? "\(error)") }
        .finally { print("Done either way") }
        .value
}
