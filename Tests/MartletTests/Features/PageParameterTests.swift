import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct PageParameterTests {
    private struct Search: Endpoint {
        let path = "/search"
        let method = Request.Method.POST
        var options: [Request.Option] = []
    }

    /// The requests for a list whose first page has this cursor.
    private func requests(
        cursor: JSON, _ options: [Request.Option] = [], in place: Paging.Place = .body
    ) async throws -> [Request] {
        var (stub, service) = stubbed()
        service.options = [.CompressBody(true)]
        stub.on(.POST, "/search", reply: .json(["meta": ["next": cursor]]), .json([:]))
        _ = try await service.pages(Search(options: options), by: .cursor("after", at: "meta", "next", in: place))
            .collected()
        return stub.requests
    }

    @Test(arguments: [
        #""a b""#: "a%20b", "7": "7", "0": "0", "123456789012345678901234567890": "123456789012345678901234567890",
    ])
    func aCursorIsTextOrANumber(written: String, sent: String) async throws {
        let cursor = try JSON(data: written.data)
        #expect(try await requests(cursor: cursor, in: .query).map(\.url.query) == [nil, "after=" + sent])
        let form = try await requests(
            cursor: cursor,
            [
                .BodyText("q=a+b&after=x"), .Header("Content-Type", "application/x-www-form-urlencoded"),
                .Header("Content-Length", "13"),
            ])
        #expect(form.map(\.bodyText) == ["q=a+b&after=x", "q=a+b&after=" + sent])
        let json = try await requests(cursor: cursor, [.BodyJSON(["q": 1])])
        #expect(json.map(\.bodyText) == [#"{"q":1}"#, #"{"q":1,"after":\#(written)}"#])
    }

    @Test(arguments: [nil, false, ""] as [JSON]) func theseEndTheList(cursor: JSON) async throws {
        #expect(try await requests(cursor: cursor).count == 1)
    }

    @Test func aJSONBodyTakesAnyCursorAtAnyDepth() async throws {
        let key: JSON = ["id": ["S": "a"]]
        let bare = try await requests(cursor: key)
        #expect(bare[1].bodyJSON == ["after": key])
        #expect(bare[1].headers.mediaType == "application/json")
        let graph = try await requests(cursor: "c", [.BodyJSON(["query": "q"])], in: .body(at: "variables"))
        #expect(graph[1].bodyJSON == ["query": "q", "variables": ["after": "c"]])
    }

    @Test func whatCannotBeSentIsAnError() async {
        await expectFailure(.decoding, "only in a JSON body") { try await requests(cursor: [1], in: .query) }
        await expectFailure(.decoding, "no cursor at meta.next") { try await requests(cursor: true) }
        await expectFailure(.decoding, "no cursor at next") {
            try await stubbed(reply: .json([1])).1.pages(by: .cursor("c", at: "next")).collected()
        }
        for body in [Request.Option.BodyJSON([1]), .BodyText("q"), .BodyStream(pieces("{}"))] {
            await expectFailure(.invalidRequest, "cannot go in the body") { try await requests(cursor: nil, [body]) }
        }
        await expectFailure(.invalidRequest, "POST") {
            try await stubbed().1.pages(by: .cursor("c", at: "next", in: .body)).collected()
        }
    }

    @Test func aCircleOfCursorsInABodyIsAnError() async {
        let service = stubbed(reply: .json(["next": 1])).1
        await expectFailure(.tooManyRedirects, "loop") {
            try await service.pages(Search(), by: .cursor("c", at: "next", in: .body)).collected()
        }
    }

    @Test(arguments: Wire.allCases) func anOffsetGoesInTheBodyToo(wire: Wire) async throws {
        let (server, service) = try wire.connect()
        server.on(.POST, "/search") { request in
            let from = request.bodyJSON["from"].int ?? 0
            return .json(["items": JSON((0..<12).dropFirst(from).prefix(4).map { JSON($0) })])
        }
        let pages = service.pages(
            Search(options: [.BodyJSON(["from": 2])]), by: .offset("from", in: .body, count: PagingKindTests.count))
        #expect(try await pages.items(Int.self, at: "items").collected() == Array(2..<12))
    }
}
