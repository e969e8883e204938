import Martlet
import MartletTesting
import Testing

private func feed(_ text: String) -> Reply {
    .chunks([text], headers: ["Content-Type": "text/event-stream; charset=utf-8"])
}

@Suite(.bounded) struct EventSourceTests {
    let clock = InstantClock()

    @Test(arguments: Wire.allCases) func reconnectsWithTheLastWholeID(wire: Wire) async throws {
        let (server, service) = try wire.connect()
        let cut = "retry: 70\nid: 2\ndata: b\n\nid: 3\ndata: lost"
        server.on(
            .GET, "/feed", reply: feed("id: 1\ndata: a\n\n"), feed(cut).cut(after: cut.count), feed("data: c\n\n"),
            .status(204))
        let events = try await service.events("/feed", clock: clock).collected()
        #expect(events.map { "\($0.data)\($0.id ?? "")" } == ["a1", "b2", "c2"])
        #expect(server.requests.map { $0.headers["Last-Event-ID"] } == [nil, "1", "2", "2"])
        #expect(server.requests[0].headers["Accept"] == "text/event-stream")
        #expect(clock.sleeps == [.seconds(3), .milliseconds(70), .milliseconds(70)])
    }

    @Test func backsOffWhileTheServerIsDown() async throws {
        let ((stub, service), down) = (stubbed(), Reply.error(ServiceError(.connection, "down")))
        stub.on(.GET, "/", reply: down, feed("retry: 1\n\n"), down, .status(502), down, .status(204))
        await expectFailure(.connection) { try await service.events(clock: clock).collected() }
        #expect(try await service.events(clock: clock).collected().isEmpty)
        #expect(clock.sleeps.count == 4 && clock.sleeps[3] >= .seconds(1))
    }

    @Test func eventsDecodeByTheServicesRules() async throws {
        struct Delta: Decodable { let deltaText: String }
        struct Chat: Endpoint { let path = "/" }
        var (stub, service) = stubbed()
        let event = feed("data: {\"delta_text\":\"a\"}\n\n")
        stub.on(.GET, "/", reply: event, event, .status(204), .json(["not": "events"]))
        service.coding = .snakeCase
        let events =
            try await service.stream(Chat()).events.collected() + service.events(Chat(), clock: clock).collected()
        #expect(try events.map { try $0.decode(Delta.self).deltaText } == ["a", "a"])
        await expectFailure(.decoding, "application/json") { try await service.stream().events.collected() }
    }

    @Test func stops() async throws {
        await expectFailure(.status, "404") { try await stubbed(reply: .status(404)).1.events().collected() }
        await expectFailure(.decoding, "text/plain") { try await stubbed(reply: .text("hi")).1.events().collected() }
        let (stub, service) = stubbed(reply: feed("retry: 99999999999999999999\n\n"))
        await expectFailure(.timedOut) { try await service.events(options: [.Timeout(.seconds(50))]).collected() }
        let reader = Task { for try await _ in service.events("/feed") {} }
        try await eventually { stub.requests.count == 2 }
        reader.cancel()
        await expectFailure(.cancelled) { try await reader.value }
    }

    @Test func onlyWhatRetryWouldResendReconnects() async throws {
        struct Chat: Endpoint {
            let path = "/"
            let method = Request.Method.POST
        }
        let (stub, service) = stubbed()
        let event = feed("data: a\n\n")
        stub.on(.POST, "/", reply: event, event.cut(after: 9), event, .status(204))
        #expect(try await service.events(Chat(), clock: clock).collected().count == 1)
        await expectFailure(.connection) { try await service.events(Chat(), clock: clock).collected() }
        #expect(stub.requests.count == 2)
        _ = try await service.events(Chat(), options: [.Header("Idempotency-Key", "1")], clock: clock).collected()
        #expect(stub.requests.count == 4)
    }
}
