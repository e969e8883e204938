import Martlet
import MartletTesting
import Testing

// The samples of the README, and of the manual's articles on first steps, typed handlers and JSON.

private func readme() async throws {
    nonisolated struct Brewer: Codable { let name: String }

    let service = WebService(baseURLString: "https://brew.example/api/v2")

    service.GET("/brewers", parameters: ["state": "New York"])
        .responseJSON { (brewers: [Brewer]) in print(brewers.count) }
        .responseError { error in print(error) }

    let brewer: Brewer = try await service.GET("/brewers/7").decoded()
    print(brewer.name)
}

private func awaiting(service: WebService) async throws {
    let brewers = try await service.GET("/brewers").decoded([Brewer].self)
    print(brewers.map(\.name))
}

private func sending(service: WebService) async throws {
    let added: Brewer = try await service.POST("/brewers", options: [.BodyJSON(Brewer(name: "Heron"))]).decoded()
    print(added)
}

private func failing(service: WebService) async {
    do {
        print(try await service.GET("/brewers/7").decoded(Brewer.self))
    } catch {
        print(error.statusCode == 404 ? "No such brewer" : "\(error)")
    }
}

private func exploring(service: WebService) async throws {
    let json: JSON = try await service.GET("/feed").decoded()
    print(json["entries"][0]["name"].string ?? "none", json["total"].int ?? 0)
}

private func editing(service: WebService) async throws {
    var json: JSON = try await service.GET("/feed").decoded()
    for entry in json["entries"] { print(entry["id"].int64 ?? 0) }
    for (name, count) in json["counts"].members { print(name, count) }
    json["entries"][0]["name"] = "Heron"
    let author = json["author"].detached()
    print(author)
}

private func coding(service: inout WebService) {
    service.coding = .snakeCase
    service.coding = .standard.readingDates(.rfc3339, .secondsSince1970).writingDates(.rfc3339(fractionDigits: 6))
    service.coding = .snakeCase.readingDates(.day(in: .current)).writingDates(.day(in: .current), forKeys: ["birthday"])
    service.coding = JSONCoding(decoder: { $0.dateDecodingStrategy = .secondsSince1970 })
    service.GET("/legacy", options: [.Coding(.standard)])

    service.coding = .snakeCase.lenient { loss in print(loss.path, loss.message) }
}

private func envelope(service: WebService) async throws {
    let brewers = try await service.GET("/brewers").decoded([Brewer].self, at: "ocs", "data")
    service.GET("/brewers").responseJSON(at: "ocs", "data") { (brewers: [Brewer]) in print(brewers) }
    print(brewers)
}

private struct Table { init(csv: String) throws {} }

private func parsing(service: WebService) async throws {
    service.GET("/prices.csv")
        .response(decoding: { try Table(csv: $0.text()) }) { table in print(table) }
        .responseError { error in print(error) }

    let table = try await service.GET("/prices.csv").decoded { try Table(csv: $0.text()) }
    print(table)
}

private func bothOutcomes(service: WebService) {
    service.GET("/brewers").responseResult { result in
        switch result {
        case .success(let response): print(response.statusCode)
        case .failure(let error): print(error)
        }
    }
}

private func charset(service: WebService) async throws {
    let text = try await service.GET("/menu.txt").decoded { try $0.text(charset: "Shift_JIS") }
    print(text)
}

private func parts(service: WebService, fileURL: URL) {
    service.PUT("/backup", options: [.BodyFile(fileURL)])
    service.PUT("/part", options: [.BodyFile(fileURL, range: 0..<5_000_000)])
}

private func connections(service: inout WebService, jpeg: Data, fileURL: URL) {
    #if os(Linux)
        service.transport = CurlTransport(maxConnectionsPerHost: 8)
    #endif

    var form = MultipartForm()
    form.append("Pale ale", name: "title")
    form.append(jpeg, name: "label", fileName: "label.jpg", contentType: "image/jpeg")
    form.append(file: fileURL, name: "tour")
    form.append(json: Brewer(name: "Heron"), name: "brewer")

    service.POST("/upload", options: [.Multipart(form)]).uploadProgress { progress in print(progress.fraction ?? 0) }
}

extension WebService {
    func brewers(in state: String) -> ServiceTask { GET("/brewers", parameters: ["state": state]) }
}

extension ServiceTask {
    func responseBrewerList(_ handler: @escaping @MainActor ([Brewer]) -> Void) -> Self {
        response(decoding: { try $0.json()["brewers"].decode() }, handler)
    }
}

private func ownClient(service: WebService) {
    service.brewers(in: "Vermont")
        .responseBrewerList { brewers in print(brewers.count) }
        .responseError { error in print(error) }
}

@Suite(.bounded) struct StubSamples {
    @Test func aStub() async throws {
        let stub = StubTransport()
        stub.on(.GET, "/api/brewers", reply: .status(503), .json([["name": "Heron"]]))
        stub.on(.POST, "/api/brewers") { request in .json(request.bodyJSON, status: 201) }

        let clock = InstantClock()
        var service = WebService(baseURLString: "https://brew.example/api")
        service.transport = stub
        service.middleware = [.retry(clock: clock)]

        let brewers = try await service.GET("/brewers", parameters: ["state": "NY"]).decoded([Brewer].self)
        #expect(brewers.count == 1)
        #expect(clock.sleeps.count == 1)
        #expect(stub.requests.map(\.query) == [["state": "NY"], ["state": "NY"]])
    }
}
