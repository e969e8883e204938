import Martlet
import MartletTesting

/// Uses the models of Models.swift as an app's views would, and fails if what they show is wrong.
@main @MainActor
struct App {
    static func main() async throws {
        let server = try Brewery.server()
        let service = WebService(baseURL: server.url)
        try await searchAsYouType(service)
        try await showLabels(service, server)
        try await sendPlainModels()
        try await signInAndGoOffline(server)
    }

    static func check(_ fact: String, _ holds: Bool) {
        print(holds ? "ok" : "WRONG", fact)
        if !holds { exit(1) }
    }

    static func searchAsYouType(_ service: WebService) async throws {
        let model = SearchModel(service: service)
        var searches: [Task<Void, Never>] = []
        for text in ["a", "al", "ale"] {
            searches.last?.cancel()
            searches.append(Task { await model.search(text) })
            try await Task.sleep(for: .milliseconds(20))
        }
        for search in searches.dropLast() { await search.value }
        check("a search that was overtaken shows no error", model.problem == nil)
        await searches.last?.value
        check("the last search is shown", model.beers.map(\.name) == ["ale"])
        await model.search("!")
        check("a real failure is shown", model.problem == "The server could not complete the request (error 500).")
        var words: String?
        do { _ = try await service.GET("/beers?q=!").value } catch { words = message(for: error) }
        check("or in the server's words", words == "The cellar is flooded")
    }

    static func showLabels(_ service: WebService, _ server: TestServer) async throws {
        let rows = (0..<20).map { _ in LabelModel() }
        for (index, row) in rows.enumerated() { row.show(Beer(name: "", label: "/labels/\(index % 4)"), from: service) }
        for _ in 0..<2000 where rows.contains(where: { $0.image == nil }) {
            try await Task.sleep(for: .milliseconds(10))
        }
        check("every row has its label", rows.allSatisfy { $0.image?.width == 8 })
        check("each label is fetched once", server.requests.count { $0.path.hasPrefix("/labels") } == 4)

        weak var gone: LabelModel?
        do {
            let row = LabelModel()
            row.show(Beer(name: "", label: "/beers?q=a"), from: service)
            gone = row
        }
        check("a running request keeps no row alive", gone == nil)
    }

    /// With the main actor as the default isolation, such a model is `Encodable` only there.
    struct Filter: Encodable {
        var q = "ale"
    }

    struct Search: Endpoint {
        typealias Output = [Beer]
        let path = "/beers"
        var parameters: [String: Any] { ["q": "ale"] }
    }

    struct FilteredSearch: Endpoint {
        typealias Output = [Beer]
        let path = "/beers"
        let query: Filter
    }

    static func sendPlainModels() async throws {
        // A request that an earlier step gave up may still be on its way to the other server.
        let server = try Brewery.server()
        let service = WebService(baseURL: server.url)
        _ = try await service.GET("/beers", parameters: Filter()).value
        _ = try await service.send(Search()).value
        _ = try await service.send(FilteredSearch(query: Filter())).value
        _ = try await service.stream(FilteredSearch(query: Filter())).data()
        _ = try await service.stream(.GET, "/beers", parameters: Filter()).data()
        _ = try await service.stream(.GET, "/beers", options: [.Query(Filter())]).data()
        for try await _ in service.pages("/beers", parameters: Filter()) {}
        let socket = try await service.webSocket("/chat", parameters: Filter())
        try await socket.send(json: Filter())
        for try await _ in socket.messages { await socket.close() }
        let queries = server.requests.map(\.query)
        check("a plain model is sent", queries == Array(repeating: ["q": "ale"], count: 8))

        // An endpoint's pages are resolved later, off the main actor.
        do {
            for try await _ in service.pages(Search(), options: [.Query(Filter())]) {}
        } catch {
            check("or the error says what to write", "\(error)".contains("write nonisolated"))
        }
        server.stop()
    }

    static func signInAndGoOffline(_ server: TestServer) async throws {
        let caches = FileManager.default.temporaryDirectory.appendingPathComponent("martlet-app-\(UUID())")
        defer { try? FileManager.default.removeItem(at: caches) }
        let keychain = MemoryKeychain()
        func launch() throws -> AccountModel {
            try AccountModel(baseURL: server.url, keychain: keychain, cachesURL: caches)
        }
        func cellar(_ account: AccountModel) async -> [[String]] {
            var screens: [[String]] = []
            try? await showCellar(from: account.service) { screens.append($0.map(\.name)) }
            return screens
        }

        let first = try launch()
        let wrong = await Task { try await first.signIn(name: "ada", password: "no") }.result
        if case .failure(let error) = wrong { check("a wrong password is a 401", error.statusCode == 401) }
        check("and signs nobody in", keychain.load() == nil)
        try await first.signIn(name: "ada", password: "yes")
        check("the cellar loads past an expired token", await cellar(first) == [["stout"]])
        check("the new token is saved", keychain.load()?.value == "fresh")
        check("a cookie is kept", first.service.cookies?.all.count == 1)
        _ = await first.service.cache?.diskSize

        server.stop()
        let second = try launch()
        check("an offline start shows what was stored", await cellar(second) == [["stout"]])
        await first.signOut()
        check("signing out empties the cookie jar", first.service.cookies?.all.isEmpty == true)
        await second.signOut()
        check("signing out empties the keychain", keychain.load() == nil)
        check("and leaves nothing to show", try await cellar(launch()).isEmpty)
    }
}
