import Martlet
import MartletTesting
import Testing

/// What must hold for a response's body on every transport, a user's own included.
@Suite(.bounded, .serialized) struct ResponseBodyContractTests {
    let scratch = try! Scratch()
    var file: URL { scratch["file"] }

    @Test(arguments: Carrier.allCases) func oneResponseGoesToMemoryAStreamOrAFile(carrier: Carrier) async throws {
        let (routes, service) = try carrier.connect()
        routes.on(.GET, "/", reply: .chunks(["one\n", "two\n"]))
        routes.on(.GET, "/moved", reply: .text("elsewhere", status: 302, headers: ["Location": "/"]))
        let whole = try await service.GET("/moved").value
        #expect(try whole.text() == "one\ntwo\n")
        #expect(whole.stream == nil)
        #expect(whole.request?.path == "/")
        #expect(try await service.stream(.GET, "/moved").data() == "one\ntwo\n".data)
        let saved = try await service.GET("/moved", options: [.Download(to: file)]).value
        #expect(file.contents == "one\ntwo\n")
        #expect(try await saved.collected().text() == "one\ntwo\n")
    }

    @Test(arguments: Carrier.allCases) func aStreamIsLiveAndKeepsItsDeadline(carrier: Carrier) async throws {
        let (routes, service) = try carrier.connect()
        routes.on(.GET, "/live", reply: .chunks(["one\n", "two\n"]).stalled(after: 4))
        #expect(try await service.stream(.GET, "/live").lines.first { _ in true } == "one")
        await expectFailure(.timedOut, "/live)") {
            try await service.stream(.GET, "/live", options: [.Timeout(.milliseconds(300))]).data()
        }
    }

    @Test(arguments: Carrier.allCases) func aFailedStatusComesWholeAndLimitsHold(carrier: Carrier) async throws {
        let (routes, service) = try carrier.connect()
        routes.on(.GET, "/gone", reply: .chunks(["no ", "more"], status: 410))
        routes.on(.GET, "/large", reply: .chunks(["12345", "67890"]))
        let error = await expectFailure(.status) { try await service.stream(.GET, "/gone") }
        #expect(error?.response?.data == "no more".data)
        await expectFailure(.tooLarge) { try await service.GET("/large", options: [.MaxResponseSize(9)]).value }
        await expectFailure(.tooLarge) {
            try await service.stream(.GET, "/large", options: [.MaxResponseSize(9)]).data()
        }
        await expectFailure(.tooLarge) {
            try await service.GET("/large", options: [.Download(to: file), .MaxDownloadSize(9)]).value
        }
        #expect(scratch.names.isEmpty)
    }

    @Test(arguments: Carrier.allCases) func aStreamsErrorsNameTheRequest(carrier: Carrier) async throws {
        let (routes, service) = try carrier.connect()
        routes.on(.GET, "/cut", reply: .chunks(["one\n", "two\n"]).cut(after: 4))
        routes.on(.GET, "/text", reply: .text("no JSON\n"))
        await expectFailure(.connection, "/cut)") { try await service.stream(.GET, "/cut").bytes.collected() }
        await expectFailure(.decoding, "/text)") {
            try await service.stream(.GET, "/text").jsonLines(Brewer.self).collected()
        }
        await expectFailure(.decoding, "/text)") { try await service.stream(.GET, "/text").events.collected() }
    }

    @Test(arguments: Carrier.allCases) func aRetryResumesADownloadWithProgress(carrier: Carrier) async throws {
        var (routes, service) = try carrier.connect()
        service.middleware = [.retry(clock: InstantClock())]
        // It changes no byte's place, so the download can still resume.
        service.networkMiddleware = [
            .process { response in response.stream = response.stream.map { BodyStream($0.map(\.self)) } }
        ]
        routes.on(
            .GET, "/", reply: .text("0123456789", headers: ["ETag": "\"a\""]).cut(after: 4),
            .text("456789", status: 206, headers: ["ETag": "\"a\"", "Content-Range": "bytes 4-9/10"]))
        let progress = Log<TransferProgress>()
        await service.GET(options: [.Download(to: file)]).downloadProgress(queue: .global(), progress.add).finished()
        #expect(file.contents == "0123456789")
        #expect(routes.requests.map { $0.headers["Range"] } == [nil, "bytes=4-"])
        #expect(progress.all.last == TransferProgress(completed: 10, total: 10))
    }

