import Martlet
import Testing

/// Makes each response two seconds old, which is how long nginx lets those under `/expires` live.
private struct Aging: Transport {
    let next: any Transport

    var cacheIdentity: String { next.cacheIdentity }

    func send(_ request: Request) async throws -> Response {
        var response = try await next.send(request)
        response.headers["Age"] = "2"
        return response
    }
}

@Suite(.bounded, .needs(.httpbin, .nginx, .files)) struct CacheInteropTests {
    @Test(arguments: transports) func nginxRevalidatesAndExpires(transport: any Transport) async throws {
        let name = "cached-\(UUID())"
        let service = Server.nginx.service(Aging(next: transport))
        func get(_ place: String) async throws -> String {
            let response = try await service.GET("/\(place)/\(name)").value
            return "\(try response.text()) \(response.source)"
        }
        try Data("one".utf8).write(to: Server.file("www/" + name))
        #expect(try await [get("revalidate"), get("revalidate")] == ["one network", "one revalidated"])
        try Data("second".utf8).write(to: Server.file("www/" + name))
        #expect(
            try await [get("revalidate"), get("expires"), get("fresh")] == [
                "second network", "second network", "second network",
            ])
        #expect(try await [get("expires"), get("fresh")] == ["second revalidated", "second cache"])
    }

    @Test(
        arguments: transports,
        [("/cache", Response.Source.revalidated), ("/etag/abc", .revalidated), ("/cache/60", .cache)])
    func httpbinCaching(transport: any Transport, example: (path: String, source: Response.Source)) async throws {
        let service = Server.httpbin.service(transport)
        let (first, second) = try await (service.GET(example.path).value, service.GET(example.path).value)
        #expect(second.source == example.source && second.data == first.data && second.statusCode == 200)
    }

    @Test(arguments: transports) func httpbinCookies(transport: any Transport) async throws {
        var service = Server.httpbin.service(transport)
        service.cookies = CookieJar()
        #expect(try await service.GET("/cookies/set?a=1&b=2").value.json()["cookies"] == ["a": "1", "b": "2"])
        #expect(try await service.GET("/cookies/delete?a").value.json()["cookies"] == ["b": "2"])
    }

    @Test(arguments: transports) func httpbinImages(transport: any Transport) async throws {
        let service = Server.httpbin.service(transport)
        for (format, size) in [("png", [100, 100]), ("jpeg", [239, 178]), ("webp", [274, 367])] {
            let image = try await service.GET("/image/" + format).value.image()
            #expect(image.format.rawValue == format && [image.width, image.height] == size)
        }
        await #expect(throws: ServiceError.self) { try await service.GET("/image/svg").value.image() }
    }
}
