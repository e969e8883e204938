import Martlet
import Testing

@Suite(.needs(.httpbin)) struct HttpbinTests {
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

    @Test(arguments: transports, [("/gzip", "gzipped"), ("/deflate", "deflated"), ("/brotli", "brotli")])
    func compression(transport: any Transport, example: (path: String, flag: String)) async throws {
        #expect(try await Server.httpbin.service(transport).GET(example.path).value.json()[example.flag] == true)
    }

    @Test(arguments: transports) func failures(transport: any Transport) async throws {
        let service = Server.httpbin.service(transport)
        #expect(try await failure(of: service.GET("/status/418"))?.response?.text().contains("teapot") == true)
        #expect(await failure(of: service.GET("/basic-auth/a/b"))?.response?.statusCode == 401)
        #expect(await failure(of: service.GET("/delay/2", options: [.Timeout(.milliseconds(200))]))?.kind == .timedOut)
    }
}
