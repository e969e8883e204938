import Martlet
import MartletTesting
import Testing

struct User: Decodable, Equatable { let name: String }

struct Login: Endpoint {
    typealias Output = User
    let name: String
    let path = "/login"
    let method = Request.Method.POST
    var parameters: [String: Any]? { ["user": name] }
}

extension User {
    fileprivate struct Delete: Endpoint {
        typealias Output = Void
        let path = "/me"
        let method = Request.Method.DELETE
    }
}

private struct Inbox: Endpoint {
    typealias Output = [String]
    let user: User
    var path: String { "/inbox/\(segment: user.name)" }

    init(of user: User) { self.user = user }
}

private enum Router: Endpoint {
    case topFree, topPaid
    var path: String { self == .topFree ? "/free" : "/paid" }
}

private protocol Billing: Endpoint {}

extension Billing {
    var baseURL: URL? { URL(string: "https://u:p@pay.test/api?region=eu") }
    var apiVersion: String? { "v2" }
    var headers: [String: String] { ["X-Team": "billing"] }
}

@Suite(.bounded) @MainActor struct EndpointTests {
    let stub: StubTransport
    let service: WebService
    let log = Log<String>()

    init() {
        (stub, service) = stubbed(reply: .json(["name": "ada"]))
        stub.on(.GET, "/inbox/*", reply: .json(["hello"]))
    }

    @Test func outputsNeedNoDecode() async throws {
        struct Raw: Endpoint {
            typealias Output = Data
            let path = "/"
        }
        struct Whole: Endpoint {
            typealias Output = Response
            let path = "/"
        }
        struct Custom: Endpoint {
            let path = "/"
            func decode(_ response: Response) throws -> Int { response.statusCode }
        }
        #expect(try await service.send(Login(name: "ada")).value == User(name: "ada"))
        #expect(stub.requests[0].bodyText == "user=ada")
        #expect(try await service.send(Raw()).value == #"{"name":"ada"}"#.data)
        #expect(try await service.send(Whole()).value.statusCode == 200)
        #expect(try await service.send(Custom()).value == 200)
        #expect(try await service.send(Router.topPaid).value["name"] == "ada")
        try await service.send(User.Delete()).value
        await service.request(Router.topFree).responseJSON { json in log.add("\(json["name"])") }.finished()
        #expect(log.all == ["\"ada\""] && stub.requests.suffix(2).map(\.path) == ["/me", "/free"])
    }

    @Test func aRefiningProtocolGivesHostVersionAndHeaders() async throws {
        struct Invoices: Billing {
            let path = "/invoices?open=1"
            let options: [Request.Option] = [.Header("X-Own", "1")]
        }
        struct Versioned: Endpoint {
            let path = "/a"
            let apiVersion: String? = "v3"
        }
        var (stub, service) = stubbed("https://h.test/api?key=k")
        service.middleware = [.bearer(token: "t")]
        _ = try await service.send(Invoices()).value
        _ = try await service.send(Versioned()).value
        let urls = stub.requests.map(\.url.absoluteString)
        #expect(urls == ["https://pay.test/api/v2/invoices?region=eu&open=1", "https://h.test/api/v3/a?key=k"])
        #expect(stub.requests[0].headers == ["Authorization": "Basic dTpw", "X-Team": "billing", "X-Own": "1"])
        #expect(stub.requests[1].headers == ["Authorization": "Bearer t"])
    }

    @Test func aPropertyOfTheWrongTypeIsNotIgnored() async {
        struct Slip: Endpoint {
            let path = "/a"
            let apiVersion = "v2"
        }
        struct Verb: Endpoint { let path = "/a", method = "POST" }
        struct Fields: Endpoint { let path = "/a", headers: Request.Headers = ["A": "1"] }
        struct Payment: Endpoint { let path = "/a", method = "card" }
        await expectFailure(.invalidRequest, "Verb.method") { try await service.send(Verb()).value }
        await expectFailure(.invalidRequest, "Fields.headers") { try await service.send(Fields()).value }
        await expectFailure(.invalidRequest, "Payment.method") { try await service.send(Payment()).value }
        await expectFailure(.invalidRequest, "Slip.apiVersion as String?") { try await service.send(Slip()).value }
    }

    @Test func thenCatchFinally() async throws {
        func show(_ inbox: [String]) { log.add(inbox[0]) }
        try await service.send(Login(name: "ada"))
            .then { user in try await service.send(Inbox(of: user)).value }
            .then { inbox in show(inbox) }
            .catch { error in log.add("\(error)") }
            .finally { log.add("end") }
            .value
        let flattened = service.send(Login(name: "ada")).then { service.send(Inbox(of: $0)) }
        #expect(try await flattened.value == ["hello"])
        #expect(try await flattened.then { _ in service.GET() }.value.statusCode == 200)
        #expect(log.all == ["hello", "end"])
    }

