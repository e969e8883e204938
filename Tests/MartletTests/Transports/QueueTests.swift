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

    @Test(arguments: Wire.allCases, [1, 64, 100])
    func openStreamsNeverCount(wire: Wire, limit: Int) async throws {
        let server = try TestServer()
        server.on(.GET, "/stream", reply: Self.openStream)
        server.on(.GET, "/", reply: .text("hi"))
        var service = WebService(baseURL: server.url)
        service.transport = wire.transport(connections: limit)
        service.options = [.Timeout(.seconds(120)), .IdleTimeout(.seconds(120))]
        var streams: [ResponseStream] = []
        // Linux's URLSession spins while a connection is new.
        for _ in 0..<(wire.isLimited ? min(limit, 8) : limit) {
            streams.append(try await service.stream(.GET, "/stream"))
        }
        #expect(try await service.GET().value.text() == "hi")
        for stream in streams { #expect(try await stream.lines.first { _ in true } == "one") }
    }

    @Test(arguments: Wire.allCases) func aTimeoutInTheQueueSaysSoAndFreesTheBody(wire: Wire) async throws {
        var (server, service) = try wire.connect()
        service.transport = wire.transport(connections: 1)
        server.on(.GET, "/slow", reply: .status(200).delayed(by: .seconds(50)))
        server.on(.POST, "/", reply: .status(200))
        let slow = service.GET("/slow")
        try await eventually { server.requests.count == 1 }
        let freed = Log<Bool>()
        let task = service.POST(options: [body(freed: freed), .Timeout(.milliseconds(500))])
        let error = await expectFailure(.timedOut, "waiting for a connection") { try await task.value }
        #expect(error?.message.contains("ConnectionsPerHost") == true)
        try await eventually { freed.all.count == 1 }
        slow.cancel()
        #expect(try await service.POST().value.statusCode == 200)
        #expect(server.requests.map(\.method) == [.GET, .POST])
    }

    @Test(arguments: Wire.allCases) func aTimeoutAfterTheQueueDoesNotBlameIt(wire: Wire) async throws {
        var (server, service) = try wire.connect()
        service.transport = wire.transport(connections: 1)
        server.on(.GET, "/first", reply: .status(200))
        server.on(.GET, "/second", reply: .status(200).delayed(by: .seconds(50)))
        // On a busy machine the timeout can pass in the queue, and the test then tries again.
        var error: ServiceError?
        while !server.requests.contains(where: { $0.path == "/second" }) {
            service.GET("/first")
            let second = service.GET("/second", options: [.Timeout(.milliseconds(300))])
            error = await expectFailure(.timedOut, ".Timeout") { try await second.value }
        }
        #expect(error?.message.contains("waiting") == false)
    }

    @Test func soDoesATimeoutBehindThousands() async throws {
        let server = try TestServer()
        server.on(.GET, "/", reply: .status(200).delayed(by: .seconds(50)))
        let service = WebService(baseURL: server.url)
        let ahead = (0..<2100).map { _ in service.GET() }
        defer { for task in ahead.reversed() { task.cancel() } }
        let freed = Log<Bool>()
        let task = service.POST(options: [body(freed: freed), .Timeout(.milliseconds(500))])
        await expectFailure(.timedOut, "waiting for a connection") { try await task.value }
        try await eventually { freed.all.count == 1 }
    }
}
