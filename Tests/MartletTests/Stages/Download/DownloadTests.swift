import Martlet
import MartletTesting
import Testing

private let content = "0123456789abcdefghij"
private let tag: Request.Headers = ["ETag": "\"v1\""]

private func part(_ text: String, _ range: String?, tag: String? = "\"v1\"", status: Int = 206, chunked: Bool = false)
    -> Reply
{
    var headers = Request.Headers()
    (headers["Content-Range"], headers["ETag"]) = (range.map { "bytes " + $0 }, tag)
    return chunked ? .chunks([text], status: status, headers: headers) : .text(text, status: status, headers: headers)
}

@Suite(.bounded) struct DownloadTests {
    let scratch = try! Scratch()
    var target: URL { scratch["file"] }
    var saved: String? { try? String(contentsOf: target, encoding: .utf8) }

    func download(_ service: WebService, _ path: String = "/") -> ServiceTask {
        service.GET(path, options: [.Download(to: target)])
    }

    @Test(arguments: Wire.allCases) func savesWithProgressBeforeTheHandlers(wire: Wire) async throws {
        let (server, service) = try wire.connect()
        let pieces = repeatElement(Data(count: 1000), count: 2000)
        server.on(.GET, "/known", reply: .chunks(pieces, headers: ["Content-Length": "2000000"]))
        server.on(.GET, "/unknown", reply: .chunks(pieces))
        server.on(.GET, "/moved", reply: .text("elsewhere", status: 302, headers: ["Location": "/known"]))
        for path in ["/moved", "/unknown"] {
            let (log, file) = (Log<TransferProgress?>(), scratch["new/folder/file"])
            await service.GET(path, options: [.Download(to: file), .MaxResponseSize(100)])
                .downloadProgress(queue: .global()) { log.add($0) }
                .responseFile { url, response in if url == file, response.data.isEmpty { log.add(nil) } }
                .finished()
            let updates = log.all.dropLast().compactMap { $0 }
            #expect(log.all.last == .some(nil) && updates.count == log.all.count - 1 && updates.count < 1000)
            #expect(
                updates.last?.completed == 2_000_000 && updates.map(\.completed) == updates.map(\.completed).sorted())
            #expect(updates.allSatisfy { $0.total == (path == "/moved" ? 2_000_000 : nil) })
            #expect(try Data(contentsOf: file).count == 2_000_000)
        }
    }

    @Test(arguments: Wire.allCases) func aFailureLeavesTheDestinationAlone(wire: Wire) async throws {
        var (server, service) = try wire.connect()
        _ = try scratch.file("file", "old".data)
        server.on(
            .GET, "/", reply: .text("gone", status: 404), .text(content).cut(after: 5),
            .text(content).stalled(after: 5), .text("bad"))
        #expect(await expectFailure(.status) { try await download(service).value }?.response?.data == "gone".data)
        await expectFailure(.connection) { try await download(service).value }
        #expect(scratch.names == ["file"])
        let stalled = download(service)
        try await eventually { server.requests.count == 3 }
        stalled.cancel()
        service.middleware = [.process { if try Data(contentsOf: #require($0.fileURL)) == "bad".data { throw Oops() } }]
        await #expect(throws: Oops.self) { try await download(service).value }
        #expect(saved == "old" && scratch.names == ["file"])
    }

    #if os(Linux) || os(macOS)
        @Test func aFullDiskIsAnError() async {
            await #expect(processExitsWith: .success) {
                signal(SIGXFSZ, SIG_IGN)
                var limit = rlimit(rlim_cur: 10_000, rlim_max: 10_000)
                #if os(Linux)
                    setrlimit(__rlimit_resource_t(RLIMIT_FSIZE.rawValue), &limit)
                #else
                    setrlimit(RLIMIT_FSIZE, &limit)
                #endif
                let test = DownloadTests()
                _ = try test.scratch.file("file", "old".data)
                for wire in Wire.allCases {
                    let (server, service) = try wire.connect()
                    server.on(.GET, "/", reply: .data(Data(count: 100_000)))
                    await expectFailure(.file, "Cannot write") { try await test.download(service).value }
                    #expect(test.saved == "old" && server.requests.count == 1)
                }
            }
        }
    #endif

    @Test(arguments: Wire.allCases) func aRetryResumes(wire: Wire) async throws {
        var (server, service) = try wire.connect()
        service.middleware = [.retry(clock: InstantClock())]
        server.on(
            .GET, "/", reply: .text(content, headers: tag).cut(after: 5),
            part("56789abcdefghij", "5-19/20").cut(after: 5), part("abcdefghij", "10-19/20"))
        #expect(try await download(service).value.statusCode == 200)
        #expect(server.requests.map { $0.headers["Range"] } == [nil, "bytes=5-", "bytes=10-"])
        #expect(server.requests.last?.headers["If-Range"] == "\"v1\"" && saved == content && scratch.names == ["file"])
    }

    static let answers: [(String, [Reply], String)] = [
        ("ignores Range", [.text(content, headers: tag)], content),
        ("has a new file", [.text("new", headers: ["ETag": "\"v2\""])], "new"),
        ("ignores If-Range", [part("XXXXXXXXXX", "10-19/20", tag: "\"v2\""), .text("new")], "new"),
        ("gives no validator", [part("XXXXXXXXXX", "10-19/20", tag: nil), .text("new")], "new"),
        ("starts early", [part("56789abcdefghij", "5-19/20")], content),
        ("starts late", [part("fghij", "15-19/20"), .text(content)], content),
        ("stops early", [part("abcde", "10-14/20"), part("fghij", "15-19/20")], content),
        ("changes the length", [part("abcdefghijk", "10-20/21"), .text("new")], "new"),
        ("sends all under a range", [part(content, "10-19/20"), .text(content)], content),
        ("sends all under a range, chunked", [part(content, "10-19/20", chunked: true), .text(content)], content),
        ("sends less than its range", [part("abc", "10-19/20", chunked: true), .text(content)], content),
        ("sends the range as 200", [part("abcdefghij", nil, status: 200), .text(content)], content),
        (
            "sends the range as 200, untagged", [part("abcdefghij", nil, tag: nil, status: 200), .text(content)],
            content
        ),
        ("sends a new file's range as 200", [part("ABCDEFGHIJ", nil, tag: "2", status: 200), .text("new")], "new"),
        ("sends nothing", [.status(204), .text(content)], content),
        ("labels the range 200", [part("abcdefghij", "10-19/20", status: 200)], content),
        ("gives no range", [part("abcdefghij", nil), .text(content)], content),
        ("refuses the range", [.status(416), .text(content)], content),
    ]

    @Test(arguments: Wire.allCases, answers.indices) func theFileIsRightWhateverTheServerDoes(wire: Wire, index: Int)
        async throws
    {
        let (server, service) = try wire.connect()
        let (name, replies, expected) = Self.answers[index]
        server.on(.GET, "/") { _ in ([.text(content, headers: tag).cut(after: 10)] + replies)[server.requests.count - 1]
        }
        defer { server.stop() }
        await expectFailure(.connection) { try await download(service).value }
        #expect(scratch.names == ["file.partial", "file.partial.json"])
        _ = try await download(service).value
        #expect(saved == expected && scratch.names == ["file"], "The server \(name)")
    }

    @Test func aTailIsNotTakenForAFileOfUnknownLength() async throws {
        let (stub, service) = stubbed()
        stub.on(
            .GET, "/", reply: .chunks([content], headers: tag).cut(after: 10), .text("abcdefghij", headers: tag),
            .text(content))
        await download(service).finished()
        await expectFailure(.invalidRequest, "fileURL") { try await download(service).value.text() }
        #expect(saved == content)
    }

    @Test func aPostIsNeitherRepeatedNorSavedInPart() async {
        let (stub, service) = stubbed(reply: part("01234", "0-4/20"))
        await expectFailure(.connection) { try await service.POST(options: [.Download(to: target)]).value }
        #expect(stub.requests.count == 1 && scratch.names.isEmpty)
    }

    @Test func middlewareMayRefuseTheResponse() async throws {
        var service = stubbed(reply: .chunks([content], headers: tag)).1
        service.middleware = [.process { _ in throw Oops() }]
        await #expect(throws: Oops.self) { try await download(service).value }
        #expect(scratch.names.isEmpty)
    }

    @Test func aServerThatNeverMakesSenseIsAnError() async {
        for reply in [part("abcde", "10-14/20"), part("01234", "0-4/20")] {
            await expectFailure(.connection, "Content-Range") { try await download(stubbed(reply: reply).1).value }
            #expect(scratch.names.isEmpty)
        }
    }

    @Test func onlyAStrongValidatorAndTheSameURLResume() async throws {
        let (early, late) = ("Fri, 01 Mar 2024 10:00:00 GMT", "Fri, 01 Mar 2024 11:00:00 GMT")
        let cases: [(Request.Headers, String, String?)] = [
            (["ETag": "W/\"v1\""], "/", nil), (["Last-Modified": late, "Date": late], "/", nil), (tag, "/?other", nil),
            (["Last-Modified": early, "Date": late], "/", early),
        ]
        for (headers, path, validator) in cases {
            let (stub, service) = stubbed()
            stub.on(.GET, "/", reply: .text(content, headers: headers).cut(after: 5), .text(content))
            await download(service).finished()
            _ = try await download(service, path).value
            #expect(stub.requests.last?.headers["If-Range"] == validator && saved == content)
        }
    }

    /// The files as version 1 wrote them, which every later Martlet must resume.
    @Test(arguments: [1, 2]) func resumesVersion1AndNoUnknownOne(version: Int) async throws {
        let digest = "bb8fb453c9348ac3c95205c824d0517af49d37c12ebc2d3f4f9ad4ae6aff62de"
        let record =
            #"{"answered":"\#(digest)","length":20,"requested":"\#(digest)","validator":"\"v1\"","version":\#(version)}"#
        _ = try (scratch.file("file.partial", "0123456789".data), scratch.file("file.partial.json", record.data))
        let (stub, service) = stubbed(reply: version == 1 ? part("abcdefghij", "10-19/20") : .text(content))
        _ = try await download(service).value
        #expect(saved == content && stub.requests.map { $0.headers["Range"] } == [version == 1 ? "bytes=10-" : nil])
    }

    @Test func twoDownloadsToOnePlaceTakeTurns() async throws {
        let (stub, service) = stubbed()
        for letter in ["a", "b"] {
            stub.on(.GET, "/" + letter, reply: .chunks(Array(repeating: letter, count: 5), every: .milliseconds(5)))
        }
        for task in [download(service, "/a"), download(service, "/b")] { _ = try await task.value }
        #expect(["aaaaa", "bbbbb"].contains(saved) && scratch.names == ["file"])
    }

    @Test func oddDestinationsAndSources() async throws {
        var service = stubbed(reply: .text("hi")).1
        await expectFailure(.invalidRequest, "directory") {
            try await service.GET(options: [.Download(to: scratch.url)]).value
        }
        await expectFailure(.invalidRequest, "HEAD") { try await service.HEAD(options: [.Download(to: target)]).value }
        let log = Log<String>()
        await service.GET().responseFile { _, _ in }.responseError { log.add("\($0)") }.finished()
        #expect(log.all.first?.contains(".Download") == true)
        let long = scratch[String(repeating: "n", count: 255)]
        #expect(try await service.GET(options: [.Download(to: long)]).value.fileURL == long)
        service.middleware = [ClosureMiddleware { request, _ in Response(url: request.url, data: "made up".data) }]
        _ = try await download(service).value
        #expect(saved == "made up")
    }

    @Test(arguments: [
        ("attachment; filename=\"a;b.txt\"", "a;b.txt"), ("attachment; filename=../../etc/passwd", "passwd"),
        ("attachment; filename=\"..\"", "from url.iso"), (#"attachment; filename="C:\\x\\.bashrc""#, "bashrc"),
        ("attachment; filename=a; filename*=UTF-8''r%C3%A9sum%C3%A9%E2%80%AE%0A.pdf", "résumé.pdf"),
        ("inline", "from url.iso"),
        ("a; filename=-rf", "rf"),
        ("a; filename=\(String(repeating: "é", count: 300)).zip", String(repeating: "é", count: 125) + ".zip"),
    ])
    func suggestedNames(disposition: String, expected: String) {
        let response = Response(
            headers: ["Content-Disposition": disposition], url: URL(string: "https://h.test/from%20url.iso")!)
        #expect(response.suggestedFileName == expected)
    }
}
