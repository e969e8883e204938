import Martlet

// An API client is a model, a few methods on WebService, and a handler on ServiceTask.

struct Brewer: Codable {
    let name: String
    let state: String
}

private struct BrewerList: Decodable {
    let brewers: [Brewer]
}

extension WebService {
    func brewers(in state: String) -> ServiceTask { GET("/brewers", parameters: ["state": state]) }

    func brewer(named name: String) -> ServiceTask { GET("/brewers/\(segment: name)") }

    func add(_ brewer: Brewer) -> ServiceTask { POST("/brewers", options: [.BodyJSON(brewer)]) }
}

extension ServiceTask {
    func responseAsBrewers(_ handler: @escaping @MainActor ([Brewer]) -> Void) -> Self {
        // The first closure runs off the main actor, and the handler on it.
        response(decoding: { try $0.decode(BrewerList.self).brewers }, handler)
    }
}
