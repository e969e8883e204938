import Martlet
import MartletTesting
import Testing

/// The wait for a connection to a host.
@Suite(.bounded, .serialized) struct QueueTests {
    static let openStream = Reply.chunks(["one\n", "two\n"]).stalled(after: 4)

    /// A body that says when it is freed.
    func body(freed: Log<Bool>) -> Request.Option {
        let bytes = UnsafeMutableRawBufferPointer.allocate(byteCount: 100_000, alignment: 1)
        bytes.initializeMemory(as: UInt8.self, repeating: 0)
        let free = Data.Deallocator.custom { pointer, _ in
            pointer.deallocate()
            freed.add(true)
        }
        return .Body(Data(bytesNoCopy: bytes.baseAddress!, count: bytes.count, deallocator: free))
    }

    @Test(arguments: [(WebService(baseURLString: "http://h.test").transport, 70), (URLSessionTransport(), 8)])
    func openStreamsDoNotCountAgainstADefaultLimit(transport: any Transport, count: Int) async throws {
        let server = try TestServer()
        server.on(.GET, "/stream", reply: Self.openStream)
        server.on(.GET, "/", reply: .text("hi"))
        var service = WebService(baseURL: server.url)
        service.transport = transport
        service.options = [.Timeout(.seconds(120)), .IdleTimeout(.seconds(120))]
        var streams: [ResponseStream] = []
        for _ in 0..<count { streams.append(try await service.stream(.GET, "/stream")) }
        #expect(try await service.GET().value.text() == "hi")
        for stream in streams { #expect(try await stream.lines.first { _ in true } == "one") }
    }

    @Test(arguments: Wire.allCases) func aTimeoutInTheQueueSaysSoAndFreesTheBody(wire: Wire) async throws {
        var (server, service) = try wire.connect()
        service.transport = wire.transport(connections: 1)
        server.on(.GET, "/stream", reply: Self.openStream)
        server.on(.POST, "/", reply: .status(200))
        var stream: ResponseStream? = try await service.stream(.GET, "/stream")
        let freed = Log<Bool>()
        let task = service.POST(options: [body(freed: freed), .Timeout(.seconds(1))])
        let error = await expectFailure(.timedOut, "waiting for a connection") { try await task.value }
        #expect(error?.message.contains("ConnectionsPerHost") == true)
        try await eventually { freed.all.count == 1 }
        #expect(stream?.response.statusCode == 200)
        stream = nil
        #expect(try await service.POST().value.statusCode == 200)
        #expect(server.requests.map(\.method) == [.GET, .POST])
    }

    @Test(arguments: Wire.allCases) func aTimeoutAfterTheQueueDoesNotBlameIt(wire: Wire) async throws {
        var (server, service) = try wire.connect()
        service.transport = wire.transport(connections: 1)
        server.on(.GET, "/first", reply: .status(200).delayed(by: .milliseconds(50)))
        server.on(.GET, "/second", reply: .status(200).delayed(by: .seconds(50)))
        service.GET("/first")
        let second = service.GET("/second", options: [.Timeout(.seconds(5))])
        let error = await expectFailure(.timedOut, ".Timeout") { try await second.value }
        #expect(error?.message.contains("waiting") == false)
    }

    @Test func soDoesATimeoutBehindThousands() async throws {
        let server = try TestServer()
        server.on(.GET, "/", reply: .status(200).delayed(by: .seconds(50)))
        let service = WebService(baseURL: server.url)
        let ahead = (0..<2100).map { _ in service.GET() }
        defer { for task in ahead.reversed() { task.cancel() } }
        let freed = Log<Bool>()
        let task = service.POST(options: [body(freed: freed), .Timeout(.milliseconds(100))])
        await expectFailure(.timedOut, "waiting for a connection") { try await task.value }
        try await eventually { freed.all.count == 1 }
    }
}
