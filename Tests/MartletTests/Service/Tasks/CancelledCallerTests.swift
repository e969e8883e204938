import Martlet
import MartletTesting
import Testing

private struct Order: Endpoint {
    let path = "/"
    let method = Request.Method.POST
}

/// Requests that are made in a Swift task that has been cancelled already.
@Suite(.bounded) struct CancelledCallerTests {
    private func cancelled<Value: Sendable>(_ work: @escaping @Sendable () async throws -> Value) async throws -> Value
    {
        try await Task {
            withUnsafeCurrentTask { $0?.cancel() }
            return try await work()
        }.value
    }

    @Test(arguments: Wire.allCases) func anAwaitSendsNothing(wire: Wire) async throws {
        let (server, service) = try wire.connect()
        server.on(nil, "/", reply: .status(200))
        try await concurrently(500, width: 4) { _ in
            try await cancelled {
                await expectFailure(.cancelled) { try await service.POST().value }
                await expectFailure(.cancelled) { try await service.POST().decoded(JSON.self) }
                await expectFailure(.cancelled) { try await service.send(Order()).value }
                await expectFailure(.cancelled) { try await service.stream(Order()) }
                await expectFailure(.cancelled) { try await service.POST().uploadProgress { _ in }.value }
            }
        }
        _ = try await service.GET().value
        #expect(server.requests.map(\.method) == [.GET])
    }

    @Test func norIsOneSentWhoseAwaitIsNeverReached() async throws {
        let (stub, service) = stubbed()
        await expectFailure(.cancelled) {
            try await cancelled {
                let tasks = (service.POST(), service.POST(), service.send(Order()))
                _ = try await (tasks.0.value, tasks.1.value, tasks.2.value)
            }
        }
        _ = try await service.GET().value
        #expect(stub.requests.map(\.method) == [.GET])
    }

    @Test func aHandlerSendsIt() async throws {
        let (stub, service) = stubbed()
        let log = Log<Int>()
        let (kept, handled) = try await cancelled {
            service.send(Order()).then { _ in log.add(1) }
            await service.POST().finished()
            return (service.POST(), service.POST().response { _, _ in log.add(2) })
        }
        try await eventually { log.all.count == 2 && stub.requests.count == 3 }
        #expect(try await kept.value.statusCode == 200)
        await handled.finished()
    }
}
