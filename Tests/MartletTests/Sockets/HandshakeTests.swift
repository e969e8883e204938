import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct HandshakeTests {
    @Test(arguments: Carrier.withSockets) func itPassesThroughTheWholePipeline(carrier: Carrier) async throws {
        var (server, service) = try carrier.connect()
        let lines = Log<String>()
        service.options = [.Header("X-Client", "tests"), .AcceptStatus(200..<300), .ShareTransfer(true)]
        service.cookies = CookieJar()
        service.middleware = [
            .retry(clock: InstantClock()), .bearer(token: "old") { _ in "new" },
            .log(headers: true) { lines.add($0) },
        ]
        service.networkMiddleware = [.prepare { $0.headers["X-Hop"] = "1" }]
        let target = "ws" + service.baseURL!.absoluteString.dropFirst(4) + "/chat"
        server.on(.GET, "/old", reply: .status(503, headers: ["Set-Cookie": "a=1"]), .redirect(to: target))
        server.on(.GET, "/chat") { request in
            request.headers["Authorization"] == "Bearer new"
                ? .webSocket(headers: ["Set-Cookie": "b=2"], echo) : .status(401)
        }
        let socket = try await service.webSocket("/old", protocols: ["key.sesame"])
        try await socket.send("in")
        #expect(try await socket.next()?.text == "in")
        let last = try #require(server.requests.last)
        #expect(last.headers["X-Client"] == "tests")
        #expect(last.headers["X-Hop"] == "1")
        #expect(last.headers["Cookie"] == "a=1")
        #expect(service.cookies?.cookies(for: last.url).count == 2)
        #expect(Set(server.requests.map { $0.headers["Sec-WebSocket-Key"] }).count == 4)
        #expect(lines.all.last?.hasPrefix("<-- 101") == true)
        #expect(!lines.all.joined().contains("sesame"))
    }

    @Test(arguments: Carrier.withOwnFraming) func aRefusalHasItsBody(carrier: Carrier) async throws {
        let (server, service) = try carrier.connect()
        server.on(.GET, "/whole", reply: .text("no entry", status: 403))
        server.on(.GET, "/chunks", reply: .chunks(["no ", "entry"], every: .milliseconds(5), status: 403))
        server.on(.GET, "/page", reply: .text("no entry"))
        for path in ["/whole", "/chunks", "/page"] {
            let error = await expectFailure(.status, path) { try await service.webSocket(path) }
            #expect(try error?.response?.text() == "no entry")
            await expectFailure(.tooLarge) { try await service.webSocket(path, options: [.MaxResponseSize(4)]) }
        }
    }

    @Test(arguments: Carrier.withSockets) func itEndsOnTime(carrier: Carrier) async throws {
        let (server, service) = try carrier.connect()
        server.on(.GET, "/chat", reply: .webSocket(echo).delayed(by: .seconds(100)))
        await expectFailure(.timedOut, ".Timeout") {
            try await service.webSocket("/chat", options: [.Timeout(.milliseconds(100))])
        }
        await expectFailure(.timedOut, ".IdleTimeout") {
            try await service.webSocket("/chat", options: [.IdleTimeout(.milliseconds(100))])
        }
        let opening = Task { try await service.webSocket("/chat") }
        opening.cancel()
        await expectFailure(.cancelled) { try await opening.value }
        if let server = server as? TestServer { try await eventually { server.openConnectionCount == 0 } }
    }

    @Test(arguments: Carrier.withSockets) func aSocketThatMiddlewareRejectsIsClosed(carrier: Carrier) async throws {
        var (server, service) = try carrier.connect()
        let codes = Log<Int?>()
        server.onWebSocket("/chat") { socket in
            try await echo(socket)
            codes.add(socket.closeCode)
        }
        service.middleware = [.process { _ in throw Oops() }]
        await #expect(throws: Oops.self) { try await service.webSocket("/chat") }
        try await eventually { codes.all == [1001] }
    }

    @Test(arguments: Carrier.withSockets) func middlewareFindsTheSocketInTheResponse(carrier: Carrier) async throws {
        var (server, service) = try carrier.connect()
        server.onWebSocket("/**", handler: echo)
        service.networkMiddleware = [.process { try await $0.socket?.send("to \($0.url.path)") }]
        service.middleware = [
            ClosureMiddleware { request, next in
                var other = request
                other.url = request.url.appendingPathComponent("other")
                return [try await next.send(request), try await next.send(other)][0]
            }
        ]
        #expect(try await service.webSocket("/chat").next()?.text == "to /chat")
        service.middleware = [.process { $0 = $0.rebuilt }]
        await expectFailure(.invalidRequest, "did not copy its socket") { try await service.webSocket("/chat") }
        if let server = server as? TestServer { try await eventually { server.openConnectionCount == 0 } }
    }

    @Test func anyRequestWithAHandshakeOpensASocketAndIsNotCached() async throws {
        let (stub, service) = stubbed(reply: .text("page", headers: ["Cache-Control": "max-age=60"]))
        stub.onWebSocket("/chat", handler: echo)
        #expect(try await service.GET("/chat").value.socket == nil)
        let response = try await service.GET("wss://h.test/chat", options: [.Context(ServiceSocket.Handshake())]).value
        try await response.socket?.send("hi")
        #expect(try await response.socket?.next()?.text == "hi")
    }

    @Test func socketURLsWorkWhereverAURLDoes() async throws {
        struct Feed: Endpoint {
            var path = "/feed"
            var baseURL: URL? = URL(string: "WSS://feed.test/v1")
        }
        var (stub, service) = stubbed("wss://h.test/api")
        service.options = [.Header("X-Key", "k")]
        stub.onWebSocket("/**", handler: echo)
        for path in ["/a", "wss://h.test:443/b", "ws://h.test/c"] { _ = try await service.webSocket(path) }
        _ = try await service.webSocket(Feed())
        #expect(
            stub.requests.map(\.url.absoluteString) == [
                "https://h.test/api/a", "https://h.test/b", "http://h.test/c", "https://feed.test/v1/feed",
            ])
        #expect(stub.requests.map { $0.headers["X-Key"] } == ["k", "k", nil, nil])
        await expectFailure(.invalidRequest, "scheme") { try await service.GET("/a").value }
    }

    @Test func whatCannotBeAHandshakeIsRefused() async throws {
        let (stub, service) = stubbed()
        await expectFailure(.invalidRequest, "tokens") { try await service.webSocket(protocols: ["a\r\nX: y"]) }
        await expectFailure(.invalidRequest, "differ") { try await service.webSocket(protocols: ["a", "a"]) }
        await expectFailure(.invalidRequest, "no body") { try await service.webSocket(options: [.BodyText("a")]) }
        #expect(stub.requests.isEmpty)
    }

    @Test func aTransportWithoutSocketsSaysSo() async throws {
        struct Plain: Transport {
            func send(_ request: Request) async throws -> Response { Response(url: request.url) }
        }
        var (server, service) = try Wire.session.connect()
        server.onWebSocket("/", handler: echo)
        if Wire.session.isLimited {
            await expectFailure(.invalidRequest, "no WebSockets") { try await service.webSocket() }
        }
        service.transport = Plain()
        await expectFailure(.status, "no WebSockets") { try await service.webSocket() }
        service.dataTaskSource = URLSession.shared
        await expectFailure(.invalidRequest, "no WebSockets") { try await service.webSocket() }
    }

    #if os(Linux)
        @Test func oddAnswersOnTheWire() async throws {
            let (server, service) = try Wire.curl.connect()
            func answer(_ text: String) async throws -> ServiceSocket {
                server.on(.GET, "/", reply: .raw(text))
                return try await service.webSocket()
            }
            let error = await expectFailure(.status) {
                try await answer("HTTP/1.1 100 Go\r\n\r\nHTTP/1.0 400 Bad\r\n\r\nto the end")
            }
            #expect(try error?.response?.text() == "to the end")
            await expectFailure(.connection, "cut short") {
                try await answer("HTTP/1.1 400 Bad\r\nContent-Length: 9\r\n\r\nhalf")
            }
            await expectFailure(.connection, "not HTTP") { try await answer("SSH-2.0\r\n") }
            await expectFailure(.connection, "head was whole") { try await answer("HTTP/1.1 101 Ok\r\nUpg") }
            await expectFailure(.connection, "lost") { try await answer("") }
            server.stop()
            await expectFailure(.connection) { try await service.webSocket() }
        }

        @Test func framesMayShareTheHandshakesPacket() async throws {
            let (server, service) = try Wire.curl.connect()
            server.on(.GET, "/") { request in
                let accept = try await ScriptedPeer.head(for: request).headers["Sec-WebSocket-Accept"] ?? ""
                let head =
                    "HTTP/1.1 101 Ok\r\nupgrade: WebSocket\r\nconnection: keep-alive, upgrade\r\nsec-websocket-accept: \(accept)\r\n\r\n"
                return .raw(head.data + frame(0x81, "early".utf8) + closeFrame(1000))
            }
            #expect(try await service.webSocket().texts() == ["early"])
        }
    #endif
}
