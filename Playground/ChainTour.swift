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

    heading("Handlers run in order")
    await brews.brewers(in: "New York")
        .response { data, response in print("Status \(response.statusCode), \(data.count) bytes") }
        .responseJSON { json in print("First name: \(json["brewers"][0]["name"].string ?? "none")") }
        .responseAsBrewers { brewers in print("Models: \(brewers.map(\.name))") }
        .finished()

    heading("Or await the outcome")
    let added: Brewer = try await brews.add(Brewer(name: "Swift & Sons", state: "Vermont")).value.decode()
    print("Added \(added.name) of \(added.state)")

    heading("A failure skips to the error handlers")
    await brews.brewer(named: "Nobody/Here")
        .responseJSON { json in print("Found \(json)") }
        .responseError { error in print(error) }
        .finished()
}
