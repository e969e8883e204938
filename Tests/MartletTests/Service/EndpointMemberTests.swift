import Martlet
import MartletTesting
import Testing

private protocol Post: Endpoint {}

extension Post {
    var path: String { "/a" }
    var method: Request.Method { .POST }
}

private protocol Get: Endpoint {}

extension Get {
    var path: String { "/a" }
}

private protocol Signed: Get {}

extension Signed {
    var headers: [String: String]? { ["Authorization": "Bearer t"] }
    var parameters: [String: String] { ["a": "1"] }
}

private protocol Team: Get {}

extension Team {
    var headers: [String: String] { ["X-Team": "t"] }
    var parameters: [String: Any]? { ["page": 1] }
}

private protocol Enveloped: Get {}

extension Enveloped where Output: Decodable {
    func decode(_ response: Response) throws -> Output { try response.decode(at: "data") }
}

private struct Filter: Encodable {
    var state = "NY"
}

/// A member with one of `Endpoint`'s names is sent or refused, whatever its type.
@Suite(.bounded) struct EndpointMemberTests {
    @Test func parametersAndQueryTakeAModelOrItems() async throws {
        struct Purge: Endpoint {
            let path = "/a", method = Request.Method.DELETE
            let parameters: Filter
        }
        struct Form: Post {
            let parameters: [URLQueryItem]? = [.init(name: "z", value: "1"), .init(name: "a", value: "2")]
        }
        struct Queried<Query: Sendable>: Post {
            let query: Query
            let parameters = ["p": 1]
        }
        #expect(try await sent { $0.request(Purge(parameters: Filter())) }.url.query == "state=NY")
        #expect(try await sent { $0.request(Form()) }.bodyText == "z=1&a=2")
        let endpoints: [any Endpoint] = [
            Queried(query: Filter()), Queried(query: Filter?.some(Filter())), Queried(query: ["state": "NY"]),
            Queried(query: [URLQueryItem(name: "state", value: "NY")]), Queried(query: ["state": "NY"] as JSON),
            Queried(query: Filter() as any Encodable & Sendable),
            Queried(query: ["state": "NY", "city": nil] as [String: (any Sendable)?]),
        ]
        for endpoint in endpoints {
            let request = try await sent { $0.request(endpoint) }
            #expect(request.url.query == "state=NY", "\(endpoint)")
            #expect(request.bodyText == "p=1")
        }
        #expect(try await sent { $0.request(Queried(query: Filter?.none)) }.url.query == nil)
        #expect(try await sent { $0.request(endpoints[0], options: [.Query(["state": "VT"])]) }.url.query == "state=VT")
    }

