import Martlet
import MartletTesting
import Testing

/// What servers send although they should not, and what they expect back.
@Suite(.bounded) struct RealServerHabitTests {
    #if os(Linux)
        @Test(arguments: Wire.allCases, ["gzip", "deflate", "br", "zstd"])
        func aMislabelledRedirectOrFailureKeepsItsStatus(
            wire: Wire, coding: String
        ) async throws {
            let (server, service) = try wire.connect()
            server.on(
                .GET, "/old",
                reply: .text("Moved", status: 302, headers: ["Content-Encoding": coding, "Location": "/new"]))
            server.on(
                .GET, "/new",
                reply: .text("<html>Bad gateway</html>", status: 502, headers: ["Content-Encoding": coding]))
            let error = await expectFailure(.status, "502") { try await service.GET("/old").value }
            if !wire.isLimited { #expect(try error?.response?.text() == "<html>Bad gateway</html>") }
        }
    #endif

    @Test func dotsAreResolvedOnlyWhereThereIsNoBaseToLeave() async throws {
        struct Elsewhere: Endpoint {
            let path = "/../admin"
            let baseURL: URL? = URL(string: "https://cdn.test/img")
        }
        #expect(
            try await sent { $0.GET("https://cdn.test/img/../up/./a.jpg") }.url.absoluteString
                == "https://cdn.test/up/a.jpg")
        let (_, service) = stubbed("https://h.test/api")
        for path in ["../a", "https://h.test/api/../a", "https://cdn.test/u/\(segment: "..")/a"] {
            await expectFailure(.invalidRequest, "segment") { try await service.GET(path).value }
        }
        await expectFailure(.invalidRequest, "segment") { try await service.send(Elsewhere()).value }
    }

    @Test(arguments: [
        ("http://api.test", "https://api.test", true), ("http://api.test:8080", "https://api.test:8080", false),
        ("http://api.test", "https://api.test:8443", false), ("http://api.test", "https://www.api.test", false),
        ("http://10.0.0.1", "https://10.0.0.1", true),
    ])
    func credentialsFollowAnUpgradeToTLS(base: String, target: String, isKept: Bool) async throws {
        var (stub, service) = stubbed(base)
        stub.on(.GET, "/me", reply: .redirect(to: target + "/secure", status: 301))
        stub.on(.GET, "/secure") { .status($0.headers["Authorization"] == "Bearer old" ? 401 : 200) }
        service.cache = nil
        service.middleware = [.bearer(token: "old") { _ in "new" }]
        _ = try await service.GET("/me").value
        #expect(stub.requests.last?.headers["Authorization"] == (isKept ? "Bearer new" : nil))
    }

    @Test func aRevalidationPassesTheCachesOnTheWay() async throws {
        #expect(
            try await sent { $0.GET(options: [.CachePolicy(.reloadRevalidatingCacheData)]) }.headers["Cache-Control"]
                == "max-age=0")
    }

    @Test(arguments: [
        ("http://localhost:8080", true), ("http://127.0.0.1", true), ("http://[::1]", true),
        ("http://127.h.test", false),
    ])
    func aSecureCookieGoesBackToThisMachine(address: String, isSent: Bool) {
        let jar = CookieJar()
        jar.store("a=1; Secure", from: URL(string: address)!)
        #expect(jar.cookies(for: URL(string: address)!).isEmpty != isSent)
    }

    @Test(arguments: [("a.b.co.uk", "b.co.uk"), ("10.0.0.1", "10.0.0.1")])
    func aDomainThatIsNoSuffixIsAccepted(host: String, domain: String) {
        #expect(CookieJar().store("a=1; Domain=\(domain)", from: URL(string: "https://\(host)")!))
    }

    #if os(Linux)
        @Test(arguments: [
            ("www.nhs.uk", "nhs.uk", false), ("a.herokuapp.com", "herokuapp.com", false), ("www.go.ro", "go.ro", true),
            ("a.s3.amazonaws.com", "amazonaws.com", false),
        ])
        func thePublicSuffixListDecides(host: String, domain: String, isAccepted: Bool) {
            #expect(CookieJar().store("a=1; Domain=\(domain)", from: URL(string: "https://\(host)")!) == isAccepted)
        }

        @Test func furtherCodings() async throws {
            let (server, service) = try Wire.curl.connect()
            func fetch(_ data: Data, _ coding: String) async throws -> Response {
                server.on(.GET, "/", reply: .data(data, headers: ["Content-Encoding": coding]))
                return try await service.GET().value
            }
            #expect(try await fetch(Compressed.frames, "zstd").text() == Compressed.text)
            #expect(try await fetch(Compressed.zeros, "zstd").data == Data(count: 1 << 20))
            #expect(try await fetch(Compressed.samples[0].data, "aws-chunked,gzip").text() == Compressed.text)
            await expectFailure(.decoding, "Content-Encoding compress") {
                try await fetch(Data([0x1F, 0x9D]), "compress").json()
            }
        }

        @Test(arguments: [[0xE4], [0xC3, 0xA4]] as [[UInt8]]) func aHeadersBytesGoBackAsTheyCame(odd: [UInt8])
            async throws
        {
            var (server, service) = try Wire.curl.connect()
            let folder = try Scratch()
            func raw(_ status: Int, _ field: String, length: Int = 2) -> Reply {
                let head =
                    "HTTP/1.1 \(status) X\r\n\(field)\r\nConnection: close\r\nContent-Length: \(length)\r\n\r\nhi"
                return .raw(Data(head.utf8.flatMap { $0 == UInt8(ascii: "@") ? odd : [$0] }))
            }
            // A test server shows both spellings alike, but keeps the bytes.
            func isLatin1(_ name: String) async throws -> Bool {
                let value = try #require(server.requests.last?.headers[name])
                #expect(value.contains("ä"))
                return server.requests.last?.headers.bytes(of: value).contains(0xE4) == true
            }
            server.on(.GET, "/a", reply: raw(302, "Set-Cookie: a=@\r\nLocation: /b/@"))
            server.on(.GET, "/b/*", reply: raw(200, "ETag: \"@\"\r\nCache-Control: no-cache"))
            server.on(.GET, "/file", reply: raw(200, "ETag: \"@\"", length: 4))
            service.cookies = CookieJar()
            service.cache = try ResponseCache(memoryCapacity: 0, diskCapacity: 1 << 20, directory: folder["cache"])
            _ = try await service.GET("/a").value
            service.cookies = try JSONDecoder().decode(CookieJar.self, from: JSONEncoder().encode(service.cookies))
            let response = try await service.GET("/a").value
            #expect(response.url.absoluteString.hasSuffix(odd.count == 1 ? "/b/%E4" : "/b/%C3%A4"))
            #expect(try await isLatin1("If-None-Match") == (odd.count == 1))
            for _ in 0..<2 { _ = try? await service.GET("/file", options: [.Download(to: folder["file"])]).value }
            #expect(try await isLatin1("If-Range") == (odd.count == 1))
            #expect(try await isLatin1("Cookie") == (odd.count == 1))
        }
    #endif
}
