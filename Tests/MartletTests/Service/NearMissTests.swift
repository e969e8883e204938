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

/// Endpoints whose members have nearly the types that the protocol asks for.
@Suite(.bounded) struct NearMissTests {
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

    @Test func aNameThatMeansSomethingElseIsLeftAlone() async throws {
        struct OwnBody: Post {
            var parameters: [String: Any] { ["a": 1] }
            var options: [Request.Option] { [.BodyJSON(parameters)] }
        }
        struct Call: Get {
            var method: String { "eth_call" }
            private let parameters = Brewer(name: "a")
            private let headers = ["name", "state"]
        }
        struct OwnQuery: Post {
            var parameters: [String: String] { ["a": "1"] }
            var options: [Request.Option] { [.Query(parameters)] }
        }
        struct OwnUses: Endpoint {
            var apiVersion: String { "2024-06-20" }
            var baseURL: String { "https://h.test" }
            let method = "delete"
            var path: String { baseURL + "/b" }
            var headers: [String: String] { ["Version": apiVersion] }
            var parameters: [String: Any]? { ["method": method] }
        }
        #expect(try await sent { $0.request(OwnQuery()) }.body == nil)
        #expect(try await sent { $0.request(OwnUses()) }.url.absoluteString == "https://h.test/b?method=delete")
        #expect(try await sent { $0.request(OwnBody()) }.bodyText == #"{"a":1}"#)
        #expect(try await sent { $0.request(Call()) }.url.absoluteString == "https://h.test/a")
    }

    @Test func whatWouldGoElsewhereIsRefused() async {
        struct Version: Get { var apiVersion: String { "v2" } }
        struct Base: Get { var baseURL: URL { URL(string: "https://other.test")! } }
        struct BaseText: Get { var baseURL: String { "https://other.test" } }
        struct Verb: Get { var method: String { "post" } }
        struct MaybeVerb: Get { var method: Request.Method? { .PUT } }
        struct Fields: Get { var headers: Request.Headers { ["A": "1"] } }
        let (stub, service) = stubbed()
        let cases: [(any Endpoint, String)] = [
            (Version(), "apiVersion as String?"), (Base(), "baseURL as URL?"), (BaseText(), "baseURL as URL?"),
            (Verb(), "method as Request.Method"), (MaybeVerb(), "method as Request.Method"),
            (Fields(), "headers as [String: String]"),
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
