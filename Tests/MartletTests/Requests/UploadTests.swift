import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct UploadTests {
    let scratch = try! Scratch()

    @Test func theFormOnTheWire() async throws {
        var form = MultipartForm()
        form.append("Pale ale", name: "title")
        form.append("x".data, name: "a\"b", fileName: "12\" vinyl.JPG")
        form.append("y".data, name: "c", fileName: "a\r\nb\\", contentType: "x/y")
        form.append(file: try scratch.file("résumé.pdf", "pdf".data), name: "cv")
        form.append(file: try scratch.file("empty", Data()), name: "none")
        form.append(json: Brewer(name: "n"), name: "model")
        let request = try await sent(defaults: [.Header("Content-Type", "application/json")]) {
            $0.POST(options: [.Multipart(form)])
        }
        let type = try #require(request.headers["Content-Type"])
        let boundary = try #require(type.components(separatedBy: "multipart/form-data; boundary=").dropFirst().first)
        let parts = [
            "\"title\"\r\n\r\nPale ale", "\"a%22b\"; filename=\"12%22 vinyl.JPG\"\r\nContent-Type: image/jpeg\r\n\r\nx",
            "\"c\"; filename=\"a%0D%0Ab%5C\"\r\nContent-Type: x/y\r\n\r\ny",
            "\"cv\"; filename=\"résumé.pdf\"\r\nContent-Type: application/pdf\r\n\r\npdf",
            "\"none\"; filename=\"empty\"\r\nContent-Type: application/octet-stream\r\n\r\n",
            "\"model\"\r\nContent-Type: application/json\r\n\r\n{\"name\":\"n\"}",
        ]
        let expected =
            parts.map { "--\(boundary)\r\nContent-Disposition: form-data; name=\($0)\r\n" }.joined()
            + "--\(boundary)--\r\n"
        #expect(request.bodyText == expected)
        // A Mac decomposes the accents in a file's name.
        #expect(request.body?.length == Int64((isOnLibcurl ? expected : request.bodyText).utf8.count))
        let related = try await sent {
            $0.POST(options: [.Multipart(form), .Header("Content-Type", "multipart/related")])
        }
        #expect(related.headers["Content-Type"]?.hasPrefix("multipart/related; boundary=") == true)
    }

    @Test(arguments: Wire.allCases) func filesReplayExactlyWithProgress(wire: Wire) async throws {
        var (server, service) = try wire.connect()
        var random = Seeded(state: 2)
        let content = random.data(count: 700_000)
        var form = MultipartForm()
        form.append(file: try scratch.file("a.zip", content), name: "f")
        service.middleware = [.retry(clock: InstantClock())]
        server.on(.PUT, "/from", reply: .redirect(to: "/to", status: 307))
        for option in [Request.Option.BodyFile(scratch["a.zip"]), .Multipart(form)] {
            server.on(.PUT, "/to", reply: .status(503), .status(200))
            let log = Log<TransferProgress>()
            await service.PUT("/from", options: [option]).uploadProgress { log.add($0) }.finished()
            let bodies = try server.requests.suffix(4).map { try $0.body?.data() }
            #expect(bodies.count == 4 && Set(bodies).count == 1 && bodies[0]?.range(of: content) != nil)
            #expect(log.all.last?.fraction == 1 && log.all.map(\.completed) == log.all.map(\.completed).sorted())
        }
        #expect(server.requests[0].headers["Content-Type"] == "application/zip")
    }

    @Test func badPartsAreRefused() async {
        let cases = [
            (scratch["absent"], "No such file"), (scratch.url, "directory"),
            (URL(string: "https://h.test/a")!, "file URL"),
        ]
        for (url, cause) in cases {
            var form = MultipartForm()
            form.append(file: url, name: "f")
            for option in [Request.Option.BodyFile(url), .Multipart(form)] {
                await expectFailure(.invalidRequest, cause) { try await sent { $0.POST(options: [option]) } }
            }
        }
        var form = MultipartForm()
        form.append(Data(), name: "f", contentType: "a/b\r\nX: y")
        await expectFailure(.invalidRequest, "content type") { try await sent { $0.POST(options: [.Multipart(form)]) } }
    }

    @Test(arguments: Wire.allCases, [0, 5, 200_000]) func aFileThatChangesIsNeverSentShort(wire: Wire, size: Int)
        async throws
    {
        var (server, service) = try wire.connect()
        server.on(.PUT, "/", reply: .status(200))
        let file = try scratch.file("f", Data(count: 100_000))
        service.middleware = [.prepare { _ in try Data(count: size).write(to: file) }]
        await expectFailure(.file, "changed") { try await service.PUT(options: [.BodyFile(file)]).value }
        #expect(server.requests.isEmpty)
    }

    @Test func aFormIsRecordedWithoutSecretsAndReplayed() async throws {
        var form = MultipartForm()
        form.append("hunter2", name: "password")
        var (stub, service) = stubbed(reply: .text("stored"))
        service.transport = RecordingTransport(to: scratch["r.json"], transport: stub)
        _ = try await service.POST(options: [.Multipart(form), .Download(to: scratch["live"])]).value
        #expect(try !String(contentsOf: scratch["r.json"], encoding: .utf8).contains("hunter2"))
        service.transport = try ReplayTransport(from: scratch["r.json"])
        _ = try await service.POST(options: [.Multipart(form), .Download(to: scratch["replayed"])]).value
        #expect(try ["live", "replayed"].map { try Data(contentsOf: scratch[$0]) } == ["stored".data, "stored".data])
    }
}