    @Test func aBodyIsSent() async throws {
        struct Stored<Body: Sendable>: Post { let body: Body }
        struct Opaque: Post { var body: some Encodable { Filter() } }
        struct Erased: Post { var body: (any Encodable)? { Filter() } }
        struct Loose: Post { var body: [String: Any] { ["state": "NY"] } }
        struct Lazy: Post { lazy var body = Filter() }
        struct Throwing: Post { var body: JSON { get throws { try JSON(data: #"{"state":"NY"}"#.data) } } }
        enum Case: Post {
            case body(Filter)
            var body: Filter? { if case .body(let filter) = self { filter } else { nil } }
        }
        for endpoint: any Endpoint in [
            Stored(body: Filter()), Opaque(), Erased(), Loose(), Lazy(), Throwing(), Case.body(Filter()),
        ] {
            let request = try await sent { $0.request(endpoint) }
            #expect(request.bodyText == #"{"state":"NY"}"#, "\(endpoint)")
            #expect(request.headers["Content-Type"] == "application/json")
        }
        #expect(try await sent { $0.request(Stored(body: [Filter()])) }.bodyText == #"[{"state":"NY"}]"#)
        #expect(try await sent { $0.request(Stored(body: [Int]())) }.bodyText == "[]")
        #expect(try await sent { $0.request(Stored(body: Data?.some("raw".data))) }.bodyText == "raw")
        #expect(try await sent { $0.request(Stored(body: Filter?.none)) }.body == nil)
        #expect(try await sent(defaults: [.BodyText("default")]) { $0.request(Stored(body: [1])) }.bodyText == "[1]")
    }

    @Test func genericCodeGetsAnEndpointsOwnBody() async throws {
        struct Stored: Post { let body = Filter() }
        struct Wrapper<Base: Endpoint>: Post {
            let base: Base
            var body: some Any {
                get throws {
                    var base = base
                    return try base.body
                }
            }
        }
        #expect(try await sent { $0.request(Wrapper(base: Stored())) }.bodyText == #"{"state":"NY"}"#)
    }

    @Test func aBodyInOptionsWins() async throws {
        struct Wrapped: Post {
            let body = Filter()
            var options: [Request.Option] { [.BodyJSON(["filter": body])] }
        }
        struct Upload: Post { let body = MultipartForm() }
        #expect(try await sent { $0.request(Wrapped()) }.bodyText == #"{"filter":{"state":"NY"}}"#)
        #expect(try await sent { $0.request(Upload(), options: [.BodyText("a")]) }.bodyText == "a")
    }

    @Test func textAndNumbersAreTheEndpointsOwn() async throws {
        struct Comment<Own: Sendable>: Post {
            let body: Own, query: Own
            let parameters = ["p": 1]

            init(_ own: Own) { (body, query) = (own, own) }
        }
        for endpoint: any Endpoint in [
            Comment("a"), Comment(String?.some("a")), Comment("a"[...]), Comment(1), Comment(0.5), Comment(Decimal(1)),
            Comment(true),
        ] {
            let request = try await sent { $0.request(endpoint) }
            #expect(request.url.query == nil)
            #expect(request.bodyText == "p=1")
        }
    }

    @Test func eachMemberIsEvaluatedOnce() async throws {
        struct Counted: Endpoint {
            let log = Log<String>()
            var path: String { read("/a") }
            var method: Request.Method { read(.GET) }
            var parameters: [String: Any]? { read(["a": 1]) }
            var query: [String: Int] { read(["b": 2]) }
            var body: [Int] { read([3]) }
            var headers: [String: String]? { read(["A": "1"]) }
            var options: [Request.Option] { read([]) }
            var apiVersion: String? { read("v2") }
            var baseURL: URL? { read(URL(string: "https://other.test")) }

            func read<Value>(_ value: Value, name: String = #function) -> Value {
                log.add(name)
                return value
            }
        }
        let endpoint = Counted()
        #expect(try await stubbed().1.send(endpoint).response.url.absoluteString == "https://other.test/v2/a?a=1&b=2")
        #expect(
            endpoint.log.all.sorted() == [
                "apiVersion", "baseURL", "body", "headers", "method", "options", "parameters", "path", "query",
            ])
    }

    @Test func aMemberThatIsNilSendsNothing() async throws {
        struct Empty: Post {
            var headers: [String: String]?, options: [Request.Option]?
            var parameters: Filter?, query: [URLQueryItem]?, body: Data?
        }
        let request = try await sent { $0.request(Empty()) }
        #expect(request.url.absoluteString == "https://h.test/a")
        #expect(request.headers.isEmpty)
        #expect(request.body == nil)
    }

    @Test func aMembersOwnErrorFailsTheRequest() async {
        struct Unsigned: Get { var headers: [String: String] { get throws { throw Oops() } } }
        await #expect(throws: Oops()) { try await sent { $0.request(Unsigned()) } }
    }

    @Test func anyDictionaryIsSentAsParameters() async throws {
        struct Plain: Post { var parameters: [String: Any] { ["a": 1] } }
        struct WithNil: Post { var parameters: [String: Any?]? { ["a": 1, "b": nil] } }
        struct PlainWithNil: Post { var parameters: [String: Any?] { ["a": 1, "b": nil] } }
        struct Texts: Post { var parameters: [String: String]? { ["a": "1"] } }
        struct Stored: Post { let parameters = ["a": 1] }
        for endpoint: any Endpoint in [Plain(), WithNil(), PlainWithNil(), Texts(), Stored()] {
            #expect(try await sent { $0.request(endpoint) }.bodyText == "a=1", "\(endpoint)")
        }
    }

    @Test func aProtocolOfYourOwnMayMissToo() async throws {
        struct Me: Signed {}
        let request = try await sent { $0.request(Me()) }
        #expect(request.headers["Authorization"] == "Bearer t")
        #expect(request.query == ["a": "1"])

        struct Mine: Team {
            var headers: [String: String]? { ["X-Me": "m"] }
            var parameters: [String: Any] { ["a": 1] }
            var options: [Request.Option]? { [.Header("X-Option", "o")] }
        }
        let merged = try await sent { $0.request(Mine()) }
        #expect(merged.headers == ["X-Me": "m", "X-Team": "t", "X-Option": "o"])
        #expect(merged.query == ["a": "1", "page": "1"])
    }

    @Test func parametersBesideABodyAreRefused() async {
        struct DryRun: Post {
            let parameters = ["dry_run": "true"]
            var options: [Request.Option] { [.BodyJSON(Filter())] }
        }
        struct Both: Post { let parameters = Filter(), body = Filter() }
        for endpoint: any Endpoint in [DryRun(), Both()] {
            await expectFailure(.invalidRequest, "name them query") { try await sent { $0.request(endpoint) } }
        }
    }

    @Test func whatCannotBeSentIsRefused() async {
        struct Version: Get { var apiVersion: String { "v2" } }
        struct Base: Get { var baseURL: URL { URL(string: "https://other.test")! } }
        struct BaseText: Get { var baseURL: String { "https://other.test" } }
        struct Verb: Get { var method: String { "post" } }
        struct MaybeVerb: Get { var method: Request.Method? { .PUT } }
        struct Fields: Get { var headers: Request.Headers { ["A": "1"] } }
        enum Verbs: String, Encodable { case get, post }
        struct OwnVerb: Get { let method = Verbs.get }
        struct Loose: Get { var headers: [String: Any] { [:] } }
        struct Settings: Get { let options = ["fast": true] }
        struct Segments: Get { let path = ["a", "b"] }
        struct Given<Parameters: Sendable>: Post { let parameters: Parameters }
        struct Queried<Query: Sendable>: Get { let query: Query }
        struct Sent<Body: Sendable>: Post { let body: Body }
        struct Form: Post { let body = Filter(), options: [Request.Option] = [.ParameterEncoding(.Percent)] }
        struct Beside: Team { let parameters = Filter() }
        let (stub, service) = stubbed()
        let cases: [(any Endpoint, String)] = [
            (Version(), "apiVersion as String?"), (Base(), "baseURL as URL?"), (BaseText(), "baseURL as URL?"),
            (Verb(), "method as Request.Method"), (MaybeVerb(), "method as Request.Method"),
            (Fields(), "headers as [String: String]"), (OwnVerb(), "OwnVerb.method as Request.Method"),
            (Loose(), "headers as [String: String]"), (Settings(), "options as [Request.Option]"),
            (Segments(), "path as String"), (Given(parameters: "a=1"), "parameters as a dictionary"),
            (Given(parameters: Data()), "parameters as a dictionary"),
            (Given(parameters: Oops()), "an Encodable model"),
            (Queried(query: Oops()), "query as a dictionary"), (Queried(query: Verbs.get), "this Verbs has none"),
            (Queried(query: ["a"]), "needs named values"), (Sent(body: MultipartForm()), ".Multipart"),
            (Sent(body: URL(fileURLWithPath: "/a")), ".BodyFile"), (Beside(), "beside its protocol's"),
            (Form(), "body as parameters"),
        ]
        for (endpoint, advice) in cases {
            await expectFailure(.invalidRequest, advice) { try await service.request(endpoint).value }
        }
        #expect(stub.requests.isEmpty)
    }

    @Test func callersStillGetTheRealMembers() {
        struct Right: Post {
            var apiVersion: String? { "v2" }
            var headers: [String: String] { ["A": "1"] }
            var parameters: [String: Any]? { ["a": 1] }
        }
        func facts(_ endpoint: some Endpoint) -> [Bool] {
            let version = endpoint.apiVersion
            return [
                endpoint.apiVersion == "v2", version == "v2", endpoint.headers.count == 1, endpoint.headers["A"] == "1",
                endpoint.parameters != nil, "\(endpoint.method)" == "POST", endpoint.baseURL == nil,
            ]
        }
        #expect(facts(Right()) == Array(repeating: true, count: 7))
        let erased: any Endpoint = Right()
        #expect(erased.apiVersion == "v2")
        #expect(erased.parameters?.count == 1)
        #expect(erased.headers == ["A": "1"])
        #expect(erased.method == .POST)
        #expect(erased.baseURL == nil)
        #expect(Right().apiVersion == "v2")
    }

    @Test func aLabelledDecodeIsUsedOrRefused() async throws {
        struct Wrapped: Get {
            typealias Output = Brewer
            func decode(response: Response) throws -> Brewer { Brewer(name: try decode(response).name + "!") }
        }
        struct Both: Get {
            func decode(_ response: Response) throws -> Int { try decode(response: response) + 1 }
            func decode(response: Response) throws -> Int { 1 }
        }
        struct NoOutput: Get { func decode(response: Response) throws -> Int { 1 } }
        let (stub, service) = stubbed(reply: .json(["name": "a"]))
        await expectFailure(.invalidRequest, "as decode(_:)") { try await service.send(NoOutput()).value }
        #expect(stub.requests.isEmpty)
        #expect(try await service.send(Wrapped()).value.name == "a!")
        #expect(try await service.send(Both()).value == 2)
    }

    @Test func aRequestFromALabelledDecodeUsesItToo() async throws {
        struct Follow: Get {
            typealias Output = Int
            var next: @Sendable () -> Void = {}

            func decode(response: Response) throws -> Int {
                next()
                return 42
            }
        }
        let service = stubbed(reply: .json(1)).1
        let inner = Log<ValueTask<Int>>()
        #expect(try await service.send(Follow { inner.add(service.send(Follow())) }).value == 42)
        #expect(try await inner.all.first?.value == 42)
    }

    @Test func aDecodeThatWouldNeverBeCalledIsRefused() async {
        struct Optional: Get {
            typealias Output = Brewer
            func decode(_ response: Response) throws -> Brewer? { nil }
        }
        struct Labelled: Get {
            typealias Output = Brewer
            func decode(response: Response) throws -> [Brewer] { [] }
        }
        let (stub, service) = stubbed()
        await expectFailure(.invalidRequest, "decode(_:) as returning Brewer") {
            try await service.send(Optional()).value
        }
        await expectFailure(.invalidRequest, "returning its Output") { try await service.send(Labelled()).value }
        #expect(stub.requests.isEmpty)
    }

    @Test func anOutputMayBeGenericAndItsDecodeAProtocols() async throws {
        struct Fetch<Output: Decodable & Sendable>: Get {}
        struct Inner<Output: Decodable & Sendable>: Enveloped {}
        struct Plain: Enveloped {}
        let service = stubbed(reply: .json(["data": 1])).1
        #expect(try await service.send(Fetch<[String: Int]>()).value == ["data": 1])
        #expect(try await service.send(Inner<Int>()).value == 1)
        #expect(try await service.send(Plain()).value == 1)
    }

    @Test(arguments: [("pong", "pong"), (#""a\n""#, "a\n"), (#""Hi," she said"#, #""Hi," she said"#), ("", "")])
    func aStringIsTheText(body: String, expected: String) async throws {
        struct Ping: Get { typealias Output = String }
        #expect(try await stubbed(reply: .text(body)).1.send(Ping()).value == expected)
        struct MaybePing: Get { typealias Output = String? }
        #expect(try await stubbed(reply: .text(body)).1.send(MaybePing()).value == (body.isEmpty ? nil : expected))
    }

    @Test func aURLIsTheDownloadedFile() async throws {
        struct File: Get { typealias Output = URL }
        let scratch = try Scratch()
        let service = stubbed(reply: .text(#""https://h.test/b""#)).1
        #expect(try await service.send(File(), options: [.Download(to: scratch["a"])]).value == scratch["a"])
        #expect(scratch.names == ["a"])
        #expect(try await service.send(File()).value.absoluteString == "https://h.test/b")
    }
}
