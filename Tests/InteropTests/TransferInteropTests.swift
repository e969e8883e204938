import Martlet
import Testing

/// Asks for the same resource without its server's throttle.
private struct Unthrottled: Transport {
    let next: any Transport

    var cacheIdentity: String { next.cacheIdentity }

    func send(_ original: Request) async throws -> Response {
        var request = original
        let address = original.url.absoluteString.replacing("/slow/", with: "/").replacing("duration=2&", with: "")
        request.url = try #require(URL(string: address))
        var response = try await next.send(request)
        response.url = original.url
        return response
    }
}

@Suite(.bounded, .needs(.httpbin, .nginx, .files)) struct TransferInteropTests {
    let target = Server.file("download-\(UUID())")

    @Test(arguments: transports) func httpbinParsesOurForms(transport: any Transport) async throws {
        let numbers = Server.file("www/numbers.txt")
        var form = MultipartForm()
        form.append("Pale\r\n--ale é", name: "title")
        form.append(Data([0xFF, 0xD8]), name: "label", fileName: "12\" label.jpg", contentType: "image/jpeg")
        form.append(file: numbers, name: "tour")
        form.append(json: ["a": 1], name: "meta")
        let json = try await Server.httpbin.service(transport).POST("/post", options: [.Multipart(form)]).value.json()
        #expect(json["form"] == ["title": "Pale\r\n--ale é", "meta": #"{"a":1}"#])
        #expect(json["files"]["label"] == "data:image/jpeg;base64,/9g=")
        #expect(try json["files"]["tour"].string == String(contentsOf: numbers, encoding: .utf8))
    }

    @Test(arguments: transports) func httpbinStreams(transport: any Transport) async throws {
        let service = Server.httpbin.service(transport)
        let ids = try await service.stream(.GET, "/stream/20").jsonLines(JSON.self).reduce([]) { $0 + [$1["id"].int] }
        #expect(ids == Array(0..<20))
        let drip = try await service.stream(.GET, "/drip?numbytes=5&duration=0.1&delay=0")
        #expect(try await drip.bytes.reduce(Data(), +) == Data("*****".utf8))
    }

    /// Cuts a slow download by its deadline, once some of it has come, and then downloads again.
    func cutAndResume(_ service: WebService, _ path: String) async throws -> Data {
        for _ in 0..<100 where FileManager.default.contents(atPath: target.path + ".partial")?.isEmpty != false {
            #expect(
                await failure(of: service.GET(path, options: [.Download(to: target), .Timeout(.milliseconds(300))]))?
                    .kind == .timedOut)
        }
        #expect(!FileManager.default.fileExists(atPath: target.path))
        var service = service
        service.transport = Spy(next: Unthrottled(next: service.transport)) {
            #expect($0.headers["Range"] != nil && $1.statusCode == 206)
        }
        #expect(try await service.GET(path, options: [.Download(to: target)]).value.statusCode == 200)
        return try Data(contentsOf: target)
    }

    @Test(arguments: transports) func httpbinResumes(transport: any Transport) async throws {
        let data = try await cutAndResume(Server.httpbin.service(transport), "/range/2600?duration=2&chunk_size=100")
        #expect(data == Data(String(repeating: "abcdefghijklmnopqrstuvwxyz", count: 100).utf8))
    }

    @Test(arguments: transports) func nginxResumes(transport: any Transport) async throws {
        let data = try await cutAndResume(Server.nginx.service(transport), "/slow/numbers.txt")
        #expect(try data == Data(contentsOf: Server.file("www/numbers.txt")))
    }

    #if os(Linux) || os(macOS)
        @Test func aDownloadSurvivesItsProcess() async throws {
            await #expect(processExitsWith: .signal(SIGKILL)) {
                await WebService(baseURLString: Server.nginx.address)
                    .GET("/slow/numbers.txt", options: [.Download(to: Server.file("killed"))])
                    .downloadProgress(queue: .global()) { if $0.completed > 100_000 { kill(getpid(), SIGKILL) } }
                    .finished()
            }
            let kept = try Data(contentsOf: Server.file("killed.partial")).count
            var service = WebService(baseURLString: Server.nginx.address)
            service.transport = Spy(next: Unthrottled(next: service.transport)) {
                #expect($0.headers["Range"] == "bytes=\(kept)-" && $1.statusCode == 206)
            }
            _ = try await service.GET("/slow/numbers.txt", options: [.Download(to: Server.file("killed"))]).value
            #expect(try Data(contentsOf: Server.file("killed")) == Data(contentsOf: Server.file("www/numbers.txt")))
        }
    #endif

    #if os(Linux)
        @Test(.needs(.tls)) func aPausedStreamDoesNotHoldUpItsHost() async throws {
            let name = "big-\(UUID())"
            try Data(count: 100 << 20).write(to: Server.file("www/" + name))
            let service = Server.tls.service(CurlTransport(tls: .init(caFile: Server.file("ca.pem"))))
            _ = try await service.GET("/1k.json").value
            let stream = try await service.stream(.GET, name)
            for _ in 0..<5 {
                try await Task.sleep(for: .milliseconds(40))
                #expect(try await service.GET("/1k.json").value.data.count == 1024)
            }
            #expect(try await stream.bytes.reduce(0) { $0 + $1.count } == 100 << 20)
        }
    #endif
}
