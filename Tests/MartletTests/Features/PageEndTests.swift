import Martlet
import MartletTesting
import Testing

/// A list ends only where it is known to, and gives no item twice.
@Suite(.bounded) struct PageEndTests {
    static let numbered = Paging.pageNumber("page", count: PagingKindTests.count)

    /// The items that come from these replies, the last of which is repeated, and the error that ends them.
    private func read(_ replies: Reply..., by paging: Paging = .link, at key: String = "items") async -> (
        items: [Int], error: ServiceError?
    ) {
        let (stub, service) = stubbed()
        let served = Log<Void>()
        stub.on(.GET, "/**") { _ in
            defer { served.add(()) }
            return replies[min(served.all.count, replies.count - 1)]
        }
        var items: [Int] = []
        do {
            for try await item in service.pages(by: paging).items(Int.self, at: key).prefix(50) { items.append(item) }
            return (items, nil)
        } catch {
            return (items, error as? ServiceError)
        }
    }

    private func page(_ items: Int..., link: String? = nil) -> Reply {
        .json(["items": JSON(items.map { JSON($0) })], headers: link.map { ["Link": $0] } ?? [:])
    }

    @Test(arguments: [
        Reply.json([:]), .json(["kind": "drive#list", "info": ["total": 0]]), .json(["items": nil, "error": nil]),
        .status(204),
    ])
    func anEmptyPageMayLeaveItsArrayOut(empty: Reply) async {
        for result in [await read(empty), await read(empty, by: Self.numbered)] {
            #expect(result.items == [])
            #expect(result.error == nil)
        }
    }

    @Test(
        arguments: [["files": [1]], ["files": []], ["data": ["items": [1]]], ["items": 5], ["items": [:]], [1], "a"]
            as [JSON])
    func aMisspeltKeyIsStillAnError(body: JSON) async {
        #expect(await read(.json(body)).error?.message == "The page has no array at items")
    }

    @Test func onlyArraysInsideTheEnvelopeCount() async throws {
        func items(_ body: JSON) async throws -> [Int] {
            try await stubbed(reply: .json(body)).1.pages().items(Int.self, at: "data", "list").collected()
        }
        #expect(try await items(["data": [:], "links": ["a"]]) == [])
        await expectFailure(.decoding, "no array") { try await items(["dta": ["list": [1]]]) }
        await expectFailure(.decoding, "an error") { try await items(["data": ["list": nil], "errors": ["no"]]) }
    }

    @Test(arguments: [
        Reply.status(200), .text(" \n"), .text("\u{FEFF}"), .text("<html>Wi-Fi</html>"),
        .text("<html>nginx</html>", status: 404),
        .text("404 page not found", status: 404), .json(["ok": false, "error": "ratelimited"]),
    ])
    func whatIsNoPageIsAnError(stranger: Reply) async {
        let lenient = Paging.pageNumber("page") { (try? $0.json())?["items"].array?.count ?? 0 }
        let first = Reply.json(["items": [1], "next": "c"], headers: ["Link": "</2>; rel=next"])
        for paging in [.link, .cursor("after", at: "next"), lenient] {
            let result = await read(first, stranger, by: paging)
            #expect(result.items == [1])
            #expect(result.error?.response != nil)
        }
    }

    @Test func aBlankPageIsAnErrorOnlyAmidJSON() async throws {
        let (stub, service) = stubbed()
        await expectFailure(.decoding, "blank") { try await service.pages().items(Int.self).collected() }
        stub.on(.GET, "/", reply: .json([1], headers: ["Link": "</2>; rel=next"]))
        await expectFailure(.decoding, "blank") { try await service.pages().collected() }
        for end in [Reply.status(200), .text("<html>", status: 404)] {
            stub.on(.GET, "/", reply: .text("[info] a"), .text("7"), .text("b"), end)
            #expect(try await service.pages(by: .pageNumber("p") { $0.data.count }).collected().count == 3)
        }
    }

    @Test(arguments: [
        "/2; rel=\"next\"", "</2; rel=\"next\"", "</2>; rel='next'", "</2>; rel=\"next", "</2>, rel=next",
        "</2; rel=next, </9>; rel=last", "<?p=0; rel=prev, <?p=2>; rel=next", "</0>; rel=prev </2>; rel=next",
        "https://h.test/?p=2 REL=NEXT",
    ])
    func aNextLinkThatCannotBeParsedIsAnError(link: String) async {
        let result = await read(page(1, link: link))
        #expect(result.items == [1])
        #expect(result.error?.message.contains("Link header") == true)
    }

    @Test(arguments: [
        "</next?next=1>; rel=prev", #"</0>; title="a; rel=next"; rel=prev"#, "</0>; rel=next-archive", "broken",
        "</0>; rel=next; anchor=\"/other\"", "</_next/a.css>; rel=preload; as=style",
    ])
    func otherLinksEndTheList(link: String) async { #expect(await read(page(1, link: link)).error == nil) }

    @Test func aWrongCountIsAnError() async {
        let first = await read(page(1, 2), by: .offset("skip") { _ in 0 })
        #expect(first.error?.message.contains("length of 2") == true)
        let later = await read(page(1, 2), page(3), by: .pageNumber("page") { try PagingKindTests.count($0) / 2 })
        #expect(later.error?.message.contains("length of 1") == true)
        await expectFailure(.decoding, "counts 0") {
            try await stubbed(reply: .json([1])).1.pages(by: .pageNumber("page") { _ in 0 }).collected()
        }
    }

    @Test func aRepeatedPageEndsTheList() async {
        let echoes: [Reply] = (2...4).map { .json(["items": [3], "page": JSON($0)]) }
        let results = [
            await read(page(1, 2), page(3), by: Self.numbered),
            await read(page(1, 2), page(3), by: .offset("skip", count: PagingKindTests.count)),
            await read(page(1, 2), page(3), page(1, 2), by: Self.numbered),
            await read(
                page(1, 2, link: "<2>; rel=next"), page(3, link: "<3>; rel=next"), page(3, link: "<4>; rel=next"),
                page(3, link: "<5>; rel=next")),
            await read(page(1, 2, link: "<2>; rel=next"), page(3, link: "<3>; rel=next"), page(link: "<3>; rel=next")),
            await read(page(1, 2), echoes[0], echoes[1], echoes[2], by: Self.numbered),
        ]
        for result in results {
            #expect(result.items == [1, 2, 3])
            #expect(result.error == nil)
        }
    }

    @Test func twoPagesMayBeEqual() async {
        #expect(await read(page(0), page(0), page(1), page(1), page(), by: Self.numbered).items == [0, 0, 1, 1])
        #expect(await read(page(0, link: "</2>; rel=next"), page(0)).items == [0, 0])
    }

    @Test func emptyPagesMayLeadOn() async {
        let empty = (2...5).map { page(link: "<\($0)>; rel=next") }
        #expect(await read(empty[0], empty[1], empty[2], empty[3], page(1)).items == [1])
    }

    @Test func aLoopFailsBeforeAnItemComesTwice() async {
        let stuck = Reply.json(["items": [1], "next": "c"], headers: ["Link": "</c>; rel=next"])
        for paging in [Self.numbered, .link, .cursor("after", at: "next")] {
            let result = await read(stuck, by: paging)
            #expect(result.items == [1])
            #expect(result.error?.kind == .tooManyRedirects)
        }
    }
}
