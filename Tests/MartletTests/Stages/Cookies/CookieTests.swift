import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct CookieTests {
    let jar = CookieJar()

    func header(_ url: String, _ jar: CookieJar? = nil) -> String {
        (jar ?? self.jar).cookies(for: URL(string: url)!).map { "\($0.name)=\($0.value)" }.joined(separator: "; ")
    }

    @Test(arguments: [
        ("a=1", "https://www.h.test/x/z", true), ("a=1", "http://www.h.test:81/x", true),
        ("a=1", "https://www.h.test/xy", false),
        ("a=1", "https://www.h.test/", false), ("a=1", "https://sub.www.h.test/x", false),
        (" a = 1 ; Path=/", "https://www.h.test", true),
        ("a=1; Path=nonsense", "https://www.h.test/x", true), ("a=1; Path=/p/", "https://www.h.test/p", false),
        ("a=1; Domain=.H.test", "https://other.h.test/x", true), ("a=1; Domain=h.test", "https://oh.test/x", false),
        ("a=1; Domain=test", "https://www.h.test/x", false), ("a=1; Domain=else.test", "https://else.test/x", false),
        ("a=1; SECURE", "http://www.h.test/x", false), ("a=1; Secure", "https://www.h.test/x", true),
        ("a=1; Max-Age=0", "https://www.h.test/x", false), ("a=1; Max-Age=-5", "https://www.h.test/x", false),
        ("a=1; Max-Age=soon", "https://www.h.test/x", true),
        ("a=1; Max-Age=99999999999999999999", "https://www.h.test/x", true),
        ("a=1; Expires=Thu, 01-Jan-70 00:00:01 GMT", "https://www.h.test/x", false),
        ("a=1; expires=2999 dec 9 1:2:3", "https://www.h.test/x", true),
        ("a=1; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT", "https://www.h.test/x", true),
        ("a=1; Expires=30 Feb 2001 00:00:00", "https://www.h.test/x", true),
    ])
    func scope(field: String, url: String, isSent: Bool) {
        jar.store(field, from: URL(string: "https://www.h.test/x/y")!)
        #expect(header(url) == (isSent ? "a=1" : ""))
    }

    @Test(arguments: [
        ("a", "https://h.test"), ("=1", "https://h.test"), ("a=1\r\nX: y", "https://h.test"),
        ("a=1; Domain=co.uk", "https://h.co.uk"),
        ("a=1; Domain=0.0.1", "http://127.0.0.1"), ("__Secure-a=1; Secure", "http://h.test"),
        ("__Host-a=1; Secure", "https://h.test"),
        ("a=" + String(repeating: "x", count: 4096), "https://h.test"),
    ])
    func refused(field: String, url: String) { #expect(!jar.store(field, from: URL(string: url)!) && jar.all.isEmpty) }

    @Test func orderReplacementAndRemoval() {
        let (secure, plain) = (URL(string: "https://h.test")!, URL(string: "http://h.test")!)
        for field in ["a=1", "b=\"x y\"; Secure", "c=3; Path=/p", "a=2", "d=4", "d=; Max-Age=0"] {
            jar.store(field, from: secure)
        }
        jar.store("b=forged", from: plain)
        #expect(header("https://h.test/p") == "c=3; a=2; b=\"x y\"" && !"\(jar.all)".contains("x y"))
        jar.removeAll { $0.name == "a" }
        #expect(jar.all.map(\.name) == ["b", "c"])
        jar.removeAll()
        #expect(jar.all.isEmpty)
    }

    @Test func isBounded() {
        for index in 0..<200 { jar.store("n\(index)=1", from: URL(string: "https://h.test")!) }
        #expect(jar.all.count == 180 && jar.all.first?.name == "n20")
        for index in 0..<3000 { jar.store("a=1", from: URL(string: "https://h\(index).test")!) }
        #expect(
            (2700...3000).contains(jar.all.count) && header("https://h.test").isEmpty
                && header("https://h2999.test") == "a=1")
    }

    @Test(arguments: Wire.allCases) func everyHopCountsOnceAJarIsSet(wire: Wire) async throws {
        var (server, service) = try wire.connect()
        let cookies: Request.Headers = [
            "Set-Cookie": "a=1; Expires=Fri, 01 Jan 2999 00:00:00 GMT", "Set-Cookie": "b=2,3", "Location": "/home",
        ]
        server.on(.GET, "/login", reply: .status(302, headers: cookies))
        server.on(.GET, "/home") { .text($0.headers["Cookie"] ?? "none") }
        #expect(try await service.GET("/login").value.text() == "none")
        service.cookies = jar
        #expect(try await service.GET("/login").value.text() == "a=1; b=2,3")
        #expect(try await service.GET("/home", options: [.Header("Cookie", "a=own")]).value.text() == "a=own; b=2,3")
    }

    @Test func aCachedReplySetsNoCookie() async throws {
        var service = stubbed(reply: .status(200, headers: ["Set-Cookie": "a=1", "Cache-Control": "max-age=600"])).1
        service.cookies = jar
        _ = try await service.GET().value
        jar.removeAll()
        #expect(try await service.GET().value.source == .cache && jar.all.isEmpty)
    }

    /// The text as version 1 wrote it, which every later Martlet must read.
    @Test func isCodable() throws {
        let text =
            #"{"cookies":[{"domain":"h.test","expires":9e9,"name":"a","path":"/","secure":true,"subdomains":true,"value":"1"}],"version":1}"#
        let kept = try JSONDecoder().decode(CookieJar.self, from: text.data)
        #expect(header("https://www.h.test", kept) == "a=1" && header("http://h.test", kept) == "")
        let current = text.replacingOccurrences(of: #""version":1"#, with: #""version":2"#)
        #expect(try JSON(data: JSONEncoder().encode(kept)) == JSON(data: current.data))
        #expect(throws: DecodingError.self) {
            try JSONDecoder().decode(CookieJar.self, from: #"{"version":3,"cookies":[]}"#.data)
        }
    }
}
