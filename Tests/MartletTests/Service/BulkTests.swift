import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct BulkTests {
    struct Item: Endpoint {
        typealias Output = Int
        let id: Int
        var path: String { "/\(id)" }
    }

    @Test func resultsComeInOrderPastFailures() async throws {
        let (stub, service) = stubbed()
        stub.on(.GET, "/*") { request in
            let id = Int(request.path.dropFirst()) ?? 0
            return (id == 3 ? Reply.status(500) : .json(JSON(id))).delayed(by: .milliseconds(id % 4 * 5))
        }
        var results: [Int?] = []
        for try await result in service.send(each: (0..<20).map(Item.init), maxConcurrent: 5) {
            results.append(try? result.get())
            #expect(stub.requests.count <= results.count + 5)
        }
        #expect(results == (0..<20).map { $0 == 3 ? nil : $0 })
    }

    @MainActor @Test func anEndlessSequenceIsReadAsNeededAndOnItsActor() async throws {
        let (_, service) = stubbed(reply: .json(1))
        var taken = 0
        let endless = (0...).lazy.map { id in
            MainActor.assertIsolated()
            taken += 1
            return Item(id: id)
        }
        var count = 0
        for try await _ in service.send(each: endless, maxConcurrent: 4) {
            count += 1
            if count == 10 { break }
        }
        #expect(taken == 14)
    }

    @Test func leavingOrCancellingStopsWhatHasBegun() async throws {
        let (server, service) = try Wire.session.connect()
        server.on(.GET, "/*", reply: .json(1).stalled(after: 0))
        let reader = Task { for try await _ in service.send(each: (0..<100).map(Item.init), maxConcurrent: 3) {} }
        try await eventually { server.requests.count == 3 }
        reader.cancel()
        await expectFailure(.cancelled) { try await reader.value }
        try await eventually { server.openConnectionCount == 0 }
        #expect(server.requests.count == 3)

        server.on(.GET, "/0", reply: .json(1, headers: ["Connection": "close"]))
        for try await _ in service.send(each: (0..<3).map(Item.init)) {
            try await eventually { server.requests.count == 6 }
            break
        }
        try await eventually { server.openConnectionCount == 0 }
        await expectFailure(.invalidRequest, "maxConcurrent") {
            for try await _ in service.send(each: [Item(id: 0)], maxConcurrent: 0) {}
        }
    }

    @Test func aTimeoutStartsWithItsRequest() async throws {
        var (_, service) = stubbed(reply: .json(1))
        let deadlines = Log<ContinuousClock.Instant?>()
        service.middleware = [.prepare { deadlines.add($0.deadline) }]
        var firstResult: ContinuousClock.Instant?
        for try await _ in service.send(
            each: (0..<3).map(Item.init), maxConcurrent: 1, options: [.Timeout(.seconds(100))])
        {
            firstResult = firstResult ?? .now
        }
        #expect(try #require(deadlines.all[2]) >= #require(firstResult) + .seconds(100))
    }
}
