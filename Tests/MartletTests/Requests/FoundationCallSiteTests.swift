import Martlet
import MartletTesting
import Testing

/// The call sites that take a `URL`, a `URLRequest`, query items or several headers.
@Suite(.bounded) struct FoundationCallSiteTests {
    let items = [
        URLQueryItem(name: "z", value: "C++ & é"), URLQueryItem(name: "a b", value: "1"),
        URLQueryItem(name: "z", value: ""), URLQueryItem(name: "flag", value: nil),
    ]
    let written = "z=C%2B%2B%20%26%20%C3%A9&a%20b=1&z=&flag"

    func url(_ text: String) throws -> URL { try #require(URL(string: text)) }

    @Test func everyVerbTakesAURLAndQueryItems() async throws {
        let (stub, service) = stubbed()
        let (target, model, items) = (
            try url("https://h.test/a"), Brewer(name: "n"), [URLQueryItem(name: "name", value: "n")]
        )
        let tasks = [
            service.GET(target, parameters: ["name": "n"]), service.GET(target, parameters: model),
            service.GET("/a", parameters: items),
            service.HEAD(target, parameters: ["name": "n"]), service.HEAD(target, parameters: model),
            service.HEAD("/a", parameters: items),
            service.POST(target, parameters: ["name": "n"]), service.POST(target, parameters: model),
            service.POST("/a", parameters: items),
            service.PUT(target, parameters: ["name": "n"]), service.PUT(target, parameters: model),
            service.PUT("/a", parameters: items),
            service.PATCH(target, parameters: ["name": "n"]), service.PATCH(target, parameters: model),
            service.PATCH("/a", parameters: items),
            service.DELETE(target, parameters: ["name": "n"]), service.DELETE(target, parameters: model),
            service.DELETE("/a", parameters: items),
            service.OPTIONS(target, parameters: ["name": "n"]), service.OPTIONS(target, parameters: model),
            service.OPTIONS("/a", parameters: items),
            service.request(.PUT, target, parameters: ["name": "n"]), service.request(.PUT, target, parameters: model),
            service.request(.PUT, "/a", parameters: items),
        ]
        var methods: [String] = []
        for task in tasks {
            let request = try #require(try await task.value.request)
            #expect(request.path == "/a")
            #expect(request.url.query ?? request.bodyText == "name=n")
            methods.append(request.method.rawValue)
        }
        #expect(
            methods == ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "PUT"].flatMap { [$0, $0, $0] })
        #expect(stub.requests.count == tasks.count)
    }

    @Test(arguments: [
        ("https://h.test/x%2Fy?a=%2B#top", "https://h.test/x%2Fy?a=%2B&key=k"),
        ("https://cdn.test/x", "https://cdn.test/x"),
        ("/a%20b?c=1#top", "https://h.test/api/a%20b?c=1&key=k"),
    ])
    func aURLGoesWhereItSays(given: String, expected: String) async throws {
        let target = try url(given)
        let request = try await sent("https://h.test/api", defaults: [.Query(["key": "k"])]) { $0.GET(target) }
        #expect(request.url.absoluteString == expected)
    }

    @Test(arguments: ["mailto:a@h.test", "localhost:8080/a", "//cdn.test/a", "file:///etc/hosts", "ftp://h.test/a"])
    func anotherKindOfURLIsRefused(given: String) async {
        await expectFailure(.invalidRequest, "http") { try await stubbed().1.GET(url(given)).value }
    }

    @Test func sequencesAndSocketsTakeAURL() async throws {
        let (stub, service) = stubbed(reply: .text("data: a\n\n", headers: ["Content-Type": "text/event-stream"]))
        stub.onWebSocket("/socket") { try await $0.send("a") }
        let (target, socket) = (try url("https://h.test/a"), try url("wss://h.test/socket"))
        #expect(try await service.stream(.GET, target).data() == "data: a\n\n".data)
        #expect(try await service.stream(URLRequest(url: target)).data() == "data: a\n\n".data)
        #expect(try await service.events(target).first { _ in true }?.data == "a")
        #expect(try await service.pages(target).first { _ in true }?.url == target)
        #expect(try await service.webSocket(socket).response.statusCode == 101)
        #expect(try await service.webSockets(socket).first { _ in true }?.response.statusCode == 101)
    }

    @Test func aLiteralBesideAURLKeepsItsValues() async throws {
        let target = try url("https://h.test/a")
        let mixed = try await sent { $0.GET(target, parameters: ["id": 1, "ratio": 0.5]) }
        #expect(mixed.url.query == "id=1&ratio=0.5")
        let loose = try await sent { $0.GET(target, parameters: ["a": nil, "b": true, "c": [1]]) }
        #expect(loose.url.query == "b=true&c=1")
        #expect(try await sent { $0.GET(target, parameters: [:]) }.url == target)
    }

    @Test func aURLRequestGetsTheServicesDefaults() async throws {
        var native = URLRequest(url: try url("https://h.test/a"))
        native.httpMethod = "PUT"
        native.httpBody = "b".data
        let request = try await sent(defaults: [.Header("A", "1")]) { $0.request(native) }
        #expect(request.method == .PUT)
        #expect(request.bodyText == "b")
        #expect(request.headers["A"] == "1")
    }

    @Test func headersActAsEachAlone() async throws {
        let dictionary = ["B": "own"]
        let request = try await sent(defaults: [.Headers(["A": "1", "B": "2", "C": "3"])]) {
            $0.GET(options: [.Headers(dictionary), .Headers(["c": "x", "c": "y"])])
        }
        #expect(request.headers == ["A": "1", "B": "own", "c": "x", "c": "y"])
        #expect(try await sent(defaults: [.Headers(dictionary)]) { $0.GET("https://cdn.test") }.headers.isEmpty)
        #expect("\(Request.Option.Headers(["Key": "secret"]))" == "Headers(Key)")
        await expectFailure(.invalidRequest, "line break") {
            try await sent { $0.GET(options: [.Headers(["A": "1\r\nB: 2"])]) }
        }
    }

    @Test(arguments: Wire.allCases) func itemsKeepTheirOrderOnTheWire(wire: Wire) async throws {
        let (server, service) = try wire.connect()
        server.on(.POST, "/", reply: .status(200))
        _ = try await service.POST(parameters: items, options: [.Query(items), .ArrayEncoding(.Commas)]).value
        #expect(server.requests.map(\.url.query) == [written])
        #expect(server.requests.map(\.bodyText) == [written])
    }

    @Test func itemsDisplaceAndAreDisplacedByName() async throws {
        let defaults: [Request.Option] = [.Query(["z": 0, "t": [1, 2], "key": "k"])]
        let request = try await sent("https://h.test?flag=no", defaults: defaults) {
            $0.GET("/?p=1", parameters: items + [URLQueryItem(name: "t[]", value: "3")], options: [.Query(["a b": 2])])
        }
        #expect(request.url.query == "p=1&a%20b=2&key=k&z=C%2B%2B%20%26%20%C3%A9&z=&flag&t%5B%5D=3")
        #expect(try await sent(defaults: [.Query(items)]) { $0.GET("/?z=1") }.url.query == "z=1&a%20b=1&flag")
    }

    @Test func itemsAreNotJSON() async {
        await expectFailure(.invalidRequest, "cannot be sent as JSON") {
            try await sent(defaults: [.ParameterEncoding(.JSON)]) { $0.POST(parameters: items) }
        }
    }

    @Test func aDurationIsRefusedInAQueryOrAForm() async throws {
        struct Range: Encodable { var steps: [Duration?] = [.seconds(30)] }
        let step = ["step": Duration.seconds(30)]
        await expectFailure(.invalidRequest, "at step: a Duration") { try await sent { $0.GET(parameters: step) } }
        await expectFailure(.invalidRequest, "at step: a Duration") { try await sent { $0.POST(parameters: step) } }
        await expectFailure(.invalidRequest, "at steps[0]: a Duration") {
            try await sent { $0.GET(options: [.Query(Range())]) }
        }
        let json = try await sent { $0.POST(options: [.BodyJSON(step)]) }
        #expect(try json.bodyJSON.decode() == step)
    }
}
