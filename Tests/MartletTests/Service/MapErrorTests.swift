import Martlet
import MartletTesting
import Testing

private struct APIError: Error, Decodable, Equatable {
    let error: String
}

/// What `mapError` makes of a failure that has no `APIError` in its body.
private struct Mapped: Error, Equatable {
    let kind: ServiceError.Kind?
}

private struct GetBrewer: Endpoint {
    typealias Output = Brewer
    var path = "/"
}

extension AsyncSequence {
    fileprivate func drain() async throws { for try await _ in self {} }
}

@Suite(.bounded) struct MapErrorTests {
    let server: TestServer
    var service: WebService
    let seen = Log<any Error>()
    private let refusal = APIError(error: "no")

    init() throws {
        (server, service) = try Wire.allCases.last!.connect()
        server.on(nil, "/status", reply: .json(["error": "no"], status: 422))
        server.on(nil, "/inside", reply: .json(["error": "no"]))
        server.on(nil, "/slow", reply: .status(200).delayed(by: .seconds(50)))
        service.mapError = { [seen] error in
            seen.add(error)
            return error.responseBody(as: APIError.self) ?? Mapped(kind: error.failure)
        }
    }

    /// Expects `work` to throw this error, and to have called `mapError` once.
    private func expectOnce<Failure: Error & Equatable>(
        _ error: Failure, at location: SourceLocation = #_sourceLocation, _ work: () async throws -> Void
    ) async {
        let earlier = seen.all.count
        await #expect(throws: error, sourceLocation: location) { try await work() }
        #expect(seen.all.count == earlier + 1, sourceLocation: location)
    }

    @Test func everyWayOfGettingAResultMapsAStatus() async {
        let endpoint = GetBrewer(path: "/status")
        await expectOnce(refusal) { _ = try await service.GET("/status").value }
        await expectOnce(refusal) { _ = try await service.GET("/status").decoded(Brewer.self) }
        await expectOnce(refusal) { _ = try await service.send(endpoint).then { $0.name }.catch { _ in }.value }
        await expectOnce(refusal) { _ = try await service.send(endpoint).response }
        await expectOnce(refusal) { for try await result in service.send(each: [endpoint]) { _ = try result.get() } }
        await expectOnce(refusal) { _ = try await service.stream(endpoint) }
        await expectOnce(refusal) { try await service.pages(endpoint).drain() }
        await expectOnce(refusal) { try await service.pages(endpoint).items(Brewer.self).drain() }
        await expectOnce(refusal) { try await service.events(endpoint).drain() }
        await expectOnce(refusal) {
            _ = try await service.GET("/status", options: [.Download(to: Scratch()["a"])]).value
        }
    }

    @Test func aRequestThatIsNeverSentIsMappedToo() async {
        let invalid = Mapped(kind: .invalidRequest)
        let endpoint = GetBrewer(path: "/../a")
        await expectOnce(invalid) { _ = try await service.send(endpoint).value }
        await expectOnce(invalid) { _ = try await service.stream(endpoint) }
        await expectOnce(invalid) { try await service.pages(endpoint).drain() }
        await expectOnce(invalid) { try await service.events("/../a").drain() }
        await expectOnce(invalid) { _ = try await service.webSocket(endpoint) }
        await expectOnce(invalid) { try await service.webSockets(endpoint).drain() }
        await expectOnce(invalid) { _ = try await service.urlRequest(for: endpoint) }
        await expectOnce(invalid) { try await service.send(each: [endpoint], maxConcurrent: 0).drain() }
        await expectOnce(Mapped(kind: nil)) {
            _ = try await service.urlRequest(for: GetBrewer(), options: [.Middleware(.prepare { _ in throw Oops() })])
        }
    }

    @Test func anErrorInsideA200CanBeRead() async {
        await expectOnce(refusal) { _ = try await service.GET("/inside").decoded(Brewer.self) }
        await expectOnce(refusal) { _ = try await service.GET("/inside").decoded(Brewer?.self, at: "data") }
        await expectOnce(refusal) {
            _ = try await service.GET("/inside").decoded { try $0.json()["a"].decode(Int.self) }
        }
        await expectOnce(refusal) { _ = try await service.send(GetBrewer(path: "/inside")).value }
        await expectOnce(refusal) { try await service.pages("/inside").items(Brewer.self, at: "data").drain() }
        await expectOnce(refusal) { try await service.stream(.GET, "/inside").jsonLines(Brewer.self).drain() }
        await expectOnce(refusal) { try await service.stream(.GET, "/inside").events.drain() }
        await expectOnce(refusal) { try await service.events("/inside").drain() }
        await expectOnce(refusal) {
            try await service.pages("/inside", by: .cursor("a") { try $0.json()["next"].decode(String.self) }).drain()
        }
    }

    @MainActor @Test func allHandlersShareOneMappedError() async {
        let log = Log<APIError?>()
        for path in ["/status", "/inside"] {
            await service.GET(path)
                .responseJSON { (_: Brewer) in }
                .responseJSON { (_: Brewer) in }
                .responseError { log.add($0 as? APIError) }
                .responseError(APIError.self) { log.add($0) }
                .responseResult { if case .failure(let error) = $0 { log.add(error as? APIError) } }
                .finished()
        }
        #expect(log.all == Array(repeating: refusal, count: 6))
        #expect(seen.all.count == 2)
    }

