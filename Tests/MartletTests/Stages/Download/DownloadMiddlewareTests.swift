import Martlet
import MartletTesting
import Testing

/// Whatever middleware does, the file holds the body of the response that was returned, or is untouched.
@Suite(.bounded) struct DownloadMiddlewareTests {
    let scratch = try! Scratch()
    let stub: StubTransport
    let base: WebService
    var file: URL { scratch["file"] }

    init() { (stub, base) = stubbed(reply: .text("first")) }

    func download(through body: @escaping @Sendable (Request, any Transport) async throws -> Response) async throws {
        _ = try await base.GET(options: [.Download(to: file), .Middleware(ClosureMiddleware(body))]).value
        #expect(scratch.names == ["file"])
    }

    @Test(arguments: [false, true], [false, true])
    func aRememberedResponseReplacesNothing(isRebuilt: Bool, fetchesAgain: Bool) async throws {
        let remembered = Log<Response>()
        try await download { request, next in
            remembered.add(try await next.send(request))
            return remembered.all[0]
        }
        stub.on(.GET, "/other", reply: .text("second"))
        await expectFailure(.file, "use collected()") {
            try await download { request, next in
                var other = request
                other.url = request.url.appendingPathComponent("other")
                if fetchesAgain { _ = try await next.send(other) }
                return isRebuilt ? remembered.all[0].rebuilt : remembered.all[0]
            }
        }
        #expect(file.contents == "first")
        #expect(scratch.names == ["file"])
    }

    @Test func nothingButAStatedEmptyBodyEmptiesAFile() async throws {
        try await download { request, next in try await next.send(request) }
        await expectFailure(.file, "Content-Length: 0") {
            try await download { request, _ in Response(url: request.url) }
        }
        var service = base
        service.networkMiddleware = [
            .process { response in
                _ = try await response.collected()
                response = response.rebuilt
            }
        ]
        await expectFailure(.file) { try await service.GET(options: [.Download(to: file)]).value }
        #expect(file.contents == "first")
        try await download { request, _ in Response(headers: ["Content-Length": "0"], url: request.url) }
        #expect(file.contents == "")
    }

    @Test func aResponseMayBeRebuiltWithItsFile() async throws {
        try await download { request, next in
            let fetched = try await next.send(request)
            var response = Response(url: request.url.appendingPathComponent("new"))
            response.fileURL = fetched.fileURL
            return response
        }
        #expect(file.contents == "first")
    }

    @Test(arguments: [Data.WritingOptions(), .atomic]) func middlewareMayChangeTheFile(options: Data.WritingOptions)
        async throws
    {
        try await download { request, next in
            let response = try await next.send(request)
            try "unpacked".data.write(to: #require(response.fileURL), options: options)
            return response
        }
        #expect(file.contents == "unpacked")
    }

    @Test func soMayItsPermissionsAndDate() async throws {
        let date = Date(timeIntervalSince1970: 1_000_000)
        try await download { request, next in
            let response = try await next.send(request)
            try FileManager.default.setAttributes(
                [.posixPermissions: 0o600, .modificationDate: date], ofItemAtPath: #require(response.fileURL).path)
            return response
        }
        let attributes = try FileManager.default.attributesOfItem(atPath: file.path)
        #expect((attributes[.posixPermissions] as? NSNumber)?.intValue == 0o600)
        #expect(attributes[.modificationDate] as? Date == date)
    }

    @Test func aLaterDownloadToThePlaceWaitsForAllOfAnEarlierOne() async throws {
        let (gate, arrived) = (Gate(), Log<Bool>())
        stub.on(.GET, "/later", reply: .text("second"))
        let slow = ClosureMiddleware.process { _ in
            arrived.add(true)
            try await gate.wait()
        }
        let earlier = base.GET(options: [.Download(to: file), .Middleware(slow)])
        try await eventually { !arrived.all.isEmpty }
        let later = base.GET("/later", options: [.Download(to: file)])
        await expectFailure(.timedOut) {
            try await base.GET(options: [.Download(to: file), .Timeout(.milliseconds(100))]).value
        }
        #expect(stub.requests.count == 1)
        gate.open()
        _ = try await (earlier.value, later.value)
        #expect(file.contents == "second")
    }

    @Test func theRequestOfAResumedDownloadAsksForTheWholeFile() async throws {
        stub.on(
            .GET, "/", reply: .text("0123456789", headers: ["ETag": "\"a\""]).cut(after: 4),
            .text("456789", status: 206, headers: ["ETag": "\"a\"", "Content-Range": "bytes 4-9/10"]), .text("again"))
        let options: [Request.Option] = [.Download(to: file), .Middleware(.retry(clock: InstantClock()))]
        let response = try await base.GET(options: options).value
        _ = try await base.request(#require(response.request)).value
        #expect(stub.requests.map { $0.headers["Range"] } == [nil, "bytes=4-", nil])
        #expect(file.contents == "again")
    }

    @Test func aCollectedResponseCanBeReplayed() async throws {
        let remembered = Log<Response>()
        for _ in 0..<2 {
            try await download { request, next in
                if remembered.all.isEmpty { remembered.add(try await next.send(request).collected()) }
                return remembered.all[0]
            }
            #expect(file.contents == "first")
            try FileManager.default.removeItem(at: file)
        }
        #expect(stub.requests.count == 1)
    }

    @Test(arguments: [Request.Method.POST, .GET])
    func aCopiedRequestDoesNotTakeTheFile(method: Request.Method) async throws {
        stub.on(nil, "/audit", reply: .text("noted"))
        try await download { request, next in
            var audit = request
            audit.method = method
            audit.url = request.url.appendingPathComponent("audit")
            #expect(try await next.send(audit).collected().text() == "noted")
            let response = try await next.send(request)
            await expectFailure(.invalidRequest, "related") { try await next.send(audit).json() }
            return response
        }
        #expect(file.contents == "first")
    }

    @Test(arguments: [0, 1]) func eitherOfTwoBodiesCanBeChosen(choice: Int) async throws {
        stub.on(.GET, "/", reply: .text("one"), .text("two"))
        try await download { request, next in [try await next.send(request), try await next.send(request)][choice] }
        #expect(file.contents == ["one", "two"][choice])
    }

    @Test func twoAtOnceDoNotMix() async throws {
        stub.on(.GET, "/", reply: .chunks(["a", "b", "c"], every: .milliseconds(5)))
        try await download { request, next in
            async let one = next.send(request)
            async let two = next.send(request)
            return try await [one, two][1]
        }
        #expect(file.contents == "abc")
    }

    @Test func aRequestAfterTheEndGoesToMemory() async throws {
        let late = Log<(Request, any Transport)>()
        try await download { request, next in
            late.add((request, next))
            return try await next.send(request)
        }
        let (request, next) = late.all[0]
        #expect(try await next.send(request).text() == "first")
        #expect(scratch.names == ["file"])
    }

    @Test func middlewareMayAnswerWithAStreamOrAFileOfItsOwn() async throws {
        try await download { request, _ in Response(url: request.url, stream: BodyStream(pieces("a", "b"))) }
        #expect(file.contents == "ab")
        await #expect(throws: Oops.self) {
            try await download { request, _ in
                Response(url: request.url, stream: BodyStream(pieces("c", failingWith: Oops())))
            }
        }
        #expect(file.contents == "ab")
        let other = try Scratch()
        try await download { request, _ in
            var response = Response(url: request.url)
            response.fileURL = try other.file("kept", "mine".data)
            return response
        }
        #expect(file.contents == "mine")
        #expect(other["kept"].contents == "mine")
    }
}
