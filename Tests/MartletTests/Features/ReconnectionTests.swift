import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct ReconnectionTests {
    private static func saying(_ text: String, closingWith code: Int) -> Reply {
        .webSocket { socket in
            _ = try await socket.next()
            try await socket.send(text)
            await socket.close(code: code)
        }
    }

    private func read(_ sockets: ServiceSequence<ServiceSocket>) async throws -> [String?] {
        var texts: [String?] = []
        for try await socket in sockets {
            do { try await socket.send(json: ["subscribe": "ales"]) } catch let error where error.failure == .connection
            {
                continue
            }
            texts += try await socket.texts()
        }
        return texts
    }

    @Test(arguments: Carrier.withSockets) func itGoesOnUntilANormalClose(carrier: Carrier) async throws {
        let (server, service) = try carrier.connect()
        let clock = InstantClock()
        server.on(
            .GET, "/feed", reply: .error(ServiceError(.connection, "down")), Self.saying("a", closingWith: 1001),
            .status(502),
            .status(429, headers: ["Retry-After": "100"]), .webSocket { await $0.close(code: 1013) },
            Self.saying("b", closingWith: 1000))
        #expect(try await read(service.webSockets("/feed", clock: clock)) == ["a", "b"])
        try #require(clock.sleeps.count == 5)
        #expect((Duration.milliseconds(250) ... .milliseconds(500)).contains(clock.sleeps[0]))
        #expect(clock.sleeps[3] == .seconds(100))
    }

    @Test func theWaitDoublesUpToAMinute() async throws {
        let (stub, service) = stubbed()
        let clock = InstantClock()
        stub.on(.GET, "/") { _ in .status(clock.sleeps.count < 10 ? 503 : 403) }
        await expectFailure(.status, "403") { try await read(service.webSockets(clock: clock)) }
        for (sleep, most) in zip(clock.sleeps, [0.5, 1, 2, 4, 8, 16, 32, 60, 60, 60]) {
            #expect((most / 2...most).contains(sleep / .seconds(1)))
        }
    }

    @Test func aLostConnectionEndsOnlyTheInnerLoop() async throws {
        var service = WebService(baseURLString: "https://h.test")
        service.transport = ScriptedPeer(pieces: [frame(0x81, "a".utf8)])
        var count = 0
        for try await socket in service.webSockets(clock: InstantClock()).prefix(3) {
            try await eventually { socket.closeCode == 1006 }
            await expectFailure(.connection) { try await socket.send("before the loss is read") }
            #expect(try await socket.texts() == ["a"])
            await expectFailure(.connection) { try await socket.send("known to be lost") }
            count += 1
        }
        #expect(count == 3)
    }

    @Test(arguments: Carrier.withSockets) func itEndsOnARefusalACloseOrACancel(carrier: Carrier) async throws {
        let (server, service) = try carrier.connect()
        server.on(.GET, "/refused", reply: Self.saying("a", closingWith: 1012), .status(403))
        await expectFailure(.status, "403") { try await read(service.webSockets("/refused", clock: InstantClock())) }

        server.onWebSocket("/chat", handler: echo)
        for try await socket in service.webSockets("/chat") { await socket.close(code: 4000) }
        #expect(server.requests.count == 3)

        server.on(.GET, "/down", reply: .status(503))
        for path in ["/chat", "/down"] {
            let before = server.requests.count
            let reader = Task { try await read(service.webSockets(path)) }
            try await eventually { server.requests.count > before }
            reader.cancel()
            await expectFailure(.cancelled) { try await reader.value }
        }
    }

    @Test(arguments: Carrier.withSockets, [1002, 1003, 1008, 1009, 3000])
    func aCloseThatObjectsToTheClientThrows(carrier: Carrier, code: Int) async throws {
        let (server, service) = try carrier.connect()
        server.onWebSocket("/") { await $0.close(code: code, reason: "bad key\nsecret-value-1234") }
        let sockets = service.webSockets(options: [.Header("X-Key", "secret-value-1234")], clock: InstantClock())
        await expectFailure(.status, "code \(code): bad key REDACTED") {
            for try await socket in sockets { _ = try await socket.texts() }
        }
        #expect(server.requests.count == 1)
    }

    @Test func aCodeOfOursOrOfTheApplicationsReconnects() async throws {
        var (stub, service) = stubbed()
        stub.on(.GET, "/", reply: Self.saying("a", closingWith: 4000), Self.saying("b", closingWith: 1000))
        #expect(try await read(service.webSockets(clock: InstantClock())) == ["a", "b"])

        service.transport = ScriptedPeer(pieces: [frame(0x83, [])])
        var codes: [Int?] = []
        for try await socket in service.webSockets(clock: InstantClock()).prefix(2) {
            await expectFailure(.connection) { try await socket.texts() }
            codes.append(socket.closeCode)
        }
        #expect(codes == [1002, 1002])
    }

    @Test func aWrongHandshakeIsNotTriedAgain() async throws {
        var service = WebService(baseURLString: "https://h.test")
        service.transport = ScriptedPeer(extensions: "x-other")
        await expectFailure(.connection, "handshake") { try await read(service.webSockets(clock: InstantClock())) }
    }
}
