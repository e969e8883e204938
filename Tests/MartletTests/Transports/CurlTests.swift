#if os(Linux)
    import Martlet
    import MartletTesting
    import Testing

    @Suite(.bounded) struct CurlTests {
        @Test func isTheDefault() { #expect(WebService().transport is CurlTransport) }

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

        @Test func aFoldedFirstHeaderAfterAnotherReplyIsRefused() async throws {
            let (server, service) = try Wire.curl.connect()
            server.on(.GET, "/plain", reply: .status(200, headers: ["A": "b"]))
            server.on(.GET, "/folded", reply: .raw("HTTP/1.1 200 OK\r\n A: b\r\n\r\n"))
            for _ in 0..<20 {
                _ = try await service.GET("/plain").value
                await expectFailure(.connection) { try await service.GET("/folded").value }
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
