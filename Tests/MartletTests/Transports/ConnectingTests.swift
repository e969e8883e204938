#if os(Linux)
    import Martlet
    import MartletTesting
    import Testing

    @Suite(.bounded) struct ConnectingTests {
        /// Its port is silent or closed on other loopback addresses.
        let server: TestServer
        var port: Int { server.url.port! }

        init() throws {
            server = try TestServer()
            server.on(nil, "/", reply: .text("here", headers: ["Connection": "close"]))
        }

        func service(_ addresses: [String], scheme: String = "http", connectTimeout: Duration = .seconds(60))
            -> WebService
        {
            var service = WebService(baseURLString: "\(scheme)://h.invalid:\(port)")
            service.transport = CurlTransport(
                route: .direct, connectTimeout: connectTimeout, resolve: ["H.invalid": addresses])
            service.options = [.Timeout(.seconds(30))]
            return service
        }

        @Test func aSilentAddressIsPassedOverAndThenAvoided() async throws {
            let silent = try #require(SilentPort("127.0.0.2", port))
            let service = service(["127.0.0.2", "127.0.0.3", "127.0.0.1"])
            #expect(try await service.POST().value.metrics?.remoteAddress == "127.0.0.1")
            // It now takes connections, and so would keep a request for ever.
            silent.makeRoom()
            for _ in 0..<3 { #expect(try await service.POST().value.text() == "here") }
            #expect(server.requests.count == 4)
            withExtendedLifetime(silent) {}
        }

        /// A further wire would come after a second, so only libcurl's own can get past this many in time.
        @Test func addressesThatRefuseCostNoWait() async throws {
            let service = service((2...60).map { "127.0.0.\($0)" } + ["127.0.0.1"])
            for _ in 0..<2 { #expect(try await service.GET().value.text() == "here") }
        }

        /// Each request gives up before a second address would join the race.
        @Test func impatientRequestsTakeFailedAddressesInTurn() async throws {
            let silent = [SilentPort("127.0.0.2", port), SilentPort("127.0.0.3", port)]
            let service = service(["127.0.0.2", "127.0.0.3"])
            var tried: [String] = []
            while tried.count < 6 {
                let task = service.GET(options: [.IdleTimeout(.milliseconds(50))])
                if let address = await expectFailure(.timedOut, "connecting", { try await task.value })?.metrics?
                    .remoteAddress
                {
                    tried.append(address)
                }
            }
            #expect(Set(tried.dropFirst(2)) == ["127.0.0.2", "127.0.0.3"])
            withExtendedLifetime(silent) {}
        }

        @Test func anAddressThatHasFailedIsStillTriedLast() async throws {
            let service = service(["127.0.0.2", "127.0.0.3"])
            for _ in 0..<2 {
                await expectFailure(.connection, "Failed to connect to 127.0.0.") { try await service.GET().value }
            }
            let listener = try #require(SilentPort("127.0.0.3", port, isFull: false))
            await expectFailure(.timedOut, "silent") {
                try await service.GET(options: [.IdleTimeout(.seconds(1))]).value
            }
            withExtendedLifetime(listener) {}
        }

        @Test(arguments: [("http", true, "127.0.0.2 port"), ("https", false, "the TLS handshake has not ended")])
        func theConnectTimeoutSaysWhatItWaitedFor(scheme: String, isFull: Bool, stage: String) async throws {
            let silent = try #require(SilentPort("127.0.0.2", port, isFull: isFull))
            let service = service(["127.0.0.2"], scheme: scheme, connectTimeout: .milliseconds(500))
            for task in (0..<5).map({ _ in service.POST() }) {
                let error = await expectFailure(.timedOut, "after 0.5 s while connecting: " + stage) {
                    try await task.value
                }
                #expect(error?.message.contains("connectTimeout") == true)
                #expect(error?.isUnsent == true)
                #expect(error?.metrics?.remoteAddress == "127.0.0.2")
                #expect(error?.metrics?.total ?? .zero >= .milliseconds(500))
            }
            withExtendedLifetime(silent) {}
        }

        @Test func aShorterTimeoutSaysThatItWasConnecting() async throws {
            let silent = try #require(SilentPort("127.0.0.2", port))
            let task = service(["127.0.0.2"]).GET(options: [.Timeout(.seconds(1))])
            await expectFailure(.timedOut, "waiting for its connection to open") { try await task.value }
            withExtendedLifetime(silent) {}
        }

        @Test(arguments: ["http", "https", "socks5h"]) func aDeadProxyIsNamedWithoutItsPassword(scheme: String)
            async throws
        {
            let silent = [SilentPort("127.0.0.2", port), SilentPort("127.0.0.3", port, isFull: false)]
            for (host, kind) in [
                ("127.0.0.2", ServiceError.Kind.timedOut), ("127.0.0.3", .timedOut), ("127.0.0.4", .connection),
            ] {
                var service = WebService(baseURLString: "https://h.invalid")
                let proxy = try #require(URL(string: "\(scheme)://ada:sesame@\(host):\(port)"))
                service.transport = CurlTransport(route: .proxy(proxy), connectTimeout: .milliseconds(300))
                let error = await expectFailure(kind, "the proxy \(host):\(port)") { try await service.GET().value }
                #expect(error?.description.contains("sesame") == false)
                #expect(error?.isUnsent == true)
            }
            withExtendedLifetime(silent) {}
        }

        @Test func resolveGivesAProxyItsAddressAndIsNeverIgnored() async throws {
            server.on(nil, "/proxied", reply: .text("proxied"))
            let proxy = try #require(URL(string: "http://proxy.invalid:\(port)"))
            var service = WebService()
            service.transport = CurlTransport(
                route: .proxy(proxy), resolve: ["proxy.invalid": ["127.0.0.1"], "h.invalid": ["127.0.0.1"]])
            #expect(try await service.GET("http://other.invalid/proxied").value.text() == "proxied")
            await expectFailure(.invalidRequest, "route: .direct") { try await service.GET("http://h.invalid").value }
        }

        @Test func settingsThatCannotBeHonoured() async {
            for (transport, words) in [
                (CurlTransport(connectTimeout: .zero), "connectTimeout"),
                (.init(maxConnectionAge: .seconds(-1)), "maxConnectionAge"),
                (.init(resolve: ["h": []]), "no address"),
                (.init(resolve: ["h": ["10.0.0.7:443"]]), "not an IP address"),
                (.init(resolve: ["h": ["::1\0"]]), "not an IP address"),
                (.init(resolve: ["h:443": ["::1"]]), "not a host name"),
                (.init(resolve: ["*": ["::1"]]), "not a host name"),
                (.init(resolve: ["10.0.0.7": ["::1"]]), "not a host name"),
            ] {
                var service = WebService(baseURL: server.url)
                service.transport = transport
                await expectFailure(.invalidRequest, words) { try await service.GET().value }
            }
            #expect(server.requests.isEmpty)
        }

        @Test func extremeDurationsDoNotTrap() async throws {
            var service = WebService(baseURL: server.url)
            for age in [Duration.nanoseconds(1), .seconds(Int64.max)] {
                service.transport = CurlTransport(connectTimeout: .seconds(Int64.max), maxConnectionAge: age)
                #expect(try await service.GET(options: [.IdleTimeout(nil)]).value.text() == "here")
            }
        }

        @Test func twoClustersOfOneNameShareNoCache() {
            let identities = [["10.0.0.7"], ["10.0.0.8"]].map {
                CurlTransport(resolve: ["kubernetes": $0]).cacheIdentity
            }
            #expect(identities[0] != identities[1])
            #expect(CurlTransport().cacheIdentity == "")
        }
    }
#endif
