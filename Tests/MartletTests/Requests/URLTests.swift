import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct URLTests {
    @Test(arguments: [
        ("https://h.test/api/v2", "/users", "https://h.test/api/v2/users"),
        ("https://h.test/api/v2/", "/users", "https://h.test/api/v2/users"),
        ("https://h.test/api/v2", "users/", "https://h.test/api/v2/users/"),
        ("https://h.test/api/v2", "", "https://h.test/api/v2"),
        ("https://h.test", "", "https://h.test"),
        ("https://h.test/a?k=1", "?n=2", "https://h.test/a?k=1&n=2"),
        ("https://h.test", "/my files/é?a=%20&b[]=1", "https://h.test/my%20files/%C3%A9?a=%20&b%5B%5D=1"),
        ("https://h.test", "/100%/%4", "https://h.test/100%25/%254"),
        ("https://h.test", "/a\r\nX: y", "https://h.test/a%0D%0AX:%20y"),
        ("https://h.test", "/a/\u{301}?\u{301}", "https://h.test/a/%CC%81?%CC%81"),
        ("https://h.test/api", "https://cdn.test/x", "https://cdn.test/x"),
        ("https://h.test", "//other.test/x", "https://h.test//other.test/x"),
        ("https://h.test", "@other.test", "https://h.test/@other.test"),
        ("https://h.test/v1", "models:list", "https://h.test/v1/models:list"),
        ("https://h.test", "/u/\(segment: "a/b?c")", "https://h.test/u/a%2Fb%3Fc"),
        ("https://h.test", "/dav/C# notes?q=#1", "https://h.test/dav/C%23%20notes?q=%231"),
        ("https://h.test", "https://h.test/a#b", "https://h.test/a#b"),
        ("https://h.test", "/f/\(path: "Notes/C# & more?.txt")", "https://h.test/f/Notes/C%23%20%26%20more%3F.txt"),
        ("https://h.test", "\(path: "https://cdn.test/100%41/")", "https://h.test/https%3A//cdn.test/100%2541/"),
        ("https://h.test", "/s?q=\(segment: "")&n=1", "https://h.test/s?q=&n=1"),
        ("https://h.test", "/a..b/...", "https://h.test/a..b/..."),
        ("  HTTP://H.test:80/A \n", "/b", "http://h.test/A/b"),
        ("http://[::1]:8080", "/b", "http://[::1]:8080/b"),
        ("https://bücher.test", "/b", "https://xn--bcher-kva.test/b"),
    ])
    func joins(base: String, path: String, expected: String) async throws {
        #expect(try await sent(base) { $0.GET(path, parameters: [:]) }.url.absoluteString == expected)
    }

    @Test func queriesAreKept() async throws {
        let request = try await sent("https://h.test?k=1&n=0") { $0.GET("/s?cursor=a%2Bb", parameters: ["n": 5]) }
        #expect(request.url.absoluteString == "https://h.test/s?k=1&cursor=a%2Bb&n=5")
    }

    @Test(arguments: [
        "/a/../b", ".", "/%2e%2E/b", "/a/.%2e", "/u/\(segment: "..")", "https://h.test/./x", "/f/\(path: "a/../b")",
        "https://cdn.test/\(path: "../b")",
    ])
    func dotSegmentsAreInvalid(path: String) async {
        let (stub, service) = stubbed()
        await expectFailure(.invalidRequest, "segment") { try await service.GET(path).value }
        #expect(stub.requests.isEmpty)
    }

    @Test(arguments: [
        "/users/\(segment: "")", "/users/\(segment: "")/keys", "/users/\(segment: "").json", "\(segment: "")",
        "/files/\(path: "")", "/files/\(path: "/")", "https://cdn.test/\(segment: "")",
    ])
    func anEmptyValueIsRefused(path: String) async {
        struct Versioned: Endpoint {
            let path: String
            var apiVersion: String? { "v2" }
        }
        let (stub, service) = stubbed()
        await expectFailure(.invalidRequest, "is empty") { try await service.DELETE(path).value }
        await expectFailure(.invalidRequest, "is empty") {
            try await service.PUT(options: [.Header("Destination", path)]).value
        }
        await expectFailure(.invalidRequest, "is empty") { try await service.send(Versioned(path: path)).value }
        await expectFailure(.invalidRequest, "is empty") { try await sent("https://h.test/" + path) { $0.DELETE() } }
        #expect(stub.requests.isEmpty)
    }

    @Test(arguments: [
        ("api.test", "http://"), ("localhost:8080", "http://"), ("ftp://h", "ftp"), ("file:///x", "file"),
        ("", "empty"),
        ("http://", "no host"), ("http://a b", "host"), ("http://h:99999", "port"), ("http://[::x]", "host"),
        ("http://a\\@b", "backslash"),
    ])
    func badBases(base: String, cause: String) async {
        await expectFailure(.invalidRequest, cause) { try await sent(base) { $0.GET("/x") } }
    }

    @Test func credentialsInTheBaseBecomeBasic() async throws {
        let request = try await sent("https://ada:p%40ss@h.test") { $0.GET("/x") }
        #expect(request.url.absoluteString == "https://h.test/x")
        #expect(request.headers["authorization"] == "Basic " + "ada:p@ss".data.base64EncodedString())
    }

    @Test(arguments: ["https://cdn.test/x", "http://h.test/x", "https://h.test:8443/x", "https://h.test.evil.test/x"])
    func defaultsStayWithTheirOrigin(url: String) async throws {
        let defaults: [Request.Option] = [.Header("X-Key", "k"), .Query(["key": "k"])]
        let foreign = try await sent("https://u:p@h.test?b=1", defaults: defaults) { $0.GET(url) }
        #expect(foreign.url.absoluteString == url && foreign.headers.isEmpty)
        let own = try await sent("https://u:p@h.test?b=1", defaults: defaults) { $0.GET("https://H.test:443/x") }
        #expect(own.url.query == "b=1&key=k" && own.headers.count == 2)
    }
}
