import Martlet
import MartletTesting
import Testing

@Suite(.bounded, .needs(.httpbin)) struct HttpbinTests {
    @Test(arguments: transports) func queriesFormsAndJSON(transport: any Transport) async throws {
        let service = Server.httpbin.service(transport)
        let parameters: [String: Any] = ["q": "C++ & Go = é?", "t": ["a", "b"]]
        let expected: JSON = ["q": "C++ & Go = é?", "t": ["a", "b"]]
        #expect(try await service.GET("/get", parameters: parameters).value.json()["args"] == expected)
        #expect(try await service.PATCH("/patch", parameters: parameters).value.json()["form"] == expected)
        #expect(try await service.DELETE("/delete", options: [.BodyJSON(parameters)]).value.json()["json"] == expected)
    }

    @Test(arguments: transports) func redirects(transport: any Transport) async throws {
        let service = Server.httpbin.service(transport)
        #expect(try await service.GET("/relative-redirect/20").value.url.path == "/get")
        #expect(await failure(of: service.GET("/absolute-redirect/21"))?.kind == .tooManyRedirects)
        let kept = service.POST("/redirect-to?url=/post&status_code=307", options: [.BodyJSON(["a": 1])])
        #expect(try await kept.value.json()["json"] == ["a": 1])
    }

    /// On the further libcurls that CI installs, Foundation has no Brotli.
    static let decompressing = transports.filter {
        ProcessInfo.processInfo.environment["MARTLET_OTHER_LIBCURL"] == nil || !($0 is URLSessionTransport)
    }

    @Test(arguments: decompressing, [("/gzip", "gzipped"), ("/deflate", "deflated"), ("/brotli", "brotli")])
    func compression(transport: any Transport, example: (path: String, flag: String)) async throws {
        #if !os(Linux)
            // Apple's URLSession takes Brotli only over https.
            if example.flag == "brotli" { return }
        #endif
        #expect(try await Server.httpbin.service(transport).GET(example.path).value.json()[example.flag] == true)
    }

    @Test(arguments: transports) func bearerAndBasic(transport: any Transport) async throws {
        var service = Server.httpbin.service(transport)
        service.middleware = [.bearer(token: "") { _ in "fresh" }]
        #expect(try await service.GET("/bearer").value.json()["token"] == "fresh")
        service.middleware = [.basic(user: "ada", password: "p:ss")]
        #expect(try await service.GET("/basic-auth/ada/p:ss").value.json()["authenticated"] == true)
    }

    @Test(arguments: transports) func retry(transport: any Transport) async {
        var service = Server.httpbin.service(transport)
        let clock = InstantClock()
        service.middleware = [.retry(maxAttempts: 4, clock: clock)]
        #expect(await failure(of: service.PUT("/status/503", parameters: ["a": 1]))?.response?.statusCode == 503)
        #expect(await failure(of: service.POST("/status/503"))?.response?.statusCode == 503)
        #expect(clock.sleeps.count == 3)
    }

    @Test(arguments: transports) func paging(transport: any Transport) async throws {
        let second = "/response-headers?n=2&Link=\(segment: "<get?n=3>; rel=next")"
        var paths: [String] = []
        let parameters = ["Link": "<\(second)>; rel=\"next\""]
        for try await page in Server.httpbin.service(transport).pages("/response-headers", parameters: parameters) {
            paths.append(page.url.path)
        }
        #expect(paths == ["/response-headers", "/response-headers", "/get"])
    }

    @Test(arguments: transports) func failures(transport: any Transport) async throws {
        let service = Server.httpbin.service(transport)
        #expect(try await failure(of: service.GET("/status/418"))?.response?.text().contains("teapot") == true)
        #expect(await failure(of: service.GET("/basic-auth/a/b"))?.response?.statusCode == 401)
        #expect(await failure(of: service.GET("/delay/2", options: [.Timeout(.milliseconds(200))]))?.kind == .timedOut)
    }
}
