import Martlet
import MartletTesting
import Testing

private enum Caller {
    @TaskLocal static var number = -1
}

/// A request behaves alike by itself and behind a thousand others.
@Suite(.bounded, .serialized) struct ManyRequestTests {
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

    @Test func eachHandlerSeesTheTaskLocalsOfTheCodeThatAddedIt() async throws {
        let (server, service) = try connect()
        let (task, seen) = (service.GET(), Log<Int>())
        for number in 0..<20 {
            Caller.$number.withValue(number) { _ = task.response { _, _ in seen.add(Caller.number) } }
        }
        await task.finished()
        #expect(seen.all == Array(0..<20))
        server.stop()
    }

    @MainActor @Test func noHandlerParsesOnTheThreadThatAddsIt() async throws {
        let (server, service) = try connect()
        let (task, wasOnMain) = (service.GET(), Log<Bool>())
        _ = try await task.value
        for _ in 0..<3 {
            for _ in 0..<2 { task.response(decoding: { _ in Thread.isMainThread }) { wasOnMain.add($0) } }
            await task.finished()
        }
        #expect(wasOnMain.all == Array(repeating: false, count: 6))
        server.stop()
    }

    @Test func aLogsSinkSeesItsCallersTaskLocals() async throws {
        var (server, service) = try connect()
        let seen = Log<Int>()
        service.middleware = [.retry(), .log { _ in seen.add(Caller.number) }]
        let tasks = (0..<Self.count).map { number in Caller.$number.withValue(number) { service.GET() } }
        for task in tasks { _ = try await task.value }
        #expect(Set(seen.all) == Set(0..<Self.count))
        server.stop()
    }

    @Test func aCacheHitWaitsBehindNoSlowRequest() async throws {
        let (server, service) = try connect()
        server.on(.GET, "/cached", reply: .text("hi", headers: ["Cache-Control": "max-age=600"]))
        server.on(.GET, "/slow", reply: .status(200).delayed(by: .seconds(600)))
        _ = try await service.GET("/cached").value
        let slow = (0..<Self.count).map { _ in service.GET("/slow", options: [.IdleTimeout(.seconds(600))]) }
        defer { for task in slow.reversed() { task.cancel() } }
        #expect(try await service.GET("/cached", options: [.Timeout(.seconds(60))]).value.source == .cache)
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
