import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct CacheOptionTests {
    @Test(arguments: [
        (URLRequest.CachePolicy.useProtocolCachePolicy, [Response.Source.cache, .revalidated]),
        (.reloadIgnoringLocalCacheData, [.network, .network]),
        (.reloadIgnoringLocalAndRemoteCacheData, [.network, .network]),
        (.returnCacheDataElseLoad, [.cache, .cache]), (.returnCacheDataDontLoad, [.cache, .cache]),
        (.reloadRevalidatingCacheData, [.revalidated, .revalidated]),
    ])
    func policies(policy: URLRequest.CachePolicy, whenFreshAndStale: [Response.Source]) async throws {
        for (age, expected) in zip([600, 0], whenFreshAndStale) {
            let (stub, service) = stubbed()
            stub.on(.GET, "/") {
                .status(
                    $0.headers["If-None-Match"] == nil ? 200 : 304,
                    headers: ["ETag": "1", "Cache-Control": "max-age=\(age)"])
            }
            _ = try await service.GET().value
            #expect(try await service.GET(options: [.CachePolicy(policy)]).value.source == expected)
            #expect(
                (stub.requests.last?.headers["Cache-Control"] == "no-cache")
                    == (policy == .reloadIgnoringLocalAndRemoteCacheData))
        }
    }

    @Test func anotherTransportOrSessionGetsNoEarlierReply() async throws {
        let (server, service) = try Wire.session.connect()
        server.on(.GET, "/", reply: .status(200, headers: ["Cache-Control": "max-age=600"]))
        var (restubbed, sourced) = (service, service)
        restubbed.transport = stubbed().0
        let configuration = URLSessionConfiguration.ephemeral
        configuration.urlCache = nil
        sourced.dataTaskSource = URLSession(configuration: configuration)
        for copy in [service, restubbed, sourced, sourced] { #expect(try await copy.GET().value.source == .network) }
        #expect(try await service.GET().value.source == .cache)
    }

    @Test func aSharedGetAfterAWriteStartsAnew() async throws {
        let ((stub, service), gate) = (stubbed(), Gate())
        stub.on(.GET, "/") { _ in
            try await gate.wait()
            return .status(200)
        }
        service.GET(options: [.ShareTransfer(true)])
        try await eventually { stub.requests.count == 1 }
        _ = try await service.PUT().value
        service.GET(options: [.ShareTransfer(true)])
        try await eventually { stub.requests.count == 3 }
        gate.open()
    }

    @Test func aMissUnderDontLoad() async throws {
        var (stub, service) = stubbed(reply: .status(200, headers: ["Cache-Control": "max-age=600"]))
        let offline: [Request.Option] = [.CachePolicy(.returnCacheDataDontLoad)]
        await expectFailure(.notCached) { try await service.GET(options: offline).value }
        await expectFailure(.notCached) { try await service.POST(options: offline).value }
        service.cache = nil
        for _ in 0..<2 { _ = try await service.GET().value }
        await expectFailure(.notCached) { try await service.GET(options: offline).value }
        #expect(stub.requests.count == 2)
    }

    @Test(arguments: [("public", true), ("no-store", false), ("no-cache", false), ("max-age=0", false)])
    func cacheForFillsOnlyAGap(control: String, kept: Bool) async throws {
        let service = stubbed(reply: .status(200, headers: ["Cache-Control": control, "Age": "9000"])).1
        _ = try await service.GET(options: [.CacheFor(.seconds(600))]).value
        #expect(try await (service.GET(options: [.CacheFor(.seconds(600))]).value.source == .cache) == kept)
        try await Task.sleep(for: .milliseconds(5))
        #expect(try await service.GET(options: [.CacheFor(.milliseconds(1))]).value.source == .network)
    }

    @Test(arguments: Wire.allCases) func aSharedTransferOutlivesAllButItsLastCaller(wire: Wire) async throws {
        var ((server, service), gate, entered) = (try wire.connect(), Gate(), Log<Int>())
        server.on(.GET, "/*") { [gate] request in
            try await gate.wait()
            return .text(request.headers["A"] ?? "plain")
        }
        server.on(.GET, "/stuck", reply: .status(200).delayed(by: .seconds(50)))
        service.options = [.ShareTransfer(true)]
        service.middleware = [.prepare { [entered] _ in entered.add(1) }]

        let stuck = [service.GET("/stuck"), service.GET("/stuck")]
        try await eventually { server.requests.count == 1 }
        for task in stuck { task.cancel() }
        try await eventually { server.openConnectionCount == 0 }

        let tasks = (0..<10).map { _ in service.GET("/icon") }
        let other = service.GET("/icon", options: [.Header("A", "other")])
        try await eventually { entered.all.count == 13 && server.requests.count == 3 }
        try await Task.sleep(for: .milliseconds(100))
        tasks[0].cancel()
        gate.open()
        for task in tasks.dropFirst() { #expect(try await task.value.text() == "plain") }
        #expect(try await other.value.text() == "other" && server.requests.count == 3)
    }
}