    @Test func aValueHasItsResponse() async throws {
        let login = service.send(Login(name: "ada"))
        #expect(try await login.response.url.path == "/login")
        #expect(try await login.then { $0.name }.catch { _ in }.recover { _ in "" }.response.url.path == "/login")
        #expect(try await login.then { service.send(Inbox(of: $0)) }.finally {}.response.url.path == "/inbox/ada")
        #expect(try await login.then { _ in service.GET("/a") }.response.url.path == "/a")
        let failed = login.then { _ -> Int in throw Oops() }
        await #expect(throws: Oops()) { try await failed.response }
        await expectFailure(.invalidRequest, "has no response") { try await failed.recover { _ in 1 }.response }
        await expectFailure(.invalidRequest, "has no response") { try await ValueTask { 1 }.response }
    }

    @Test func aValueHasProgress() async throws {
        let (server, service) = try Wire.allCases.last!.connect()
        server.on(.POST, "/login", reply: .json(["name": "ada"]))
        let sizes = Log<Int64>()
        let task = service.send(Login(name: "ada"))
            .uploadProgress { sizes.add($0.completed) }
            .uploadProgress(queue: .global()) { sizes.add(100 + $0.completed) }
            .then { $0.name }
            .downloadProgress { sizes.add(200 + $0.completed) }
            .downloadProgress(queue: .global()) { sizes.add(300 + $0.completed) }
        #expect(try await task.value == "ada")
        try await eventually { Set(sizes.all).isSuperset(of: [8, 108, 214, 314]) }
    }

    @Test func failuresSkipToCatchAndRecover() async throws {
        let result = try await service.send(Login(name: "ada"))
            .then { _ -> Int in throw Oops() }
            .then { $0 + 1 }
            .catch { log.add("\($0)") }
            .recover { _ in 7 }
            .value
        #expect(result == 7 && log.all == ["Oops()"])
    }

    @Test(arguments: [0, 1, 2]) func cancelReachesTheRunningRequest(through: Int) async throws {
        let (server, service) = try Wire.allCases.last!.connect()
        server.on(.POST, "/login", reply: .json(["name": "ada"]))
        server.on(.GET, "/inbox/*", reply: .status(200).delayed(by: .seconds(50)))
        let head = service.send(Login(name: "ada"))
        let tail = head.then { service.send(Inbox(of: $0)) }
            .recover { _ in [] }
            .then { _ in log.add("then") }
            .catch { log.add("\($0.failure == .cancelled)") }
            .finally { log.add("finally \(Task.isCancelled)") }
        let waiter = Task { try await tail.value }
        try await eventually { server.requests.count == 2 }
        [head.cancel, tail.cancel, waiter.cancel][through]()
        await expectFailure(.cancelled) { try await waiter.value }
        try await eventually { server.openConnectionCount == 0 }
        #expect(log.all == ["true", "finally false"])
    }

    @Test func typedErrorBodies() async {
        struct Problem: Decodable { let message: String }
        stub.on(.GET, "/", reply: .json(["message": "no"], status: 422), .text("<html>", status: 502))
        for _ in 0..<2 {
            await service.GET().responseError(Problem.self) { log.add($0.message) }
                .responseError { log.add($0.responseBody(as: Problem.self)?.message ?? "other") }.finished()
        }
        #expect(log.all == ["no", "no", "other"])
    }

}

@Suite(.bounded) struct EnvironmentTests {
    @Test func environments() async throws {
        let stub = stubbed().0
        var service = WebService(environment: .production("https://h.test/v1", headers: ["X-Env": "prod"]))
        service.transport = stub
        service.options = [.Header("X-Other", "1")]
        _ = try await service.GET("/a").value
        #expect(stub.requests[0].path == "/v1/a" && stub.requests[0].headers == ["X-Env": "prod", "X-Other": "1"])
        #expect(WebService(environment: .custom("https://h.test", name: "staging")).environment?.name == "staging")
    }

    #if os(Linux) || os(macOS)
        @Test func developmentLogsToStandardError() async {
            let run = await #expect(processExitsWith: .success, observing: [\.standardErrorContent]) {
                var service = WebService(environment: .development("http://localhost:8080", headers: ["X-Env": "dev"]))
                service.transport = stubbed().0
                service.middleware = [.retry()]
                _ = try await service.GET("/a").value
            }
            let output = String(decoding: run?.standardErrorContent ?? [], as: UTF8.self)
            #expect(output.contains("<-- 200 GET http://localhost:8080/a"))
        }
    #endif
}
