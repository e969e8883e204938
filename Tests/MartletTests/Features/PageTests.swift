import Martlet
import MartletTesting
import Testing

extension AsyncSequence {
    func collected() async throws -> [Element] { try await reduce(into: []) { $0.append($1) } }
}

@Suite(.bounded) struct PageTests {
    @Test(arguments: [
        "<?page=2>; rel=\"next\"", "<https://h.test/repos?page=2>;REL=NEXT",
        "</a,b>; rel=prev, <repos?page=2>; rel=\"last next\"",
        #"</x>; title="a, \"<b>; rel=next"; rel=prev, </repos?page=2>; rel=next"#,
        "</x>; rel=next; anchor=\"/other\", </y>; rel=nextish, </repos?page=2>; rel=next",
    ])
    func followsLinksLazily(link: String) async throws {
        var (stub, service) = stubbed(reply: .json([1, 2], headers: ["Link": link]))
        stub.on(.GET, "/repos?page=2", reply: .json([3]))
        service.options = [.Query(["key": "k"])]
        for try await page in service.pages("/repos", parameters: ["per_page": 100]) {
            #expect(try page.decode([Int].self) == [1, 2])
            break
        }
        #expect(stub.requests.count == 1)
        #expect(
            try await service.pages("/repos", options: [.Header("A", "b")]).items(Int.self).collected() == [1, 2, 3])
        #expect(stub.requests.last?.url.query == "page=2&key=k" && stub.requests.last?.headers["A"] == "b")
    }

    @Test func followsACursor() async throws {
        let (stub, service) = stubbed(reply: .json(["data": ["list": [1]], "next": "a&b"]))
        stub.on(.GET, "/?after=a%26b", reply: .json(["data": ["list": []], "next": "c"]))
        stub.on(.GET, "/?after=c", reply: .json(["data": ["list": [2]], "next": ""]))
        let pages = service.pages(
            "/?after=0", parameters: ["n": 5], by: .cursor("after") { try $0.json()["next"].string })
        #expect(try await pages.items(Int.self, at: "data", "list").collected() == [1, 2])
        #expect(stub.requests.last?.url.query == "n=5&after=c")
        await expectFailure(.decoding, "no array at data") { try await pages.items(Int.self, at: "data").collected() }
    }

    @Test func aLoopIsAnError() async {
        let service = stubbed(reply: .json([1], headers: ["Link": "</again>; rel=next"])).1
        for paging in [Paging.link, .cursor("c") { _ in "same" }] {
            await expectFailure(.tooManyRedirects, "loop") { try await service.pages(by: paging).collected() }
        }
    }

    @Test func aLinkToAnotherOriginGetsNoCredentials() async throws {
        var (stub, service) = stubbed()
        stub.on(.GET, "/a", reply: .status(200, headers: ["Link": "<https://other.test/b>; rel=next"]))
        stub.on(.GET, "/plain", reply: .status(200, headers: ["Link": "<http://h.test/b>; rel=next"]))
        (service.options, service.middleware) = ([.Query(["key": "k"])], [.bearer(token: "t")])
        _ = try await service.pages("/a", options: [.Header("X-Key", "k")]).collected()
        #expect(stub.requests[1].url.absoluteString == "https://other.test/b" && stub.requests[1].headers.isEmpty)
        await expectFailure(.status, "https to http") { try await service.pages("/plain").collected() }
    }
}
