import Martlet
import MartletTesting
import Testing

// The call sites that the design fixes. They must keep compiling as written, with no warning.

private struct BrewerPage: Decodable { let brewers: [Brewer] }
private struct APIProblem: Decodable { let message: String }
private enum ModelError: Error { case unreadable }

extension Brewer {
    fileprivate static func list(from json: JSON) -> [Brewer]? { try? json["brewers"].decode([Brewer].self) }
}

extension WebService {
    fileprivate func search(name: String) -> ServiceTask { GET("/brewers", parameters: ["name": name]) }
}

extension ServiceTask {
    fileprivate func responseAsBrewers(_ handler: @escaping @MainActor ([Brewer]) -> Void) -> Self {
        responseJSON { json in
            if let brewers = Brewer.list(from: json) {
                handler(brewers)
            } else {
                self.throwError(ModelError.unreadable)
            }
        }
    }
}

private struct MySource: SessionDataTaskDataSource {
    func dataTaskWithRequest(
        _ request: URLRequest, completion: @escaping @Sendable (Data?, URLResponse?, (any Error)?) -> Void
    ) -> URLSessionDataTask? {
        URLSession.shared.dataTask(with: request, completionHandler: completion)
    }
}

@Suite(.bounded) @MainActor struct ChainCallSites {
    static let kept: [Request.Option] = [
        .IdleTimeout(.seconds(5)), .AcceptStatus(200..<600), .FollowRedirects(false), .MaxResponseSize(1 << 20),
    ]

    @Test func theChain() async throws {
        final class Label { var text = "" }
        let (key, state, name, data, label, background) = ("k", "ny", "a/b", Data(), Label(), DispatchQueue.global())
        let (server, log) = (try TestServer(), Log<String>())
        server.on(nil, "/**", reply: .json(["brewers": [["name": "Heron"]]]))

        var brews = WebService(baseURLString: "\(server.url)/api/v2")
        brews.options = [.Header("X-Client", "ios"), .Query(["key": key]), .Timeout(.seconds(30))]
        await brews.GET("/brewers", parameters: ["state": state, "open": true])
            .response { data, response in label.text = "\(response.statusCode)" }
            .responseJSON { json in log.add(json["brewers"][0]["name"].string ?? "") }
            .responseJSON { (page: BrewerPage) in log.add(page.brewers[0].name) }
            .responseJSON(BrewerPage.self) { log.add($0.brewers[0].name) }
            .responseString { text in log.add("\(text.count)") }
            .response(queue: background) { data, response in log.add("\(data.count)") }
            .responseError { error in log.add("\(error)") }
            .finished()
        #expect(label.text == "200" && log.all == ["Heron", "Heron", "Heron", "30", "30"])
        #expect(server.requests.first?.url.query == "key=k&open=true&state=ny")

        let loose: [String: Any]? = ["a": 1, "b": ["c"]]
        let tasks = [
            brews.GET(), brews.HEAD(), brews.POST(), brews.PUT(), brews.PATCH(), brews.DELETE(), brews.OPTIONS(),
            brews.request(Request.Method("PROPFIND"), "/files"),
            brews.GET("/brewers/\(segment: name)"),
            brews.POST("/brewers", parameters: ["name": name], options: [.ParameterEncoding(.JSON)]),
            brews.GET("/brews", parameters: nil, options: [.CachePolicy(.reloadIgnoringLocalCacheData)]),
            brews.PUT("/raw", options: [.Header(Request.Headers.contentType, Request.ContentType.json), .Body(data)]),
            brews.POST("/n", options: [.BodyJSON(["one", "two"])]),
            brews.POST("/n", options: [.BodyJSON(["a": 1, "b": ["c"]])]),
            brews.POST("/n", options: [.BodyJSON(loose ?? [:]), .Query(loose ?? [:])]),
            brews.GET(parameters: loose, options: Self.kept),
            brews.search(name: name).responseAsBrewers { log.add($0[0].name) },
        ]
        for task in tasks { #expect(try await task.value.statusCode == 200) }

        brews.dataTaskSource = MySource()
        brews.transport = URLSessionTransport()
        let task = brews.GET("/brewers")
        let response = try await task.value
        await task.finished()
        task.cancel()
        #expect(response.headers["etag"] == nil && response.headers.values(for: "Set-Cookie").isEmpty)
        #expect(try response.url.path == "/api/v2/brewers" && response.text().data == response.data)
        #expect(try response.json()["brewers"].decode([Brewer].self) == [Brewer(name: "Heron")])
    }

    @Test func errors() async throws {
        let service = stubbed(reply: .json(["message": "no"], status: 422)).1
        var problem: APIProblem?
        do {
            _ = try await service.GET().value
        } catch let error as ServiceError where error.kind == .status {
            problem = try error.response?.decode(APIProblem.self)
        }
        #expect(problem?.message == "no")
        var thrown: (any Error)?
        await stubbed().1.search(name: "a").responseAsBrewers { _ in }.responseError { thrown = $0 }.finished()
        #expect(thrown is ModelError)
    }
}
