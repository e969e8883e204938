import Martlet
import MartletTesting

/// The app's server.
nonisolated enum Brewery {
    private static let label =
        "iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAIAAABLbSncAAAAFUlEQVR42mM8USHHgA0wMeAAg1MCABZ1AW4FyZRTAAAAAElFTkSuQmCC"

    static func server() throws -> TestServer {
        let server = try TestServer()
        server.on(.GET, "/beers", reply: .json([]).delayed(by: .seconds(30)))
        server.on(.GET, "/beers?q=ale", reply: .json([["name": "ale", "label": "/labels/0"]]))
        server.on(.GET, "/beers?q=!", reply: .json(["message": "The cellar is flooded"], status: 500))
        server.on(.GET, "/labels/*", reply: .data(Data(base64Encoded: label) ?? Data()))
        server.onWebSocket("/chat") { socket in
            for try await message in socket.messages { try await socket.send(message) }
        }
        server.on(.POST, "/login") { request in
            request.bodyForm["password"] == "yes"
                ? .json(["token": "expired", "refresh": "r"], headers: ["Set-Cookie": "visit=1; Path=/login"])
                : .status(401)
        }
        server.on(.POST, "/token", reply: .json(["access_token": "fresh"]))
        server.on(.GET, "/cellar") { request in
            guard request.headers["Authorization"] == "Bearer fresh" else { return .status(401) }
            return .json([["name": "stout", "label": ""]], headers: ["ETag": "\"1\""])
        }
        return server
    }
}

nonisolated final class MemoryKeychain: TokenStore, @unchecked Sendable {
    private let lock = NSLock()
    private var token: TokenSource.Token?

    func load() -> TokenSource.Token? { lock.withLock { token } }
    func save(_ new: TokenSource.Token?) { lock.withLock { token = new } }
}
