import Martlet
import MartletTesting
import Testing

/// Success means that all of the answer to this request has come.
@Suite(.bounded) struct SuccessTests {
    @Test(
        arguments: [
            (300, ["Location": "/a"], "no redirect"), (302, [:], "no redirect"), (305, [:], "no redirect"),
            (304, [:], "no condition"), (206, ["Content-Range": "bytes 0-3/9"], "no Range"),
            (206, ["Content-Range": "bytes 0-3/*"], "no Range"), (206, [:], "no Range"), (101, [:], "101"),
            (302, ["Location": ""], "no redirect"),
        ] as [(Int, Request.Headers, String)])
    func whatWasNotAskedForIsAnError(status: Int, headers: Request.Headers, cause: String) async throws {
        let service = stubbed(reply: .text("body", status: status, headers: headers)).1
        await expectFailure(.status, cause) { try await service.GET().value }
        await expectFailure(.status, cause) { try await service.stream() }
        #expect(try await service.GET(options: [.AcceptStatus([status])]).value.statusCode == status)
    }

    @Test(
        arguments: [
            (302, [:], .FollowRedirects(false)), (304, [:], .Header("If-None-Match", "1")),
            (304, [:], .Middleware(.prepare { $0.headers["If-Modified-Since"] = "x" })),
            (206, ["Content-Range": "bytes 0-3/9"], .Header("Range", "bytes=0-3")),
            (206, ["Content-Range": "bytes 0-3/4"], .Query([:])), (206, ["Content-Range": "0-24/3573"], .Query([:])),
        ] as [(Int, Request.Headers, Request.Option)])
    func whatWasAskedForIsNone(status: Int, headers: Request.Headers, option: Request.Option) async throws {
        let service = stubbed(reply: .text("body", status: status, headers: headers)).1
        #expect(try await service.GET(options: [option]).value.statusCode == status)
    }

    @Test(arguments: [false, true]) func aTransportsShortBodyIsALostConnection(isLive: Bool) async throws {
        let scratch = try Scratch()
        var (stub, service) = stubbed()
        service.transport = Wrapper(inner: stub) {
            let headers: Request.Headers = ["Content-Length": "9"]
            return isLive
                ? Response(headers: headers, url: $0.url, stream: BodyStream(pieces("bo", "dy")))
                : Response(headers: headers, url: $0.url, data: "body".data)
        }
        await expectFailure(.connection, "4 of the 9") { try await service.GET().value }
        await expectFailure(.connection, "4 of the 9") { try await service.stream().bytes.collected() }
        await expectFailure(.connection, "4 of the 9") {
            try await service.GET(options: [.Download(to: scratch["a"])]).value
        }
        #expect(scratch.names.isEmpty)
        #expect(try await service.HEAD().value.statusCode == 200)
    }

    @Test func aFileWithNoSizeIsNeverSentAsEmpty() async throws {
        let scratch = try Scratch()
        var (stub, service) = stubbed()
        try #require(mkfifo(scratch["pipe"].path, 0o600) == 0)
        await expectFailure(.invalidRequest, "pipe") {
            try await service.PUT(options: [.BodyFile(scratch["pipe"])]).value
        }
        #if os(Linux)
            let status = URL(fileURLWithPath: "/proc/self/status")
            var form = MultipartForm()
            form.append(file: status, name: "f")
            for option in [Request.Option.BodyFile(status), .Multipart(form)] {
                await expectFailure(.invalidRequest, "size is not known") {
                    try await service.PUT(options: [option]).value
                }
            }
        #endif
        #expect(stub.requests.isEmpty)
        let empty = try scratch.file("empty", Data())
        _ = try await service.PUT(options: [.BodyFile(empty)]).value
        service.middleware = [.prepare { _ in try "grown".data.write(to: empty) }]
        await expectFailure(.file, "changed") { try await service.PUT(options: [.BodyFile(empty)]).value }
        #expect(stub.requests.count == 1)
    }

    @Test(arguments: Carrier.allCases) func aPartThatIsShorterThanItsRangeIsCutShort(carrier: Carrier) async throws {
        let (routes, service) = try carrier.connect()
        routes.on(
            .GET, "/",
            reply: .text("abc", status: 206, headers: ["Content-Range": "bytes 0-9/10", "Content-Length": "3"]))
        await expectFailure(.connection, "3 of the 10") { try await service.GET().value }
    }

    @Test func aShortBodyIsNotRecordedAsWhole() async throws {
        struct Short: Transport {
            func send(_ request: Request) -> Response { Response(headers: ["Content-Length": "9"], url: request.url) }
        }
        let scratch = try Scratch()
        var service = stubbed().1
        service.transport = RecordingTransport(to: scratch["r"], transport: Short())
        await expectFailure(.connection) { try await service.GET().value }
        #expect(scratch.names.isEmpty)
    }
}
