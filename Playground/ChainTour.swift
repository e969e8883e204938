import Martlet
import MartletTesting

@MainActor
func chainTour() async throws {
    let server = try TestServer()
    defer { server.stop() }
    server.on(.GET, "/api/brewers") { request in
        let state = JSON(request.query["state"] ?? "")
        return .json(["brewers": [["name": "Heron Ales", "state": state], ["name": "Old Mill", "state": state]]])
    }
    server.on(.POST, "/api/brewers") { request in .json(request.bodyJSON, status: 201) }
    server.on(.GET, "/api/brewers/*", reply: .json(["message": "No such brewer"], status: 404))
    let brews = WebService(baseURLString: "\(server.url)/api")

    try await stop("Handlers run in order") {
        await brews.GET("/brewers", parameters: ["state": "New York"])
            .response { data, response in print("Status \(response.statusCode), \(data.count) bytes") }
            .responseJSON { json in print("First name: \(json["brewers"][0]["name"].string ?? "none")") }
            .responseError { error in print(error) }
            .finished()
    }
    try await stop("Extensions make it your own client") {
        await brews.brewers(in: "Vermont")
            .responseAsBrewers { brewers in print(brewers.map(\.name)) }
            .responseError { error in print(error) }
            .finished()
    }
    try await stop("Or await a model") {
        let added: Brewer = try await brews.add(Brewer(name: "Swift & Sons", state: "Vermont")).decoded()
        print("Added \(added.name) of \(added.state)")
    }
    try await stop("A failure skips to the error handlers") {
        await brews.brewer(named: "Nobody/Here")
            .responseJSON { json in print("Found \(json)") }
            .responseError { error in print(error) }
            .finished()
    }
}