    @MainActor @Test func whatAHandlerOrAStepThrowsIsNotMapped() async {
        let log = Log<APIError?>()
        await service.GET("/inside")
            .responseJSON { json in _ = try json.decode(Brewer.self) }
            .responseError { log.add($0.responseBody()) }
            .finished()
        #expect(log.all == [refusal])
        #expect(seen.all.isEmpty)
        struct Whole: Endpoint { let path = "/inside" }
        await #expect(throws: Oops()) { try await service.send(Whole()).then { _ -> Int in throw Oops() }.value }
        await #expect(throws: refusal) {
            try await service.send(Whole()).then { [service] _ in service.send(GetBrewer(path: "/status")) }.value
        }
        #expect(seen.all.count == 1)
    }

    @Test mutating func itRunsAfterRetryAndRefresh() async throws {
        server.on(.GET, "/", reply: .status(503), .status(401), .json(["name": "a"]), .status(503))
        service.middleware = [.retry(maxAttempts: 2, clock: InstantClock()), .bearer(token: "old") { _ in "new" }]
        #expect(try await service.GET().decoded() == Brewer(name: "a"))
        #expect(seen.all.isEmpty)
        await expectOnce(Mapped(kind: .status)) { [service] in _ = try await service.GET().value }
        #expect((seen.all.first as? ServiceError)?.attempts == 2)
    }

    @Test func aTimeoutIsMappedOnce() async {
        await expectOnce(Mapped(kind: .timedOut)) {
            _ = try await service.GET("/slow", options: [.Timeout(.milliseconds(20))]).value
        }
    }

    @Test func aCancelIsNotMapped() async throws {
        let task = service.GET("/slow")
        task.cancel()
        await expectFailure(.cancelled) { try await task.value }
        let reader = Task { [service] in try await service.events("/slow").drain() }
        reader.cancel()
        await expectFailure(.cancelled) { try await reader.value }
        _ = try await service.urlRequest(for: GetBrewer())
        #expect(seen.all.isEmpty)
    }

    @Test func pagesAndEventsStillRecover() async throws {
        server.on(.GET, "/pages", reply: .json([1]), .status(404))
        let events = Reply.text("data: a\n\n", headers: ["Content-Type": "text/event-stream"])
        server.on(.GET, "/events", reply: .status(503), events, .status(204))
        try await service.pages("/pages", by: .pageNumber("page") { _ in 1 }).items(Int.self).drain()
        try await service.events("/events", clock: InstantClock()).drain()
        #expect(server.requests.count == 5)
        #expect(seen.all.isEmpty)
    }

    @Test func aStreamThatBreaksIsMapped() async {
        var (stub, service) = stubbed(reply: .text("data: a\n\ndata: b\n\n").cut(after: 10))
        stub.on(.GET, "/html", reply: .text("<html>"))
        service.mapError = self.service.mapError
        let cut = Mapped(kind: .connection)
        await expectOnce(cut) { try await service.stream().bytes.drain() }
        await expectOnce(cut) { try await service.stream().lines.drain() }
        await expectOnce(cut) { try await service.stream().events.drain() }
        await expectOnce(cut) { _ = try await service.stream().data() }
        await expectOnce(Mapped(kind: .decoding)) { try await service.stream(.GET, "/html").events.drain() }
    }

    @Test func socketsAreMapped() async throws {
        var (stub, service) = stubbed(reply: .json(["error": "no"], status: 422))
        service.mapError = self.service.mapError
        await expectOnce(refusal) { _ = try await service.webSocket() }
        await expectOnce(refusal) { try await service.webSockets().drain() }
        stub.onWebSocket("/chat") { socket in
            try await socket.send(json: ["error": "no"])
            try await socket.send(String(repeating: "a", count: 100))
            for try await _ in socket.messages {}
        }
        let socket = try await service.webSocket("/chat", options: [.MaxMessageSize(50)])
        await expectOnce(Mapped(kind: .tooLarge)) {
            for try await message in socket.messages {
                let error = #expect(throws: ServiceError.self) { try message.decode(Brewer.self) }
                #expect(error?.responseBody() == refusal)
            }
        }
        await #expect(throws: Mapped.self) { try await socket.send("a") }
        for try await socket in service.webSockets("/chat") {
            await expectOnce(Mapped(kind: .invalidRequest)) { try await socket.send(json: Double.nan) }
            break
        }
    }

    @Test func anEventThatIsAnErrorCanBeRead() async throws {
        server.on(
            .GET, "/", reply: .text("data: {\"error\":\"no\"}\n\n", headers: ["Content-Type": "text/event-stream"]))
        let event = try await service.stream().events.first { _ in true }
        let error = #expect(throws: ServiceError.self) { try event?.decode(Brewer.self) }
        #expect(error?.responseBody() == refusal)
    }
}
