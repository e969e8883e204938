import Martlet

// An API client is a model, a few methods on WebService, and a handler on ServiceTask.

struct Brewer: Codable {
    let name: String
    let state: String
}

extension WebService {
    func brewers(in state: String) -> ServiceTask { GET("/brewers", parameters: ["state": state]) }

    func brewer(named name: String) -> ServiceTask { GET("/brewers/\(segment: name)") }

    func add(_ brewer: Brewer) -> ServiceTask { POST("/brewers", options: [.BodyJSON(brewer)]) }
}

extension ServiceTask {
    func responseAsBrewers(_ handler: @escaping @MainActor ([Brewer]) -> Void) -> Self {
        responseJSON { json in handler(try json["brewers"].decode()) }
    }
}
