import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct ObserveTests {
    let exchanges = Log<Request.Exchange>()

    func connect(_ carrier: Carrier) throws -> (Routes, WebService) {
        var (routes, service) = try carrier.connect()
        service.networkMiddleware = [.observe(exchanges.add)]
        return (routes, service)
    }

    @Test(arguments: Carrier.allCases.filter { $0 != .own }) func eachHopAndAttemptIsReportedAndNoHit(carrier: Carrier)
        async throws
    {
        var (routes, service) = try connect(carrier)
        service.middleware = [.retry(clock: InstantClock())]
        routes.on(.PUT, "/old", reply: .text("busy", status: 503), .redirect(to: "/new", status: 303))
        routes.on(.GET, "/new", reply: .text("pale ale", headers: ["Cache-Control": "max-age=60"]))
        _ = try await service.PUT("/old", options: [.BodyText("stout")]).value
        #expect(try await service.GET("/new").value.source == .cache)
        #expect(exchanges.all.map(\.request.url.path) == ["/old", "/old", "/new"])
        #expect(exchanges.all.map(\.statusCode) == [503, 303, 200])
        #expect(exchanges.all.map(\.bytesSent) == [5, 5, 0])
        #expect(exchanges.all.map(\.bytesReceived) == [4, 0, 8])
        #expect(exchanges.all.allSatisfy { $0.error == nil && $0.duration > .zero })
    }

    @Test(arguments: Carrier.allCases) func aLiveBodyIsReportedAtItsEnd(carrier: Carrier) async throws {
        let ((routes, service), scratch) = (try connect(carrier), try Scratch())
        routes.on(.GET, "/", reply: .chunks(["pale ", "ale"]))
        let stream = try await service.stream()
        #expect(exchanges.all.isEmpty)
        _ = try await stream.data()
        _ = try await service.GET(options: [.Download(to: scratch["file"])]).value
        #expect(exchanges.all.map(\.bytesReceived) == [8, 8])
        _ = try await service.stream()
        try await eventually { exchanges.all.count == 3 }
        #expect(exchanges.all.map(\.error?.failure) == [nil, nil, .cancelled])
    }

    @Test(arguments: Carrier.allCases) func aCutStreamHasItsStatusAndItsError(carrier: Carrier) async throws {
        let (routes, service) = try connect(carrier)
        routes.on(.GET, "/", reply: .text(String(repeating: "a", count: 2000)).cut(after: 1000))
        await expectFailure(.connection) { try await service.stream().data() }
        #expect(exchanges.all.map(\.statusCode) == [200])
        #expect(exchanges.all.map(\.error?.failure) == [.connection])
        #expect(exchanges.all.map(\.bytesReceived) == [1000])
    }

    @Test(arguments: Wire.allCases, [true, false]) func aTimeoutIsReportedAsOne(wire: Wire, isDownload: Bool)
        async throws
    {
        var ((server, service), scratch) = (try wire.connect(), try Scratch())
        server.on(.GET, "/", reply: .data(Data(count: 2000)).stalled(after: 1000))
        service.networkMiddleware = [.observe(exchanges.add)]
        service.options = [.Timeout(.seconds(1))]
        await expectFailure(.timedOut) {
            try await service.GET(options: isDownload ? [.Download(to: scratch["a"])] : []).value
        }
        try await eventually { !exchanges.all.isEmpty }
        #expect(exchanges.all.map(\.error?.failure) == [.timedOut])
    }

    @Test func aDataSourceIsObservedToo() async throws {
        var (server, service) = try connect(.session)
        service.dataTaskSource = URLSession(configuration: .ephemeral)
        server.on(.POST, "/", reply: .text("no", status: 400))
        await expectFailure(.status) { try await service.POST(options: [.BodyText("stout")]).value }
        #expect(exchanges.all.map { [$0.bytesSent, $0.bytesReceived] } == [[5, 2]])
    }

    @Test func progressStillReachesTheCaller() async throws {
        let ((routes, service), reports) = (try connect(.session), Log<Int64>())
        routes.on(.POST, "/", reply: .status(200))
        let reporter = TransferProgress.Reporter { if $0 == .up { reports.add($1.completed) } }
        _ = try await service.POST(options: [.BodyStream(pieces("pale ", "ale")), .Context(reporter)]).value
        #expect(reports.all.last == 8)
        #expect(exchanges.all.map(\.bytesSent) == [8])
    }

    #if os(Linux)
        @Test func aFailedConnectionHasMetrics() async throws {
            let (_, service) = try connect(.curl)
            await expectFailure(.connection) {
                try await service.POST("http://127.0.0.1:1", options: [.BodyText("a")]).value
            }
            let exchange = try #require(exchanges.all.first)
            #expect(exchange.statusCode == nil)
            #expect(exchange.bytesSent == 0)
            #expect(exchange.metrics?.remoteAddress == "127.0.0.1")
            #expect(exchange.metrics?.total ?? .zero > .zero)
        }
    #endif
}

@Suite(.bounded) struct ReadableNameTests {
    @Test func anotherLogStillMasksThem() async throws {
        var ((_, service), lines) = (stubbed(), Log<String>())
        service.middleware = [.log(keeping: ["email"]) { _ in }, .log(to: lines.add)]
        _ = try await service.GET("/?email=ada").value
        #expect(lines.all.map { $0.contains("email=REDACTED") } == [true, true])
    }

    @Test func tasksFromOneRequestShareItsNamesAndNothingElse() async throws {
        var (_, service) = stubbed(reply: .status(503))
        service.middleware = [.retry(clock: InstantClock())]
        var request = try service.makeRequest(.GET, "/?page=2")
        request.keepReadable(["page"])
        for task in (0..<3).map({ _ in service.request(request) }) {
            await expectFailure(.status, "page=2, after 3 attempts") { try await task.value }
        }
    }

    @Test(arguments: [
        Reply.text("No namespace kube-system-tools for sesame-sesame", status: 404),
        .error(ServiceError(.connection, "Lost")), .status(200).delayed(by: .seconds(600)), .text("{"),
    ])
    func namesThatALogKeepsAreReadableInErrors(reply: Reply) async {
        for middleware in [
            ClosureMiddleware.log(keeping: ["namespace"]) { _ in }, .prepare { $0.keepReadable(["namespace"]) },
        ] {
            var (_, service) = stubbed(reply: reply)
            service.middleware = [middleware]
            var shown = ""
            // On a busy machine, the time may be up before the middleware has run.
            for limit in [0.5, 5, 30] {
                let task = service.GET(
                    "/pods", parameters: ["namespace": "kube-system-tools", "key": "sesame-sesame"],
                    options: [.Timeout(.seconds(limit))])
                let error = await #expect(throws: ServiceError.self) { try await task.decoded(Brewer.self) }
                shown = error?.description ?? ""
                guard error?.kind == .timedOut, shown.contains("namespace=REDACTED") else { break }
            }
            #expect(shown.contains("/pods?key=REDACTED&namespace=kube-system-tools"), "\(shown)")
            #expect(!shown.contains("sesame"))
            #expect(!shown.contains("namespace REDACTED"))
        }
    }
}