    @Test(arguments: Carrier.allCases) func networkMiddlewareMayChangeALiveBodysLength(carrier: Carrier) async throws {
        var (routes, service) = try carrier.connect()
        @Sendable func decrypt(_ piece: Data) -> Data { piece.filter { $0 != UInt8(ascii: "-") } }
        service.middleware = [.retry(clock: InstantClock())]
        service.networkMiddleware = [
            .process { response in if let stream = response.stream { response.stream = BodyStream(stream.map(decrypt)) }
            }
        ]
        let reply = Reply.text("a-b-c-d", headers: ["ETag": "\"a\""])
        routes.on(.GET, "/", reply: reply.cut(after: 4), reply)
        _ = try await service.GET(options: [.Download(to: file)]).value
        #expect(file.contents == "abcd")
        #expect(routes.requests.map { $0.headers["Range"] } == [nil, nil])
        #expect(try await service.stream().data() == "abcd".data)
    }

    @Test(arguments: Carrier.allCases) func aResponseThatLostItsBodyIsAnError(carrier: Carrier) async throws {
        let (routes, plain) = try carrier.connect()
        routes.on(.GET, "/", reply: .chunks(["one", "two"]))
        var services = [plain, plain, plain]
        services[0].middleware = [.process { $0 = $0.rebuilt }]
        services[1].networkMiddleware = [.process { $0 = $0.rebuilt }]
        services[2].transport = Wrapper(inner: plain.transport, change: \.rebuilt)
        services.append(plain)
        services[3].middleware = [.process { ($0.stream, $0.fileURL) = (nil, nil) }]
        try "old".data.write(to: file)
        for service in services {
            await expectFailure(.invalidRequest, "copy its stream") { try await service.stream() }
            await expectFailure(.file, "copy its stream") {
                try await service.GET(options: [.Download(to: file)]).value
            }
            #expect(file.contents == "old")
        }
    }

    @Test(arguments: Carrier.allCases) func anEmptyBodyWithNoLengthIsNotALostOne(carrier: Carrier) async throws {
        var (routes, service) = try carrier.connect()
        routes.on(nil, "/", reply: .chunks([""]))
        let recording = file.appendingPathExtension("json")
        var services = [service, service, service, service]
        services[1].middleware = [.process { $0 = try await $0.collected() }]
        services[2].transport = RecordingTransport(to: recording, transport: service.transport)
        if routes is TestServer { services[3].dataTaskSource = URLSession(configuration: .ephemeral) }
        for service in services {
            #expect(try await service.stream().data().isEmpty)
            #expect(try await service.GET(options: [.Download(to: file)]).value.fileURL?.contents == "")
        }
        service.transport = try ReplayTransport(from: recording)
        #expect(try await service.stream().data().isEmpty)
    }

    @Test(arguments: Carrier.allCases) func theLogTellsOfALiveBodyAtItsEnd(carrier: Carrier) async throws {
        var (routes, service) = try carrier.connect()
        let (outer, inner) = (Log<String>(), Log<String>())
        service.middleware = [.log(to: outer.add)]
        service.networkMiddleware = [.log(to: inner.add)]
        routes.on(.GET, "/", reply: .chunks(["one", "two"]))
        routes.on(.GET, "/cut", reply: .chunks(["one", "two"]).cut(after: 3))
        let stream = try await service.stream()
        #expect(outer.all.count == 1)
        _ = try await stream.data()
        _ = try await service.GET(options: [.Download(to: file)]).value
        _ = try? await service.stream(.GET, "/cut").data()
        _ = try await service.stream()
        for log in [outer, inner] {
            try await eventually { log.all.count == 8 }
            let ends = log.all.filter { $0.hasPrefix("<--") }
            for (line, text) in zip(ends, ["(6 bytes", "(6 bytes", "/cut (3 bytes", "closed by the reader"]) {
                #expect(line.contains(text))
            }
        }
    }
}
