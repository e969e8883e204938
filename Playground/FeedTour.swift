import Martlet
import MartletTesting

enum AppStore: Endpoint {
    case topFree
    case topPaid

    var path: String { self == .topFree ? "/rss/top-free" : "/rss/top-paid" }
}

private let icon =
    "iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAIAAABLbSncAAAAFUlEQVR42mM8USHHgA0wMeAAg1MCABZ1AW4FyZRTAAAAAElFTkSuQmCC"

@MainActor
func feedTour() async throws {
    let server = try TestServer()
    defer { server.stop() }
    let entries: [JSON] = ["Taproom", "Hop Log", "Cellar"].enumerated().map { index, name in
        ["name": ["label": JSON(name)], "images": [["label": "\(server.url)/icons/\(index).png"]]]
    }
    server.on(.GET, "/rss/*", reply: .json(["feed": ["entry": JSON(entries)]]))
    server.on(.GET, "/icons/*", reply: .data(Data(base64Encoded: icon) ?? Data()))
    let store = WebService(baseURL: server.url)

    try await stop("A feed whose icons come from the cache the second time") {
        let feed: JSON = try await store.send(AppStore.topFree).value
        for _ in 1...2 {
            for app in feed["feed"]["entry"] {
                let iconURL: String = try app["images"][0]["label"].decode()
                let response = try await store.GET(iconURL, options: [.CacheFor(.seconds(3600))]).value
                let icon = try response.image()
                print(app["name"]["label"], "has a", icon.format, "from the", response.source)
            }
        }
    }
    // One request for the feed, and one for each icon.
    try expect(server.requests.count == 1 + entries.count)
}
