import Martlet
import MartletTesting
import Testing

private struct TraceID: Equatable {
    let text: String
}

/// What middleware and users' transports can see and do.
@Suite(.bounded) struct OpenPipelineTests {
    @Test func networkMiddlewareSeesEachHopAndNoHit() async throws {
        var (stub, service) = stubbed(reply: .text("hi", headers: ["Cache-Control": "max-age=60"]))
        stub.on(.GET, "/moved", reply: .redirect(to: "/here"))
        let seen = Log<String>()
        service.middleware = [.process { seen.add("outer \($0.statusCode)") }]
        service.networkMiddleware = [.process { seen.add("\($0.request?.path ?? "") \($0.statusCode)") }]
        for path in ["/moved", "/here"] { _ = try await service.GET(path).value }
        #expect(seen.all == ["/moved 302", "/here 200", "outer 200", "outer 200"])
        service.networkMiddleware = [.prepare { $0.headers["A"] = "b\r\nC: d" }]
        await expectFailure(.invalidRequest, "line break") { try await service.POST().value }
    }

    @Test func aStreamThatNobodyAskedForIsReadBeforeTheCache() async throws {
        var (stub, service) = stubbed(reply: .status(200, headers: ["Cache-Control": "max-age=60"]))
        service.networkMiddleware = [.process { $0.stream = BodyStream(pieces("a", "b")) }]
        for _ in 0..<2 { #expect(try await service.GET().value.text() == "ab") }
        #expect(stub.requests.count == 1)
    }

    @Test func contextAndMiddlewareForOneRequest() async throws {
        var service = stubbed().1
        let order = Log<String>()
        service.middleware = [.prepare { order.add("service \($0.context[TraceID.self]?.text ?? "none")") }]
        let own = ClosureMiddleware { request, next in
            order.add("own")
            var response = try await next.send(request)
            response.context[Int.self] = 7
            return response
        }
        let response = try await service.GET(options: [.Context(TraceID(text: "a1")), .Middleware(own)]).value
        #expect(response.context[Int.self] == 7)
        #expect(response.request?.context[TraceID.self] == TraceID(text: "a1"))
        #expect(try await service.GET().value.context[Int.self] == nil)
        #expect(order.all == ["service a1", "own", "service none"])
    }

    @Test(arguments: Carrier.allCases) func theCallersReporterIsCalledBesideTheHandlers(carrier: Carrier) async throws {
        let (routes, service) = try carrier.connect()
        routes.on(.POST, "/", reply: .text("three"))
        let (own, handled) = (Log<String>(), Log<Int64>())
        let reporter = TransferProgress.Reporter { own.add("\($0) \($1.completed)") }
        let task = service.POST(options: [.BodyText("ab"), .Context(reporter)]).downloadProgress(queue: .global()) {
            handled.add($0.completed)
        }
        await task.finished()
        #expect(own.all.contains("up 2"))
        #expect(own.all.contains("down 5"))
        #expect(handled.all.last == 5)
        let before = own.all.filter { $0 == "down 5" }.count
        _ = try await service.request(#require(try await task.value.request)).value
        #expect(own.all.filter { $0 == "down 5" }.count == 2 * before)
    }

    @Test func middlewareRunsOnTheCallersThreadOnlyIfItAllowsThat() async throws {
        let server = try TestServer()
        server.on(.GET, "/", reply: .status(200))
        var service = WebService(baseURL: server.url)
        let lock = NSLock()
        service.middleware = [.retry(), .prepare { _ in lock.withLock {} }]
        #expect(try await lock.withLock { service.GET() }.value.statusCode == 200)
        #if os(Linux)
            let began = Log<Bool>()
            service.middleware = [
                ClosureMiddleware(canStartInline: true) { request, next in
                    began.add(true)
                    return try await next.send(request)
                }
            ]
            let task = service.GET()
            #expect(began.all == [true])
            _ = try await task.value
        #endif
    }

    @Test func aStreamsMiddlewareFetchesATokenWithRelated() async throws {
        var (stub, service) = stubbed(reply: .text("streamed"))
        stub.on(.POST, "/token", reply: .json(["token": "t"]))
        let tokenURL = URL(string: "https://h.test/token")!
        service.middleware = [
            ClosureMiddleware { request, next in
                var copy = request
                copy.method = .POST
                copy.url = tokenURL
                let live = try await next.send(copy)
                await expectFailure(.invalidRequest, "collected(), or make a middleware's own request with related") {
                    try live.json()
                }
                #expect(try await live.collected().json()["token"] == "t")

                let related = request.related(.POST, url: tokenURL)
                #expect(related.headers.isEmpty)
                #expect(related.deadline == request.deadline)
                #expect(related.isServiceOrigin(tokenURL))
                #expect(try await next.send(related).json()["token"] == "t")
                return try await next.send(request)
            }
        ]
        let options: [Request.Option] = [.Header("A", "b"), .Timeout(.seconds(100))]
        #expect(try await service.stream(options: options).data() == "streamed".data)
    }

    @Test(arguments: ["", "audit"]) func aStreamThatWasLeftBehindIsAnError(path: String) async {
        var service = stubbed(reply: .text("streamed")).1
        service.middleware = [
            ClosureMiddleware { request, next in
                let response = try await next.send(request)
                _ = try await next.send(request.related(.POST, url: request.url.appendingPathComponent(path)))
                return response.rebuilt
            }
        ]
        await expectFailure(.invalidRequest, "without its stream") { try await service.stream() }
        service.middleware = [
            .process { response in
                _ = try await response.collected()
                response = response.rebuilt
            }
        ]
        await expectFailure(.invalidRequest, "without its stream") { try await service.stream() }
        service.middleware = [ClosureMiddleware { request, _ in Response(headers: ["Date": "x"], url: request.url) }]
        await expectFailure(.invalidRequest, "without its stream") { try await service.stream() }
    }

    @Test func aBodyThatIsMeantToBeEmptyIs() async throws {
        var service = stubbed(reply: .text("unwanted")).1
        service.middleware = [.process { $0 = Response(statusCode: 204, url: $0.url) }]
        #expect(try await service.stream().data().isEmpty)
        service = stubbed(reply: .chunks([""], headers: ["Date": "x"])).1
        service.middleware = [.process { $0 = try await $0.collected() }]
        #expect(try await service.stream().data().isEmpty)
    }

    @Test func networkMiddlewareSeesAStreamFromATransportThatHasNone() async throws {
        var (stub, service) = stubbed(reply: .text("abc"))
        let scratch = try Scratch()
        service.transport = RecordingTransport(to: scratch["recording"], transport: stub)
        service.networkMiddleware = [.process { $0.stream = $0.stream.map { BodyStream($0.map { $0 + $0 }) } }]
        #expect(try await service.stream().data() == "abcabc".data)
        _ = try await service.GET(options: [.Download(to: scratch["file"])]).value
        #expect(scratch["file"].contents == "abcabc")
    }

    @Test func aStreamThatEndsOnACancelIsNotWhole() async {
        let (stream, continuation) = AsyncStream<Data>.makeStream()
        continuation.yield("start".data)
        let reader = Task { try await BodyStream(stream).data() }
        reader.cancel()
        await expectFailure(.cancelled) { try await reader.value }
    }

    @Test func appendingToAResponseCopiesNothing() {
        var response = Response(url: URL(string: "https://h.test")!, data: Data(capacity: 1 << 20) + Data(count: 100))
        let copy = response
        response.data.reserveCapacity(1 << 20)
        var addresses: Set<UnsafeRawPointer?> = []
        for _ in 0..<100 {
            response.data.append(Data(count: 1000))
            addresses.insert(response.data.withUnsafeBytes(\.baseAddress))
        }
        #expect(addresses.count == 1)
        #expect(copy.data.count == 100)
    }

    @Test func headersNameTheirTypeAndLinks() {
        let headers: Request.Headers = ["Content-Type": "Text/HTML; a=b", "Link": "</2>; rel=next, </9>; rel=last"]
        #expect(headers.mediaType == "text/html")
        #expect(headers.link("Last") == "/9")
    }
}
