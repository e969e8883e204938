import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct PagingKindTests {
    static let count: @Sendable (Response) throws -> Int = { try $0.json()["items"].array?.count ?? 0 }
    let next = Paging.nextURL { try $0.json()["next"].string }

    private func items(_ pages: ServiceSequence<Response>) async throws -> [Int] {
        try await pages.items(Int.self, at: "items").reduce(into: []) { $0.append($1) }
    }

    @Test func aNextURLKeepsCredentialsAtHome() async throws {
        var (stub, service) = stubbed()
        service.options = [.Header("X-Key", "k")]
        stub.on(.GET, "/a", reply: .json(["items": [1], "next": "b?p=2"]))
        stub.on(.GET, "/b", reply: .json(["items": [2], "next": "https://other.test/c"]))
        stub.on(.GET, "/c", reply: .json(["items": [3], "next": nil]))
        #expect(try await items(service.pages("/a", by: next)) == [1, 2, 3])
        #expect(stub.requests.map { $0.headers["X-Key"] } == ["k", "k", nil])
        stub.on(.GET, "/b", reply: .json(["items": [2], "next": "/a"]))
        await expectFailure(.tooManyRedirects, "loop") { try await items(service.pages("/a", by: next)) }
        stub.on(.GET, "/b", reply: .json(["items": [2], "next": "http://h.test/c"]))
        await expectFailure(.status, "https to http") { try await items(service.pages("/a", by: next)) }
    }

    @Test(arguments: [Reply.json(["items": []]), .json(["items": nil]), .status(404)]) func pageNumbersRunToTheEnd(
        end: Reply
    ) async throws {
        let (stub, service) = stubbed()
        stub.on(.GET, "/", reply: .json(["items": [1, 2]]), .json(["items": [3]]), end)
        #expect(
            try await items(service.pages(parameters: ["q": "a"], by: .pageNumber("page", count: Self.count))) == [
                1, 2, 3,
            ])
        #expect(stub.requests.map(\.url.query) == ["q=a&page=1", "q=a&page=2", "q=a&page=3"])
    }

    @Test func anOffsetStartsWhereTheRequestDoes() async throws {
        let (stub, service) = stubbed()
        stub.on(.GET, "/", reply: .json(["items": [1, 2]]), .json(["items": [3]]), .json(["items": []]))
        let paging = Paging.offset("skip", count: Self.count)
        #expect(try await items(service.pages(parameters: ["skip": 40], by: paging)) == [1, 2, 3])
        #expect(stub.requests.map(\.url.query) == ["skip=40", "skip=42", "skip=43"])
        await expectFailure(.invalidRequest, "skip") {
            try await items(service.pages(parameters: ["skip": "x"], by: paging))
        }
    }

    @Test func aServerThatIgnoresTheNumberOrLacksTheListIsAnError() async throws {
        let paging = Paging.pageNumber("page", count: Self.count)
        await expectFailure(.tooManyRedirects, "ignore") {
            try await items(stubbed(reply: .json(["items": [1]])).1.pages(by: paging))
        }
        await expectFailure(.status, "404") { try await items(stubbed(reply: .status(404)).1.pages(by: paging)) }
    }

    @Test func aStreamTellsItsRetry() async throws {
        let (_, service) = stubbed(
            reply: .text(
                "data: a\n\nretry: 1500\ndata: b\n\nid: 7\nretry: 20\n\n",
                headers: ["Content-Type": "text/event-stream"]))
        let stream = try await service.stream()
        #expect(try await stream.events.reduce(into: []) { $0.append($1.retry) } == [nil, .milliseconds(1500)])
        #expect(stream.retry == .milliseconds(20))
        #expect(stream.lastEventID == "7")
    }
}
