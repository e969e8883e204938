import Martlet
import MartletTesting
import Testing

/// What every transport must do, over real sockets.
/// On the further libcurls that CI installs, Foundation cannot reach an IPv6 literal.
private let ipv6Wires =
    ProcessInfo.processInfo.environment["MARTLET_OTHER_LIBCURL"] == nil ? Wire.allCases : Wire.unlimited

@Suite(.bounded) struct ContractTests {
    @Test(arguments: Wire.allCases) func sendsWhatWasAskedAndNoMore(wire: Wire) async throws {
        let (server, service) = try wire.connect()
        server.on(nil, "/**") {
            .data(try $0.body?.data() ?? Data(), headers: ["Set-Cookie": "a=1", "Set-Cookie": "b=2"])
        }
        var random = Seeded(state: 1)
        for (method, size) in [("POST", 2_000_000), ("PUT", 1), ("DELETE", 10), ("PATCH", 0), ("PROPFIND", 5)] {
            let body = random.data(count: size)
            let response = try await service.request(.init(method), "/a%2Fb//c?x=%2B", options: [.Body(body)]).value
            #expect(response.data == body && response.headers.values(for: "set-cookie") == ["a=1", "b=2"])
            let seen = try #require(server.requests.last)
            #expect(seen.method.rawValue == method && seen.url.absoluteString == "\(server.url)/a%2Fb//c?x=%2B")
            #expect(seen.headers["Content-Length"] == "\(size)" && seen.headers["Transfer-Encoding"] == nil)
            #expect(seen.headers["Cookie"] == nil && seen.headers["Expect"] == nil)
        }
        // Apple's session may start a request before the last one's connection is back in its pool.
        if isOnLibcurl { #expect(server.connectionCount == (wire.isLimited ? 2 : 1)) }
        _ = try await service.POST(options: [.Header("X-Empty", ""), .Header("X-Text", "é")]).value
        let bare = try #require(server.requests.last?.headers)
        #expect(bare["Content-Type"] == nil && bare["Content-Length"] == "0")
        #expect(bare["X-Empty"] == "" && bare["X-Text"] == "é")
    }

    @Test(arguments: Wire.unlimited) func aPostAvoidsAConnectionThatClosedWhileIdle(wire: Wire) async throws {
        let (server, service) = try wire.connect()
        server.on(.POST, "/", reply: .raw("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"))
        for _ in 0..<2 {
            #expect(try await service.POST(parameters: ["a": 1]).value.text() == "ok")
            try await eventually { server.openConnectionCount == 0 }
        }
        #expect(server.requests.count == 2 && server.connectionCount == 2)
    }

    @Test(arguments: Wire.allCases) func repliesWithoutABody(wire: Wire) async throws {
        let (server, service) = try wire.connect()
        server.on(nil, "/text", reply: .text("hello"))
        server.on(nil, "/none", reply: .status(204))
        let head = try await service.HEAD("/text", options: [.MaxResponseSize(1)]).value
        #expect(try head.json().isNull && head.headers["Content-Length"] == "5")
        #expect(try await service.GET("/none").value.json().isNull)
        #expect(try await service.GET("/text").value.text() == "hello")
    }

    @Test(.enabled(if: (try? TestServer(ipv6: true)) != nil, "Needs an IPv6 loopback"), arguments: ipv6Wires)
    func reachesAnIPv6Literal(wire: Wire) async throws {
        let server = try TestServer(ipv6: true)
        server.on(.GET, "/a", reply: .text("six"))
        var service = WebService(baseURLString: server.url.absoluteString.uppercased())
        service.transport = wire.transport
        #expect(try await service.GET("/a").value.text() == "six")
    }

    @Test(arguments: Wire.allCases) func aBasicChallengeIsAPromptStatusError(wire: Wire) async throws {
        let (server, service) = try wire.connect()
        server.on(nil, "/", reply: .text("who?", status: 401, headers: ["WWW-Authenticate": "Basic realm=\"r\""]))
        for task in [service.GET(), service.POST(parameters: ["a": 1])] {
            #expect(await expectFailure(.status) { try await task.value }?.response?.data == "who?".data)
        }
        // Apple's URLSession may try a request again after a challenge.
        if isOnLibcurl { #expect(server.requests.count == 2) }
    }

    @Test(arguments: Wire.allCases, ["100 Continue\r\n", "103 Early Hints\r\nLink: </a>\r\n"])
    func interimRepliesAreSkipped(wire: Wire, interim: String) async throws {
        let (server, service) = try wire.connect()
        server.on(.GET, "/", reply: .raw("HTTP/1.1 \(interim)\r\nHTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi"))
        let response = try await service.GET().value
        #expect(response.statusCode == 200 && response.data == "hi".data && response.headers["Link"] == nil)
    }

    #if os(Linux)
        @Test(arguments: Wire.unlimited) func unusualButValidReplies(wire: Wire) async throws {
            let (server, service) = try wire.connect()
            let heads = [
                "HTTP/1.1 200 OK\r\nName:é\r\n".data, "HTTP/1.1 200\r\nName: é\r\n".data,
                "HTTP/1.0 200 OK\nName:\té \n".data,
                "HTTP/1.1 200 OK\r\nName: ".data + [0xE9, 13, 10],
            ]
            for head in heads {
                server.on(.GET, "/", reply: .raw(head + "\r\nhi".data))
                let response = try await service.GET().value
                #expect(response.statusCode == 200 && response.headers["name"] == "é" && response.data == "hi".data)
            }
            let chunked =
                "HTTP/1.1 200 OK\r\nA: 1\r\n 2\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\nA: late\r\n\r\n"
            server.on(.GET, "/", reply: .raw(chunked))
            let response = try await service.GET().value
            #expect(response.headers["a"] == "1 2" && response.data == "hi".data)
        }

        @Test(arguments: Wire.unlimited) func brokenHeads(wire: Wire) async throws {
            let (server, service) = try wire.connect()
            let replies = [
                "HTTP/1.1 200 OK\r\nA: b\r\n", "HTTP/1.1 200 O", "HTTP/1.1 100 Continue\r\n\r\n", "SSH-2.0-x\r\n", "",
                "HTTP/1.1 200 OK\r\nContent-Length: 5\r\nContent-Length: 2\r\n\r\nhello",
            ]
            for reply in replies {
                server.on(.GET, "/", reply: .raw(reply))
                await expectFailure(.connection) { try await service.GET().value }
            }
        }
    #endif

    @Test(arguments: Wire.allCases) func aCutBodyIsNeverAShortSuccess(wire: Wire) async throws {
        let (server, service) = try wire.connect()
        for reply in [Reply.text("0123456789"), .chunks(["01234", "56789"])] {
            server.on(.GET, "/", reply: reply.cut(after: 5), reply.cut(after: 0))
            for _ in 0..<2 { await expectFailure(.connection) { try await service.GET().value } }
        }
    }

    @Test(arguments: Wire.unlimited) func norIsOneThatIsReset(wire: Wire) async throws {
        let (server, service) = try wire.connect()
        for reply in [Reply.text("0123456789"), .chunks(["01234", "56789"])] {
            server.on(.GET, "/", reply: reply.reset(after: 7))
            await expectFailure(.connection) { try await service.GET().value }
        }
    }

    #if os(Linux)
        /// A reset can stall every later URLSession of its process, so each is the last thing in a process of its own.
        @Test(arguments: [false, true]) func norIsOneThatIsResetUnderURLSession(isChunked: Bool) async {
            await #expect(processExitsWith: .success) { [isChunked = isChunked as Bool] in
                let (server, service) = try Wire.session.connect()
                let reply = isChunked ? Reply.chunks(["01234", "56789"]) : .text("0123456789")
                server.on(.GET, "/", reply: reply.reset(after: 7))
                await expectFailure(.connection) { try await service.GET().value }
            }
        }
    #endif

    @Test(arguments: Wire.allCases, [nil, "a=1"]) func aPostIsNeverSentTwice(wire: Wire, body: String?) async throws {
        let (server, service) = try wire.connect()
        server.on(.GET, "/", reply: .status(200))
        server.on(.POST, "/", reply: .error(Oops()))
        _ = try await service.GET().value
        await expectFailure(.connection) { try await service.POST(options: body.map { [.Body($0.data)] } ?? []).value }
        _ = try await service.GET().value
        #expect(server.requests.map(\.method) == [.GET, .POST, .GET])
    }

    @Test(arguments: Wire.allCases) func aGetSurvivesAStaleConnection(wire: Wire) async throws {
        let (server, service) = try wire.connect()
        for _ in 0..<8 {
            server.on(.GET, "/", reply: .text("one"), .error(Oops()), .text("two"))
            #expect(try await [service.GET().value.text(), service.GET().value.text()] == ["one", "two"])
        }
    }

    #if os(Linux)
        /// Apple does not say whether its session resends a request that has a body.
        @Test(arguments: Wire.allCases) func aPutIsResentWholeOnAStaleConnection(wire: Wire) async throws {
            let (server, service) = try wire.connect()
            server.on(.PUT, "/", reply: .status(200), .error(Oops()), .status(200))
            for _ in 0..<2 { _ = try await service.PUT(options: [.Body(Data(count: 100_000))]).value }
            #expect(server.requests.map(\.body?.length) == [100_000, 100_000, 100_000])
        }
    #endif

    @Test(arguments: Wire.allCases) func sizeLimits(wire: Wire) async throws {
        let (server, service) = try wire.connect()
        server.on(.GET, "/known", reply: .data(Data(count: 1000)))
        server.on(.GET, "/endless", reply: .chunks(repeatElement(Data(count: 1000), count: 100_000)))
        server.on(.GET, "/huge", reply: .text("x", headers: ["Content-Length": "99999999999"]).stalled(after: 1))
        #expect(try await service.GET("/known", options: [.MaxResponseSize(1000)]).value.data.count == 1000)
        for path in ["/known", "/endless"] {
            await expectFailure(.tooLarge, "999") {
                try await service.GET(path, options: [.MaxResponseSize(999)]).value
            }
        }
        await expectFailure(.tooLarge, "\(512 << 20)") { try await service.GET("/huge").value }
        let fields = (0..<30).map { ("X-\($0)", String(repeating: "a", count: 10_000)) }
        server.on(.GET, "/head", reply: .status(200, headers: .init(Dictionary(uniqueKeysWithValues: fields))))
        // Apple's session may refuse such a head itself.
        guard isOnLibcurl else {
            return _ = await #expect(throws: ServiceError.self) { try await service.GET("/head").value }
        }
        await expectFailure(.tooLarge, "256 KiB") { try await service.GET("/head").value }
    }

    @Test(arguments: Wire.allCases) func timeouts(wire: Wire) async throws {
        let (server, service) = try wire.connect()
        server.on(.GET, "/stall", reply: .text("hello").stalled(after: 2))
        server.on(.GET, "/drip", reply: .chunks(Array(repeating: "x", count: 25), every: .milliseconds(100)))
        await expectFailure(.timedOut, "silent for 0.2 s") {
            try await service.GET("/stall", options: [.IdleTimeout(.milliseconds(200))]).value
        }
        await expectFailure(.timedOut, ".Timeout") {
            try await service.GET("/drip", options: [.Timeout(.milliseconds(200))]).value
        }
        try await eventually { server.openConnectionCount == 0 }
    }

    @Test(arguments: Wire.allCases) func queuedRequestsShareAConnectionAndCanBeCancelled(wire: Wire) async throws {
        var (server, service) = try wire.connect()
        service.transport = wire.transport(connections: 1)
        let gate = Gate()
        server.on(.GET, "/") { _ in
            try await gate.wait()
            return .status(200)
        }
        var tasks = [service.GET()]
        try await eventually { server.connectionCount == 1 }
        tasks += (1..<25).map { _ in service.GET() }
        tasks[20].cancel()
        await tasks[20].finished()
        gate.open()
        for (index, task) in tasks.enumerated() where index != 20 { #expect(try await task.value.statusCode == 200) }
        if isOnLibcurl { #expect(server.connectionCount == 1) }
        #expect(server.requests.count == 24)
    }

    @Test(arguments: Wire.allCases) func cancelClosesTheConnection(wire: Wire) async throws {
        let (server, service) = try wire.connect()
        server.on(.GET, "/", reply: .status(200).delayed(by: .seconds(50)))
        let task = service.GET()
        try await eventually { server.requests.count == 1 }
        task.cancel()
        await expectFailure(.cancelled) { try await task.value }
        try await eventually { server.openConnectionCount == 0 }
    }

    @Test(arguments: Wire.allCases) func aRefusedConnection(wire: Wire) async throws {
        let (server, service) = try wire.connect()
        server.stop()
        await expectFailure(.connection, "connect") { try await service.GET().value }
    }

    @Test(arguments: Wire.allCases) func aTransportChecksWhatItIsGiven(wire: Wire) async {
        let request = Request(url: URL(fileURLWithPath: "/dev/null"))
        await expectFailure(.invalidRequest, "file") { try await wire.transport.send(request) }
    }
}
