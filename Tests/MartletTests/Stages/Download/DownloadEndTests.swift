import Martlet
import MartletTesting
import Testing

/// What a download may replace, and when.
@Suite(.bounded) struct DownloadEndTests {
    let scratch = try! Scratch()

    @Test(arguments: Carrier.allCases, [202, 204, 205]) func aStatusWithNoFileReplacesNone(
        carrier: Carrier, status: Int
    ) async throws {
        let (routes, service) = try carrier.connect()
        let body = status == 202 ? "later" : ""
        routes.on(.GET, "/", reply: .text(body, status: status, headers: ["Content-Length": "\(body.count)"]))
        let file = try scratch.file("file", "old".data)
        let error = await expectFailure(.status, "\(status)") {
            try await service.GET(options: [.Download(to: file)]).value
        }
        #expect(error?.response?.data == body.data)
        let accepted = try await service.GET(options: [.Download(to: file), .AcceptStatus([status])]).value
        #expect(accepted.fileURL == nil)
        #expect(file.contents == "old")
        #expect(scratch.names == ["file"])
    }

    @Test(arguments: [false, true]) func aStopAndTheEndNeverBothWin(isTimeout: Bool) async throws {
        let base = stubbed(reply: .text("new")).1
        try await concurrently(300, width: 4) { index in
            let file = try scratch.file("\(index)", "old".data)
            let (moments, reach) = AsyncStream<Void>.makeStream()
            let options: [Request.Option] = [.Download(to: file), .Middleware(.process { _ in reach.finish() })]
            let task = base.GET(options: options + (isTimeout ? [.Timeout(.microseconds(1 + 40 * index))] : []))
            if !isTimeout {
                for await _ in moments {}
                if index % 2 == 0 { try await Task.sleep(for: .microseconds(10 * index)) }
                task.cancel()
            }
            var expected = "new"
            do { _ = try await task.value } catch {
                #expect(error.failure == (isTimeout ? .timedOut : .cancelled))
                expected = "old"
            }
            // Once the download has cleaned up, it can change nothing more.
            try await eventually { !scratch.names.contains { $0.hasPrefix("\(index).") } }
            #expect(file.contents == expected)
        }
    }

    @Test(
        arguments: [
            ["data.partial"], ["data.partial.json"], ["data.partial", "data.partial.json"], ["data.partial.1"],
        ], ["", "{}"])
    func aUsersFileOfTheSameNameIsLeftAlone(names: [String], text: String) async throws {
        var (stub, service) = stubbed()
        let tag: Request.Headers = ["ETag": "\"1\""]
        stub.on(
            .GET, "/", reply: .text("abcdef", headers: tag).cut(after: 3),
            .text("def", status: 206, headers: ["ETag": "\"1\"", "Content-Range": "bytes 3-5/6"]), .text("spare"))
        for name in names { _ = try scratch.file(name, text.data) }
        let download = Request.Option.Download(to: scratch["data"])
        await expectFailure(.connection) { try await service.GET(options: [download]).value }
        service.middleware = [
            ClosureMiddleware { request, next in [try await next.send(request), try await next.send(request)][0] }
        ]
        _ = try await service.GET(options: [download]).value
        #expect(scratch["data"].contents == "abcdef")
        #expect(scratch.names == ["data"] + names)
        #expect(names.map { scratch[$0].contents } == names.map { _ in text })
    }

    @Test func norIsOneThatArrivesMeanwhileTakenForTheDownload() async throws {
        var service = stubbed(reply: .text("new")).1
        service.networkMiddleware = [
            .process { _ in try "mine".data.write(to: scratch["data.partial"], options: .atomic) }
        ]
        await expectFailure(.file, "was replaced") {
            try await service.GET(options: [.Download(to: scratch["data"])]).value
        }
        #expect(scratch.names == ["data.partial"])
        #expect(scratch["data.partial"].contents == "mine")
    }

    @Test func norOneThatTookThePlaceOfAPartialFile() async throws {
        let (stub, service) = stubbed()
        stub.on(.GET, "/", reply: .text("abcdef", headers: ["ETag": "\"1\""]).cut(after: 3), .text("abcdef"))
        stub.on(.GET, "/mine", reply: .text("mine"))
        await expectFailure(.connection) { try await service.GET(options: [.Download(to: scratch["data"])]).value }
        _ = try await service.GET("/mine", options: [.Download(to: scratch["data.partial"])]).value
        _ = try await service.GET(options: [.Download(to: scratch["data"])]).value
        #expect(stub.requests.last?.headers["Range"] == nil)
        #expect(scratch["data.partial"].contents == "mine")
    }

    @Test func aCancelAfterTheFileIsReplacedLetsItsHandlersRun() async throws {
        let log = Log<String>()
        let task = stubbed(reply: .text("new")).1.GET(options: [.Download(to: scratch["data"])])
        _ = try await task.value
        task.cancel()
        await task.responseFile { url, _ in log.add(url.contents ?? "") }.responseError { log.add("\($0)") }.finished()
        #expect(log.all == ["new"])
    }
}
