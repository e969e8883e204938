#if os(Linux)
    import Martlet
    import MartletTesting
    import Testing

    @Suite(.bounded) struct CurlTests {
        @Test func isTheSharedDefault() {
            let transports = (0..<2).map { _ in WebService(baseURLString: "https://h.test").transport as? CurlTransport
            }
            #expect(transports[0] != nil && transports[0] === transports[1])
        }

        @Test func withoutLibcurlARequestSaysSo() async {
            await #expect(processExitsWith: .success) {
                setenv("MARTLET_LIBCURL", "libabsent.so", 1)
                let server = try TestServer()
                server.on(.GET, "/", reply: .text("hi"))
                let service = WebService(baseURL: server.url)
                await expectFailure(.invalidRequest, "could not be loaded") { try await service.GET().value }
            }
        }

        @Test func theProxyVariablesCount() async {
            await #expect(processExitsWith: .success) {
                let (proxy, origin) = (try TestServer(), try TestServer())
                proxy.on(.GET, "/", reply: .text("proxy"))
                origin.on(.GET, "/", reply: .text("origin"))
                setenv("http_proxy", proxy.url.absoluteString, 1)
                func answer(_ route: CurlTransport.Route) async throws -> String {
                    try await CurlTransport(route: route).send(Request(url: origin.url)).text()
                }
                setenv("no_proxy", "other.test", 1)
                #expect(try await [answer(.environment), answer(.direct)] == ["proxy", "origin"])
                setenv("no_proxy", "127.0.0.1", 1)
                #expect(try await [answer(.environment), answer(.proxy(proxy.url))] == ["origin", "proxy"])
                setenv("no_proxy", "other.test", 1)
                for url in ["gopher://u:hunter2@127.0.0.1:1", "http://u:hunter2@[x"] {
                    setenv("http_proxy", url, 1)
                    let error = await expectFailure(.connection, "proxy") { try await answer(.environment) }
                    #expect(error?.description.contains("hunter2") == false)
                }
            }
        }

        @Test func aBacklogDrainsPastCancelledRequests() async throws {
            let (server, gate) = (try TestServer(), Gate())
            server.on(.GET, "/") { _ in
                try await gate.wait()
                return .status(200)
            }
            let service = WebService(baseURL: server.url)
            let tasks = (0..<2300).map { _ in service.GET() }
            for task in tasks[100..<2290] { task.cancel() }
            gate.open()
            for task in tasks[..<100] + tasks[2290...] { #expect(try await task.value.statusCode == 200) }
            await expectFailure(.cancelled) { try await tasks[2200].value }
        }

        @Test func aSlowDiskHoldsUpNoOtherRequest() async throws {
            var (server, service) = try Wire.curl.connect()
            let (scratch, writes, disk) = (try Scratch(), Log<Bool>(), DispatchSemaphore(value: 0))
            server.on(.GET, "/file", reply: .chunks(repeatElement(Data(count: 100_000), count: 50)))
            server.on(.GET, "/", reply: .text("hi"))
            // A download reports from the thread that writes, so this stands in for a write that stalls.
            let stall = TransferProgress.Reporter { _, progress in
                guard progress.completed > 2_000_000, writes.all.isEmpty else { return }
                writes.add(true)
                disk.wait()
            }
            let plain = service
            service.middleware = [.prepare { $0.context[TransferProgress.Reporter.self] = stall }]
            let download = service.GET("/file", options: [.Download(to: scratch["a"])])
            try await eventually { !writes.all.isEmpty }
            let other = await Result.of { try await plain.GET(options: [.Timeout(.seconds(60))]).value.text() }
            disk.signal()
            #expect(try other.get() == "hi")
            #expect(try await Data(contentsOf: #require(download.value.fileURL)) == Data(count: 5_000_000))
        }

        @Test func metrics() async throws {
            let (server, service) = try Wire.curl.connect()
            server.on(.GET, "/", reply: .text("hi").delayed(by: .milliseconds(20)))
            let first = try #require(await service.GET().value.metrics)
            let second = try #require(await service.GET().value.metrics)
            #expect(
                first.protocolName == "HTTP/1.1" && !first.reusedConnection && first.connect > .zero
                    && first.tls == .zero)
            #expect(first.firstByte >= .milliseconds(20) && first.total >= first.firstByte)
            #expect(second.reusedConnection && second.connect == .zero)
        }

        @Test func givesBackItsSocketsWhenReleased() async throws {
            var (server, service) = try Wire.curl.connect()
            server.on(.GET, "/", reply: .status(200))
            _ = try await service.GET().value
            #expect(server.openConnectionCount == 1)
            service.transport = StubTransport()
            try await eventually { server.openConnectionCount == 0 }
        }

        @Test func aFoldedFirstHeaderAfterAnotherReplyIsRefused() async throws {
            let (server, service) = try Wire.curl.connect()
            server.on(.GET, "/plain", reply: .status(200, headers: ["A": "b"]))
            server.on(.GET, "/folded", reply: .raw("HTTP/1.1 200 OK\r\n A: b\r\n\r\n"))
            for _ in 0..<20 {
                _ = try await service.GET("/plain").value
                await expectFailure(.connection) { try await service.GET("/folded").value }
            }
        }

        @Test func aReusedConnectionKeepsNothing() async throws {
            let (server, service) = try Wire.curl.connect()
            server.on(nil, "/") { .text("\($0.method) \($0.bodyText.count) \($0.headers["X-A"] ?? "-")") }
            let calls: [(Request.Method, Int?)] = [
                (.POST, 3), (.GET, nil), (.HEAD, nil), (.PUT, 50_000), (.GET, 4), (.DELETE, nil), (.HEAD, nil),
                (.POST, nil),
            ]
            for (method, size) in calls {
                let options: [Request.Option] = size.map { [.Body(Data(count: $0)), .Header("X-A", "a")] } ?? []
                let expected = method == .HEAD ? "" : "\(method) \(size ?? 0) \(size == nil ? "-" : "a")"
                #expect(try await service.request(method, options: options).value.text() == expected)
            }
        }

        @Test(arguments: Compressed.samples) func compressedBodies(coding: String, data: Data) async throws {
            let (server, service) = try Wire.curl.connect()
            let headers: Request.Headers = ["Content-Encoding": coding]
            server.on(nil, "/", reply: .chunks(data.map { Data([$0]) }, headers: headers))
            #expect(try await service.GET().value.text() == Compressed.text)
            #expect(try await service.HEAD().value.data.isEmpty)
            for length in 1..<data.count {
                server.on(.GET, "/", reply: .data(data.prefix(length), headers: headers))
                await expectFailure(.connection, "cut short") { try await service.GET().value }
            }
        }

        @Test func oddCompression() async throws {
            let (server, service) = try Wire.curl.connect()
            func fetch(_ data: Data, _ coding: String) async throws -> String {
                server.on(.GET, "/", reply: .data(data, headers: ["Content-Encoding": coding]))
                return try await service.GET(options: [.MaxResponseSize(1 << 20)]).value.text()
            }
            let gzip = Compressed.samples[0].data
            #expect(try await fetch(gzip + gzip + [0, 0], "GZIP") == Compressed.text + Compressed.text)
            #expect(try await fetch("plain".data, "UTF-8") == "plain")
            await expectFailure(.decoding, "corrupt") { try await fetch("plain".data, "gzip") }
            await expectFailure(.tooLarge) { try await fetch(Compressed.bomb, "br") }
        }

        @Test func settingsThatCannotBeHonouredAreRefused() async throws {
            let server = try TestServer()
            let absent = URL(fileURLWithPath: "/absent.pem")
            let cases = [
                (CurlTransport(tls: .init(caFile: absent)), "absent.pem"),
                (CurlTransport(tls: .init(clientCertificate: .init(file: absent))), "client certificate"),
                (CurlTransport(tls: .init(pinnedKeys: ["sha256/BASE64"])), "32-byte"),
                (
                    CurlTransport(tls: .init(pinnedKeys: ["sha256/" + Data(count: 32).base64EncodedString()])),
                    "plain http"
                ),
                (CurlTransport(route: .proxy(URL(string: "ftp://127.0.0.1")!)), "proxy"),
                (CurlTransport(route: .unixSocket("")), "Unix socket"),
                (CurlTransport(maxConnectionsPerHost: 0), "at least 1"),
            ]
            for (transport, cause) in cases {
                await expectFailure(.invalidRequest, cause) { try await transport.send(Request(url: server.url)) }
            }
            #expect(server.connectionCount == 0)
        }
    }
#endif
