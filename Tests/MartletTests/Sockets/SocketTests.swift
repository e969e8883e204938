import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct SocketTests {
    struct Order: Codable, Equatable { var beerName: String }

    /// On a Mac, this is the one test of Foundation's real task.
    @Test(arguments: Carrier.withSockets + (Wire.session.isLimited ? [] : [.session])) func messagesGoBothWays(
        carrier: Carrier
    ) async throws {
        var (server, service) = try carrier.connect()
        service.coding = .snakeCase
        server.onWebSocket("/chat", protocols: ["v2"], handler: echo)
        let socket = try await service.webSocket("/chat", parameters: ["room": "a b"], protocols: ["v1", "v2"])
        #expect(socket.response.statusCode == 101)
        #expect(socket.subprotocol == "v2")
        #expect(server.requests.last?.url.query == "room=a%20b")
        try await socket.send("hé")
        #expect(try await socket.next()?.text == "hé")
        try await socket.send(Data([0xFF]))
        let binary = try await socket.next()
        #expect(binary?.text == nil)
        #expect(binary?.data == Data([0xFF]))
        try await socket.send(json: Order(beerName: "Heron"))
        let order = try await socket.next()
        #expect(order?.text == #"{"beer_name":"Heron"}"#)
        #expect(try order?.decode(Order.self) == Order(beerName: "Heron"))
        try await socket.send(json: ["type": "subscribe", "ids": [1, 2]])
        #expect(try await socket.next()?.json() == ["type": "subscribe", "ids": [1, 2]])
        #expect(socket.closeCode == nil)
        await socket.close()
        #expect(socket.closeCode == 1000)
        #expect(try await socket.texts() == [])
    }

    @Test(arguments: Carrier.withSockets) func eitherEndMayClose(carrier: Carrier) async throws {
        let (server, service) = try carrier.connect()
        server.onWebSocket("/bye") { socket in
            try await socket.send("last")
            await socket.close(code: 4000, reason: "bye")
        }
        server.onWebSocket("/throws") { _ in throw Oops() }
        let socket = try await service.webSocket("/bye")
        #expect(try await socket.texts() == ["last"])
        #expect(socket.closeCode == 4000)
        #expect(socket.closeReason == "bye")
        let failed = try await service.webSocket("/throws")
        #expect(try await failed.texts() == [])
        #expect(failed.closeCode == 1011)
        if let server = server as? TestServer { try await eventually { server.openConnectionCount == 0 } }
    }

    @Test(arguments: Carrier.withSockets) func lettingGoOrCancellingCloses(carrier: Carrier) async throws {
        let (server, service) = try carrier.connect()
        let heard = Log<String>()
        server.onWebSocket("/chat") { heard.add("\(try await $0.texts().count) \($0.closeCode ?? 0)") }
        try await service.webSocket("/chat").send("sent before the release")
        try await eventually { heard.all == ["1 1001"] }

        let socket = try await service.webSocket("/chat")
        let reader = Task { try await socket.texts() }
        reader.cancel()
        await expectFailure(.cancelled) { try await reader.value }
        try await eventually { heard.all == ["1 1001", "0 1001"] }
        #expect(socket.closeCode == 1001)
    }

    @Test(arguments: Carrier.withSockets) func sendsNeverInterleave(carrier: Carrier) async throws {
        let (server, service) = try carrier.connect()
        server.onWebSocket("/chat", handler: echo)
        let socket = try await service.webSocket("/chat")
        async let sending: Void = concurrently(64, width: 8) {
            try await socket.send(Data(repeating: UInt8($0), count: 100_000))
        }
        var seen: Set<UInt8> = []
        for try await message in socket.messages.prefix(64) {
            #expect(message.data == Data(repeating: message.data.first ?? 0, count: 100_000))
            seen.insert(message.data.first ?? 0)
        }
        try await sending
        #expect(seen.count == 64)
    }

    @Test(arguments: Carrier.withSockets) func eachEndIsHeldBackByTheOther(carrier: Carrier) async throws {
        let (server, service) = try carrier.connect()
        server.onWebSocket("/chat", handler: echo)
        let socket = try await service.webSocket("/chat")
        let sent = Log<Int>()
        let sender = Task {
            for index in 0..<1000 {
                try await socket.send(Data(count: 256 << 10))
                sent.add(index)
            }
        }
        #expect(try await settled { sent.all.count } < 400)
        sender.cancel()
        await expectFailure(.cancelled) { try await sender.value }
        async let marker: Void = socket.send("end")
        let echoed = try await socket.messages.prefix { $0.text == nil }.reduce(0) { count, _ in count + 1 }
        // A send that was cancelled has sent nothing, unless Foundation had already taken it.
        #expect(echoed == sent.all.count || carrier == .appleSockets && echoed == sent.all.count + 1)
        try await marker
    }

    /// Only over a real connection are pings answered without a Swift task, however busy the other tests are.
    @Test(arguments: Carrier.withOwnFraming.filter { $0 != .stub }) func aQuietSocketOutlivesItsTimeouts(
        carrier: Carrier
    )
        async throws
    {
        let (server, service) = try carrier.connect()
        server.onWebSocket("/chat", handler: echo)
        try await withShortTimeout { limit in
            let socket = try await service.webSocket("/chat", options: [.Timeout(limit), .IdleTimeout(limit)])
            try await Task.sleep(for: limit * 1.5)
            try await socket.send("still here")
            let echoed = try await socket.next()
            #expect(echoed?.text == "still here")
        }
    }

    @Test(arguments: Carrier.withOwnFraming.map { ($0, true) } + Carrier.withSockets.map { ($0, false) })
    func aLateReaderGetsAllThatWasSent(
        carrier: Carrier, closesFirst: Bool
    ) async throws {
        let (server, service) = try carrier.connect()
        let isSent = Gate()
        server.onWebSocket("/burst") { socket in
            for _ in 0..<110 { try await socket.send(Data(count: 10_000)) }
            isSent.open()
        }
        let socket = try await service.webSocket("/burst")
        try await isSent.wait()
        if closesFirst { await socket.close() }
        #expect(try await socket.texts().count == 110)
        #expect(socket.closeCode == 1000)
    }

    @Test(arguments: Carrier.withSockets) func theSizeLimitIsAnOption(carrier: Carrier) async throws {
        let (server, service) = try carrier.connect()
        server.onWebSocket("/chat", handler: echo)
        let socket = try await service.webSocket("/chat", options: [.MaxMessageSize(3)])
        try await socket.send("abc")
        try await socket.send("abcd")
        #expect(try await socket.next()?.text == "abc")
        await expectFailure(.tooLarge, ".MaxMessageSize") { try await socket.next() }
        await expectFailure(.invalidRequest) { try await service.webSocket("/chat", options: [.MaxMessageSize(-1)]) }
    }

    #if os(Linux)
        @Test func openSocketsLeaveTheConnectionLimitAlone() async throws {
            var (server, service) = try Wire.curl.connect()
            service.transport = CurlTransport(maxConnectionsPerHost: 1)
            server.onWebSocket("/chat", handler: echo)
            server.on(.GET, "/plain", reply: .text("plain"))
            var sockets: [ServiceSocket] = []
            for _ in 0..<5 { sockets.append(try await service.webSocket("/chat")) }
            #expect(try await service.GET("/plain").value.text() == "plain")
            // Nor does a socket need its service.
            service.transport = StubTransport()
            try await sockets[0].send("on")
            #expect(try await sockets[0].next()?.text == "on")
            server.stop()
            await expectFailure(.connection, "without a close frame") { try await sockets[1].next() }
        }
    #endif
}
