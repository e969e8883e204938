import Martlet
import MartletTesting
import Testing

private struct Status: Codable, Equatable {
    let userName: String?
}

/// Which part of a response is decoded, and by whose rules.
@Suite(.bounded) struct EnvelopeTests {
    private let ada = Status(userName: "ada")

    func service(_ body: String, coding: JSONCoding = .snakeCase) -> WebService {
        var service = stubbed(reply: .text(body)).1
        service.coding = coding
        return service
    }

    @MainActor @Test func everyWayOfDecodingTakesKeys() async throws {
        let task = service(#"{"meta":1,"the_ocs":{"data":[{"user_name":"ada"}]}}"#).GET()
        #expect(try await task.decoded([Status].self, at: "the_ocs", "data") == [ada])
        #expect(try await task.value.decode(at: "the_ocs", "data") == [ada])
        #expect(try await task.decoded(at: "meta") == 1)
        let log = Log<[Status]>()
        await task
            .responseJSON(at: "the_ocs", "data") { (list: [Status]) in log.add(list) }
            .responseJSON([Status].self, at: "the_ocs", "data", queue: .global()) { log.add($0) }
            .responseJSON(at: "the_ocs") { json in log.add(try json["data"].decode()) }
            .responseJSON(at: "the_ocs", queue: .global()) { json in log.add(try json["data"].decode()) }
            .finished()
        #expect(log.all == [[ada], [ada], [ada], [ada]])
    }

    @Test(arguments: [
        (#"{"ocs":{"data":[{},{"user_name":[]}]}}"#, "at ocs.data[1].userName: expected String"),
        (#"{"ocs":{"date":[]}}"#, "ocs.data is missing"), (#"{"error":1}"#, "ocs is missing"),
        (#"{"ocs":[]}"#, "at ocs: expected an object"), (#"{"ocs":null}"#, "ocs is null"),
        (#"{"ocs":{"data":[]},"a":01}"#, "Invalid JSON at line 1"), ("", "empty body"),
    ])
    func anErrorHasTheWholePath(body: String, cause: String) async {
        let error = await expectFailure(.decoding, cause) {
            try await service(body).GET().decoded([Status].self, at: "ocs", "data")
        }
        #expect(error?.response?.data == body.data)
    }

    @Test func anOptionalIsNilForNullAndNotForAMissingKey() async throws {
        #expect(try await service(#"{"data":null}"#).GET().decoded(Status?.self, at: "data") == nil)
        await expectFailure(.decoding, "data is missing") {
            try await service(#"{"error":1}"#).GET().decoded(Status?.self, at: "data")
        }
    }

    @Test func keysWorkWithFoundationsSettings() async throws {
        let json5 = JSONCoding(decoder: { $0.allowsJSON5 = true })
        #expect(try await service(#"{"é\n":[1]}"#, coding: json5).GET().decoded(at: "é\n") == [1])
        await expectFailure(.decoding, "Invalid JSON") {
            try await service("{a:[1]}", coding: json5).GET().decoded([Int].self, at: "a")
        }
    }

    @Test func itemsHaveWholePathsAndTheirSubclass() async throws {
        await expectFailure(.decoding, "at data[1]") {
            for try await _ in service(#"{"data":[{},1]}"#).pages().items(Status.self, at: "data") {}
        }
        let kind: Pet.Type = Dog.self
        var areDogs: [Bool] = []
        for try await pet in service("[{}]").pages().items(kind) { areDogs.append(pet is Dog) }
        areDogs.append(try await service("{}").GET().decoded(kind) is Dog)
        #expect(areDogs == [true, true])
    }

    @Test func aPagesErrorMasksItsSecrets() async {
        enum Cursor: String, Decodable { case end }
        let pages = service(#"["s3cret-t0ken-value"]"#).pages(
            options: [.Header("X-Key", "s3cret-t0ken-value")],
            by: .cursor("a") { try $0.json()[0].decode(Cursor.self).rawValue })
        let error = await expectFailure(.decoding, "GET https://h.test") { for try await _ in pages {} }
        #expect(error?.description.contains("s3cret") == false)
    }

    @Test(arguments: [1, 300]) func aPartOfAResponseKeepsTheServicesRules(count: Int) async throws {
        struct Wrapper: Decodable { let list: JSON }
        let list = Array(repeating: #"{"user_name":"ada"}"#, count: count).joined(separator: ",")
        let task = service(#"{"list":[\#(list)],"at":17}"#, coding: .snakeCase.readingDates(.secondsSince1970)).GET()
        var json = try await task.value.json()
        let parts = [
            json["list"], json["list"].detached(), try #require(json.object?["list"]), json.members[0].value,
            try await task.decoded(JSON.self)["list"], try await task.decoded(Wrapper.self).list,
        ]
        for part in parts {
            #expect(try part.decode() == Array(repeating: ada, count: count))
            #expect(try part.map { try $0.decode(Status.self) }.last == ada)
        }
        #expect(try json["at"].decode() == Date(timeIntervalSince1970: 17))
        #expect(try json["list"][0].decode(coding: .standard) == Status(userName: nil))
        json["list"][0]["user_name"] = "bo"
        #expect(try json["list"][0].decode() == Status(userName: "bo"))
    }

    @Test func oneRequestCanHaveItsOwnRules() async throws {
        var (stub, service) = stubbed()
        stub.on(.POST, "/") { .json($0.bodyJSON) }
        service.coding = .snakeCase
        service.options = [.Query(Status(userName: "default"))]
        let seen = Log<Status>()
        service.middleware = [.process { seen.add(try $0.decode()) }]
        let options: [Request.Option] = [.Query(["in": ada]), .BodyJSON(ada), .Coding(.standard)]
        #expect(try await service.POST(options: options).decoded() == ada)
        #expect(try await service.request(service.makeRequest(.POST, options: options)).decoded() == ada)
        #expect(try await service.POST(options: [.BodyJSON(ada)]).decoded() == ada)
        #expect(
            stub.requests.map(\.bodyText) == [#"{"userName":"ada"}"#, #"{"userName":"ada"}"#, #"{"user_name":"ada"}"#])
        #expect(stub.requests[0].query == ["in[userName]": "ada", "user_name": "default"])
        #expect(seen.all == [ada, ada, ada])
    }

    @Test func aCachedResponseFollowsEachRequestsRules() async throws {
        let (server, plain) = try Wire.allCases.last!.connect()
        server.on(.GET, "/", reply: .json(["user_name": "ada"], headers: ["Cache-Control": "max-age=60"]))
        #expect(try await plain.GET(options: [.Coding(.snakeCase)]).decoded() == ada)
        #expect(try await plain.GET().decoded() == Status(userName: nil))
        #expect(server.requests.count == 1)
    }

    @Test func textAndBytesAreTheBody() async throws {
        #expect(try await service("pong").GET().decoded(String.self) == "pong")
        #expect(try await service(#""a\n""#).GET().decoded(String.self) == "a\n")
        #expect(try await service("").GET().decoded(String?.self) == nil)
        #expect(try await service(#""YQ==""#).GET().decoded(Data.self) == #""YQ==""#.data)
        #expect(try await service("a").GET().decoded(Data?.self) == "a".data)
        #expect(try await service("").GET().decoded(Data?.self) == nil)
        let scratch = try Scratch()
        let download = service("a").GET(options: [.Download(to: scratch["a"])])
        #expect(try await download.decoded() == scratch["a"])
        await expectFailure(.invalidRequest, "downloaded") { try await download.decoded(Data.self) }
    }
}
