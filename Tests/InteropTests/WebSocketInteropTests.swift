#if os(Linux)
    import Martlet
    import Testing

    @Suite(.bounded, .needs(.websockets, .aiohttp, .tls, .proxy))
    struct WebSocketInteropTests {
        enum Way: CaseIterable {
            case websockets, aiohttp, nginxTLS, proxy, proxyTLS, unixSocket

            var service: WebService {
                var proxy = URLComponents(string: Server.proxy.address)!
                proxy.user = "ada"
                proxy.password = "lovelace"
                let pin = try! String(contentsOf: Server.file("server.pin"), encoding: .utf8)
                let tls = CurlTransport.TLS(caFile: Server.file("ca.pem"), pinnedKeys: ["sha256/" + pin])
                let (base, transport): (String, CurlTransport) =
                    switch self {
                    case .websockets: (Server.websockets.address, CurlTransport())
                    case .aiohttp: (Server.aiohttp.address, CurlTransport())
                    case .nginxTLS: (Server.tls.address + "/ws", CurlTransport(tls: tls))
                    case .proxy: (Server.aiohttp.address, CurlTransport(route: .proxy(proxy.url!)))
                    case .proxyTLS: (Server.tls.address + "/ws", CurlTransport(tls: tls, route: .proxy(proxy.url!)))
                    case .unixSocket:
                        ("ws://nginx.test/ws", CurlTransport(route: .unixSocket(Server.file("nginx.sock").path)))
                    }
                var service = WebService(baseURLString: base)
                service.transport = transport
                return service
            }
        }

        private func texts(_ socket: ServiceSocket) async throws -> [String?] {
            try await socket.messages.reduce(into: []) { $0.append($1.text) }
        }

        @Test(arguments: Way.allCases, [true, false]) func everySizeIsEchoed(way: Way, isCompressed: Bool) async throws
        {
            let socket = try await way.service.webSocket(
                "/echo", protocols: ["v1", "v2"], options: [.Decompress(isCompressed)])
            #expect(socket.subprotocol == "v2")
            #expect((socket.response.headers["Sec-WebSocket-Extensions"] != nil) == isCompressed)
            let numbers = try Data(contentsOf: Server.file("www/numbers.txt"))
            let sent = [0, 1, 125, 126, 65535, 65536, 1_000_000, 1_000_000, 300].map { numbers.prefix($0) }
            let sender = Task {
                for data in sent { try await socket.send(data) }
                try await socket.send(String(repeating: "Grüße 🍺", count: 1000))
            }
            let received = try await socket.messages.prefix(sent.count + 1).reduce(into: []) { $0.append($1) }
            try await sender.value
            #expect(received.dropLast().map(\.data) == sent)
            #expect(received.last?.text == String(repeating: "Grüße 🍺", count: 1000))
            await socket.close()
            #expect(socket.closeCode == 1000)
        }

        @Test(arguments: Way.allCases) func fragmentsPingsAndCloses(way: Way) async throws {
            let service = way.service
            #expect(try await texts(service.webSocket("/fragments")) == ["Grüße 🍺"])
            let pinged = try await service.webSocket("/ping")
            try await eventually { pinged.closeCode == 1000 }
            #expect(try await texts(pinged) == ["answered"])
            let closed = try await service.webSocket("/close", parameters: ["code": 4321])
            #expect(try await texts(closed) == ["bye"])
            #expect(closed.closeCode == 4321)
            #expect(closed.closeReason == "done")
        }

        @Test(arguments: Way.allCases) func aRefusalLeadsToARefresh(way: Way) async throws {
            var service = way.service
            let error = await #expect(throws: ServiceError.self) { try await service.webSocket("/private") }
            #expect(try error?.response?.text() == "The token has expired")
            service.middleware = [.bearer(token: "stale") { _ in "fresh" }]
            #expect(try await service.webSocket("/private").response.statusCode == 101)
        }

        @Test(arguments: [Way.websockets, .nginxTLS], [true, false])
        func aLateReaderMissesNothing(way: Way, isCompressed: Bool) async throws {
            let socket = try await way.service.webSocket(
                "/flood", parameters: ["count": 3000, "size": 5000], options: [.Decompress(isCompressed)])
            try await Task.sleep(for: .milliseconds(200))
            #expect(try await socket.messages.reduce(0) { $0 + $1.data.count } == 15_000_000)
            #expect(socket.closeCode == 1000)
        }

        @Test func aCloseWaitsForAServerThatIsBehind() async throws {
            let socket = try await Way.websockets.service.webSocket("/slow", options: [.Decompress(false)])
            for _ in 0..<250 { try await socket.send(Data(count: 10_000)) }
            await socket.close()
            // The server answers the close as it reads it, which is up to some dozens of messages ahead of its handler.
            #expect(try await texts(socket).count > 200)
            #expect(socket.closeCode == 1000)
        }

        /// The kernel takes all the messages, so only its count of unsent bytes shows that the server has not.
        @Test func aCloseThatTheServerNeverReadsIsALoss() async throws {
            try await withShortTimeout { limit in
                let socket = try await Way.websockets.service.webSocket(
                    "/deaf", options: [.Decompress(false), .IdleTimeout(limit)])
                _ = try await socket.messages.first { _ in true }
                try await socket.send(Data(count: 500_000))
                await socket.close()
                #expect(socket.closeCode == 1006)
            }
        }

        @Test func manySocketsShareATransportWithRequests() async throws {
            let service = Server.tls.secure()
            try await withThrowingTaskGroup { group in
                for index in 0..<100 {
                    group.addTask {
                        let socket = try await service.webSocket("/ws/echo")
                        try await socket.send("\(index)")
                        #expect(try await service.GET("/1k.json").value.metrics?.protocolName == "HTTP/2")
                        #expect(try await socket.messages.first { _ in true }?.text == "\(index)")
                    }
                }
                try await group.waitForAll()
            }
        }

        @Test func trustAndProxyRefusalsAreNamed() async throws {
            func failure(_ server: Server, _ transport: CurlTransport) async -> ServiceError? {
                await #expect(throws: ServiceError.self) { try await server.service(transport).webSocket("/ws/echo") }
            }
            #expect(await failure(.tls, CurlTransport())?.kind == .tls)
            let wrongPin = "sha256/" + Data(count: 32).base64EncodedString()
            let pinned = CurlTransport(tls: .init(caFile: Server.file("ca.pem"), pinnedKeys: [wrongPin]))
            #expect(await failure(.tls, pinned)?.message.contains("pinned") == true)
            let anonymous = CurlTransport(route: .proxy(URL(string: Server.proxy.address)!))
            #expect(await failure(.nginx, anonymous)?.message.contains("407") == true)
        }
    }
#endif
