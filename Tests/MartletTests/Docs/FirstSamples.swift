import Martlet
import MartletTesting
import Testing

// The samples of the articles on first steps, requests, handlers, JSON, errors and API clients.

private func awaitingAModel() async throws {
    nonisolated struct Brewer: Codable { let name: String }

    let service = WebService(baseURLString: "https://brew.example/api/v2")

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

private func verbs(name: String, brewer: Brewer) async throws {
    var service = WebService(baseURLString: "https://brew.example/api/v2")
    service.options = [.Header("X-Client", "ios"), .Timeout(.seconds(30))]

    let found: [Brewer] = try await service.GET("/brewers", parameters: ["state": "NY"]).decoded()
    let saved: Brewer = try await service.PUT("/brewers/\(segment: name)", options: [.BodyJSON(brewer)]).decoded()
    let listing = try await service.request(Request.Method("PROPFIND"), "/files").value
    print(found, saved, listing)
}

private func sendingLater(service: WebService, statusURL: URL) async throws {
    let request = try service.makeRequest(.GET, "/brewers", parameters: ["state": "NY"])
    let brewers: [Brewer] = try await service.request(request).decoded()
    let status = try await service.request(URLRequest(url: statusURL)).value
    print(brewers, status)
}

private func handlers(service: WebService) {
    service.GET("/brewers")
        .response { data, response in print(response.statusCode, data.count) }
        .responseJSON { json in print(json[0]["name"]) }
        .responseJSON { (brewers: [Brewer]) in print(brewers) }
        .responseString(queue: .global()) { text in print(text) }
        .responseError { error in print(error) }

    service.GET("/brewers").responseResult { result in
        switch result {
        case .success(let response): print(response.statusCode)
        case .failure(let error): print(error)
        }
    }
}

private func awaiting(service: WebService) async throws {
    let brewers = try await service.GET("/brewers").decoded([Brewer].self)

    let response = try await service.GET("/brewers").value
    print(response.statusCode, response.headers["etag"] ?? "", try response.text())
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

private func charset(service: WebService) async throws {
    let text = try await service.GET("/menu.txt").decoded { try $0.text(charset: "Shift_JIS") }
    print(text)
}

private func coding(service: inout WebService) async throws {
    service.coding = .snakeCase.readingDates(.rfc3339, .secondsSince1970)
        .writingDates(.day(in: .gmt), forKeys: ["birthday"])

    let old: Brewer = try await service.GET("/legacy", options: [.Coding(.standard)]).decoded()
    print(old)

    service.coding = JSONCoding(
        decoder: { $0.dateDecodingStrategy = .iso8601 }, encoder: { $0.dateEncodingStrategy = .iso8601 })

    service.coding = .snakeCase.lenient { loss in print(loss.path, loss.message) }
}

private func envelope(service: WebService) async throws {
    let brewers = try await service.GET("/brewers").decoded([Brewer].self, at: "ocs", "data")
    print(brewers)
}

private func editing(service: WebService) async throws {
    var json: JSON = try await service.GET("/feed").decoded()
    for entry in json["entries"] { print(entry["id"]) }
    for (name, count) in json["counts"].members { print(name, count) }
    json["entries"][0]["name"] = "Heron"
    let author: Brewer = try json["author"].decode()
    print(author)
}

private func catching(service: WebService) async {
    do {
        print(try await service.GET("/brewers").decoded([Brewer].self))
    } catch let error as ServiceError where error.kind == .timedOut {
        print("The server is slow. Try again later.")
    } catch {
        print(error)
    }
}

extension WebService {
    func brewers(in state: String) -> ServiceTask { GET("/brewers", parameters: ["state": state]) }
}

extension ServiceTask {
    func responseBrewerList(_ handler: @escaping @MainActor ([Brewer]) -> Void) -> Self {
        responseJSON([Brewer].self, at: "brewers", handler: handler)
    }
}

private func ownClient(service: WebService) {
    service.brewers(in: "Vermont")
        .responseBrewerList { brewers in print(brewers.count) }
        .responseError { error in print(error) }
}

/// Keeps the endpoints' names from those of other tests.
private enum Endpoints {
    struct GetBrewer: Endpoint {
        typealias Output = Brewer
        let id: Int
        var path: String { "/brewers/\(id)" }
    }

    struct AddBrewer: Endpoint {
        typealias Output = Void
        let body: Brewer
        let path = "/brewers"
        let method = Request.Method.POST
        let query = ["notify": true]
    }

    static func sending(service: WebService) async throws {
        try await service.send(AddBrewer(body: Brewer(name: "Heron"))).value
        let brewer = try await service.send(GetBrewer(id: 7)).value
        print(brewer)
    }

    static func chaining(service: WebService) {
        service.send(AddBrewer(body: Brewer(name: "Heron")))
            .uploadProgress { progress in print(progress.completed) }
            .then { service.send(GetBrewer(id: 7)) }
            .then { brewer in print(brewer.name) }
            .catch { error in print(error) }
            .finally { print("done") }
    }

    static func sendingMany(service: WebService, ids: [Int]) async throws {
        for try await result in service.send(each: ids.lazy.map(GetBrewer.init), maxConcurrent: 16) {
            switch result {
            case .success(let brewer): print(brewer.name)
            case .failure(let error): print(error)
            }
        }
    }
}

protocol BillingEndpoint: Endpoint {}

extension BillingEndpoint {
    var baseURL: URL? { URL(string: "https://billing.example") }
    var apiVersion: String? { "v2" }
    var headers: [String: String] { ["X-Team": "billing"] }
}

private func environments() {
    let local = WebService(environment: .development("http://localhost:8080", headers: ["X-Env": "dev"]))
    let live = WebService(environment: .production("https://brew.example"))
    print(local, live)
}

private func paging(service: WebService) async throws {
    for try await brewer in service.pages("/brewers", parameters: ["per_page": 100]).items(Brewer.self) {
        print(brewer.name)
    }

    let pages = service.pages("/search", by: .cursor("after", at: "meta", "next"))
    for try await brewer in pages.items(Brewer.self, at: "data", "brewers") { print(brewer.name) }
}

private func ownErrors(service: inout WebService) async throws {
    struct APIError: Error, Decodable { let errorMessage: String }

    service.mapError = { error in error.responseBody(as: APIError.self) ?? error }

    do {
        print(try await service.GET("/brewers").decoded([Brewer].self))
    } catch let error as APIError {
        print(error.errorMessage)
    }

    service.GET("/brewers")
        .responseJSON { (brewers: [Brewer]) in print(brewers) }
        .responseError(APIError.self) { error in print(error.errorMessage) }
        .responseError { error in print(error) }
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
