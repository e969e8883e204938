import Martlet
import MartletTesting
import Testing

private enum Caller {
    @TaskLocal static var number = -1
}

/// More requests than the pipeline takes at once.
@Suite(.bounded, .serialized) struct BacklogTests {
    static let count = 1300

    func connect() throws -> (TestServer, WebService) {
        let server = try TestServer()
        server.keepsRequests = false
        server.on(nil, "/**", reply: .text("hi"))
        return (server, WebService(baseURL: server.url))
    }

    @Test func middlewareSeesItsCallersTaskLocals() async throws {
        var (server, service) = try connect()
        service.middleware = [.process { $0.context[Int.self] = Caller.number }]
        let tasks = (0..<Self.count).map { number in Caller.$number.withValue(number) { service.GET() } }
        for (number, task) in tasks.enumerated() { #expect(try await task.value.context[Int.self] == number) }
        server.stop()
    }

    @Test func requestsThatWaitForALaterOneDoNotHoldItBack() async throws {
        let (server, plain) = try connect()
        let (released, release) = AsyncStream<Void>.makeStream()
        let token = Task {
            for await _ in released {}
            return try await plain.GET("/token").value.text()
        }
        var service = plain
        service.middleware = [.prepare { $0.headers["Token"] = try await token.value }]
        let tasks = (0..<Self.count).map { _ in service.GET(options: [.Timeout(.seconds(300))]) }
        release.finish()
        for task in tasks { #expect(try await task.value.statusCode == 200) }
        server.stop()
    }

    @Test func aRecursiveChainCanBeCancelled() async throws {
        let reached = Log<Bool>()
        @Sendable func poll(_ round: Int) -> ValueTask<Int> {
            ValueTask {
                guard round == 20_000 else { return }
                reached.add(true)
                try await Task.sleep(for: .seconds(600))
            }.then { poll(round + 1) }
        }
        let chain = poll(0)
        while reached.all.isEmpty { try await Task.sleep(for: .milliseconds(20)) }
        try await onSmallStack { chain.cancel() }
        await expectFailure(.cancelled) { try await chain.value }
    }
}
