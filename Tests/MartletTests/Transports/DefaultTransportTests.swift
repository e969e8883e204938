import Martlet
import MartletTesting
import Testing

/// What the platform's default transport must do, and Linux's URLSession need not.
@Suite(.bounded) struct DefaultTransportTests {
    @Test func servicesShareTheDefaultTransport() {
        let transports = [WebService(), WebService()].map { ObjectIdentifier($0.transport as AnyObject) }
        #expect(transports[0] == transports[1])
    }

    @Test func aBacklogDrainsPastCancelledRequests() async throws {
        let (server, gate) = (try TestServer(), Gate())
        server.on(.GET, "/") { _ in
            try await gate.wait()
            return .status(200)
        }
        let service = WebService(baseURL: server.url)
        let tasks = (0..<2300).map { _ in service.GET() }
        for task in tasks[100..<2290] { task.cancel() }
        gate.open()
        for task in tasks[..<100] + tasks[2290...] { #expect(try await task.value.statusCode == 200) }
        await expectFailure(.cancelled) { try await tasks[2200].value }
    }

    @Test(arguments: Wire.unlimited) func aSlowDiskHoldsUpNoOtherRequest(wire: Wire) async throws {
        var (server, service) = try wire.connect()
        let (scratch, writes, disk) = (try Scratch(), Log<Bool>(), DispatchSemaphore(value: 0))
        server.on(.GET, "/file", reply: .chunks(repeatElement(Data(count: 100_000), count: 50)))
        server.on(.GET, "/", reply: .text("hi"))
        // A download reports from the thread that writes, so this stands in for a write that stalls.
        let stall = TransferProgress.Reporter { _, progress in
            guard progress.completed > 2_000_000, writes.all.isEmpty else { return }
            writes.add(true)
            disk.wait()
        }
        let plain = service
        service.middleware = [.prepare { $0.context[TransferProgress.Reporter.self] = stall }]
        let download = service.GET("/file", options: [.Download(to: scratch["a"])])
        try await eventually { !writes.all.isEmpty }
        let other = await Result.of { try await plain.GET(options: [.Timeout(.seconds(60))]).value.text() }
        disk.signal()
        #expect(try other.get() == "hi")
        #expect(try await Data(contentsOf: #require(download.value.fileURL)) == Data(count: 5_000_000))
    }

    @Test(arguments: Wire.unlimited) func givesBackItsSocketsWhenReleased(wire: Wire) async throws {
        var (server, service) = try wire.connect()
        server.on(.GET, "/", reply: .status(200))
        _ = try await service.GET().value
        #expect(server.openConnectionCount == 1)
        service.transport = StubTransport()
        try await eventually { server.openConnectionCount == 0 }
    }

    @Test(arguments: Wire.unlimited) func aReusedConnectionKeepsNothing(wire: Wire) async throws {
        let (server, service) = try wire.connect()
        server.on(nil, "/") { .text("\($0.method) \($0.bodyText.count) \($0.headers["X-A"] ?? "-")") }
        let calls: [(Request.Method, Int?)] = [
            (.POST, 3), (.GET, nil), (.HEAD, nil), (.PUT, 50_000), (.GET, 4), (.DELETE, nil), (.HEAD, nil),
            (.POST, nil),
        ]
        // URLSession sends no body with a GET.
        for (method, size) in calls where wire != .session || method != .GET || size == nil {
            let options: [Request.Option] = size.map { [.Body(Data(count: $0)), .Header("X-A", "a")] } ?? []
            let expected = method == .HEAD ? "" : "\(method) \(size ?? 0) \(size == nil ? "-" : "a")"
            #expect(try await service.request(method, options: options).value.text() == expected)
        }
    }
}
