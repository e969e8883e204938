#if os(Linux)
    import Martlet
    import Testing

    extension Server {
        /// A proxy's address with a password. The right one needs escaping.
        fileprivate func login(password: String = "love%3Al%40ce", scheme: String? = nil) -> String {
            let parts = address.components(separatedBy: "://")
            return "\(scheme ?? parts[0])://ada:\(password)@\(parts[1])"
        }

        fileprivate func through(_ proxy: String, tls: CurlTransport.TLS = .init(caFile: file("ca.pem"))) throws
            -> WebService
        {
            service(CurlTransport(tls: tls, route: .proxy(try #require(URL(string: proxy)))))
        }
    }

    /// Leaves just these of the variables that choose a proxy or the authorities. Only an exit test may call it.
    private func setVariables(_ variables: [String: String]) {
        for name in ["http_proxy", "https_proxy", "all_proxy", "no_proxy"] {
            unsetenv(name)
            unsetenv(name.uppercased())
        }
        for name in ["CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR"] { unsetenv(name) }
        for (name, value) in variables { setenv(name, value, 1) }
    }

    /// Whether a new transport takes a proxy to the URL, when these variables are set. `PROXY` stands for its address.
    private func isProxied(_ url: String, _ variables: [String: String]) async throws -> Bool {
        let get = { (password: String) in
            let proxy = Server.nodeProxy.login(password: password)
            setVariables(variables.mapValues { $0.replacing("PROXY", with: proxy) })
            return try await Server.secure(at: url).GET("/1k.json").value
        }
        #expect(try await get("love%3Al%40ce").data.count == 1024)
        // A tunnel leaves no mark on a response, but only a proxy can object to a wrong password.
        do {
            _ = try await get("wrong")
            return false
        } catch let error as ServiceError where error.description.contains("407") {
            return true
        }
    }

    /// Proxies of each kind, the variables that choose them, and a libcurl without OpenSSL.
    @Suite(.bounded, .serialized, .needs(.nginx, .tls, .selfSigned, .mutual, .nodeProxy, .nodeProxyTLS, .socks, .files))
    struct RouteTests {
        static let proxyTrust = ["SSL_CERT_FILE": Server.file("selfsigned.pem").path]

        /// GETs and POSTs at once, of which some take more than one TLS record and one window.
        static func exercise(_ service: WebService, expecting version: String) async throws {
            let numbers = try Data(contentsOf: Server.file("www/numbers.txt"))
            let gets = (0..<4).map { service.GET("/numbers.txt?\($0)") }
            let posts = [1, 300_000].map { ($0, service.POST("/upload", options: [.Body(Data(count: $0))])) }
            for task in gets {
                #expect(try await task.value.data == numbers)
                #expect(try await task.value.metrics?.protocolName == version, "Expected \(version)")
            }
            for (size, task) in posts { #expect(try await task.value.headers["X-Received"] == "\(size)") }
        }

        @Test func anHTTPSProxyCarriesHTTP() async {
            await #expect(processExitsWith: .success) {
                setVariables(Self.proxyTrust)
                let service = try Server.nginx.through(Server.nodeProxyTLS.login())
                #expect(try await service.GET("/1k.json").value.headers["Via"] == "1.1 node")
                try await Self.exercise(service, expecting: "HTTP/1.1")
                let refused = try Server.nginx.through(Server.nodeProxyTLS.login(password: "wrong"))
                #expect(await failure(of: refused.GET("/1k.json"))?.statusCode == 407)
            }
        }

        /// The proxy hangs up on a client that offers it h2.
        @Test func anHTTPSProxyTunnelsHTTP2() async {
            await #expect(processExitsWith: .success) {
                setVariables(Self.proxyTrust)
                try await Self.exercise(Server.tls.through(Server.nodeProxyTLS.login()), expecting: "HTTP/2")
                let refused = try Server.tls.through(Server.nodeProxyTLS.login(password: "wrong"))
                #expect(await failure(of: refused.GET("/1k.json"))?.message.contains("407") == true)
            }
        }

        @Test func theCAFileDoesNotVouchForTheProxy() async {
            await #expect(processExitsWith: .success) {
                let proxy = Server.nodeProxyTLS.login()
                setVariables([:])
                // This origin has the proxy's certificate.
                for origin in [Server.nginx, .selfSigned] {
                    let service = try origin.through(proxy, tls: .init(caFile: Server.file("selfsigned.pem")))
                    let error = await failure(of: service.GET("/1k.json"))
                    #expect(error?.kind == .tls, "\(origin): \(error.debugDescription)")
                    #expect(error?.message.contains("proxy's certificate") == true)
                }
            }
        }

        /// Inside an https proxy's tunnel, libcurl 7.88 and 8.5 report a refused certificate as a lost connection.
        @Test func theProxysAuthoritiesDoNotVouchForTheOrigin() async {
            await #expect(processExitsWith: .success) {
                let proxy = Server.nodeProxyTLS.login()
                setVariables(Self.proxyTrust)
                let error = await failure(of: try Server.selfSigned.through(proxy).GET())
                #expect(error?.kind == .tls, "\(error.debugDescription)")
                #expect(try await Server.selfSigned.through(proxy, tls: .init()).GET().value.statusCode == 200)
            }
        }

        /// The proxy asks for a certificate, and hangs up on a client that shows one.
        @Test func pinsAndTheClientCertificateAreForTheOriginAlone() async {
            await #expect(processExitsWith: .success) {
                setVariables(Self.proxyTrust)
                let tls = CurlTransport.TLS(
                    caFile: Server.file("ca.pem"),
                    pinnedKeys: ["sha256/" + (try String(contentsOf: Server.file("server.pin"), encoding: .utf8))],
                    clientCertificate: .init(file: Server.file("client.pem"), keyFile: Server.file("client.key")))
                let service = try Server.mutual.through(Server.nodeProxyTLS.login(), tls: tls)
                #expect(try await service.GET().value.text() == "CN=client")
            }
        }

        @Test(arguments: ["socks5", "socks5h"], [(Server.nginx, "HTTP/1.1"), (.tls, "HTTP/2")])
        func aSOCKSProxyWithAPassword(scheme: String, origin: (server: Server, version: String)) async throws {
            let service = try origin.server.through(Server.socks.login(scheme: scheme))
            try await Self.exercise(service, expecting: origin.version)
            let refused = try origin.server.through(Server.socks.login(password: "wrong", scheme: scheme))
            #expect(await failure(of: refused.GET("/1k.json"))?.kind == .connection)
        }

        @Test func socks5ResolvesHere() async throws {
            let service = try Server.nginx.through(Server.socks.login(scheme: "socks5"))
            #expect(try await service.GET(Server.nginx.address(host: "a.test") + "/1k.json").value.statusCode == 200)
        }

        @Test func socks5hLeavesTheNameToTheProxy() async throws {
            let service = try Server.nginx.through(Server.socks.login(scheme: "socks5h"))
            #expect(try await service.GET(Server.nginx.address(host: "localhost") + "/1k.json").value.statusCode == 200)
            let log = Server.file("web-servers/socks.log")
            try await eventually { try String(contentsOf: log, encoding: .utf8).contains("connected to localhost:") }
        }

        @Test func eachVariableAppliesToItsScheme() async {
            await #expect(processExitsWith: .success) { () async throws in
                let rows: [(name: String, http: Bool, https: Bool)] = [
                    ("http_proxy", true, false), ("https_proxy", false, true), ("HTTPS_PROXY", false, true),
                    ("all_proxy", true, true), ("ALL_PROXY", true, true),
                    // Under CGI, a request's `Proxy` header sets this one.
                    ("HTTP_PROXY", false, false),
                ]
                for (name, http, https) in rows {
                    #expect(try await isProxied(Server.nginx.address, [name: "PROXY"]) == http, "\(name)")
                    #expect(try await isProxied(Server.tls.address, [name: "PROXY"]) == https, "\(name)")
                }
            }
        }

        @Test func theMoreSpecificVariableWins() async {
            await #expect(processExitsWith: .success) { () async throws in
                // nginx is no proxy, so a tunnel through it would fail.
                for loser in ["all_proxy", "HTTPS_PROXY"] {
                    let variables = ["https_proxy": "PROXY", loser: Server.nginx.address]
                    #expect(try await isProxied(Server.tls.address, variables), "\(loser)")
                }
            }
        }

        @Test func aVariableMayNameASOCKSProxy() async {
            await #expect(processExitsWith: .success) {
                setVariables(["all_proxy": Server.socks.login(scheme: "socks5h")])
                try await Self.exercise(Server.nginx.secure(), expecting: "HTTP/1.1")
                setVariables(["all_proxy": Server.socks.login(password: "wrong", scheme: "socks5h")])
                #expect(await failure(of: Server.nginx.secure().GET("/1k.json"))?.kind == .connection)
            }
        }

        @Test func noProxyExemptsHosts() async {
            await #expect(processExitsWith: .success) { () async throws in
                let rows: [(list: String, host: String, isExempt: Bool)] = [
                    ("brew.test", "brew.test", true), ("brew.test", "api.brew.test", true),
                    ("brew.test", "homebrew.test", false), ("api.brew.test", "brew.test", false),
                    (".brew.test", "api.brew.test", true), (".brew.test", "brew.test", true),
                    ("BREW.Test", "api.brew.test", true), ("brew.test", "API.BREW.TEST", true),
                    ("ale.test, brew.test", "brew.test", true), ("*", "brew.test", true), ("", "brew.test", false),
                    ("127.0.0.1", "127.0.0.1", true), ("127.0.0.0/8", "127.0.0.1", true),
                    ("127.0.0.0/31", "127.0.0.1", true), ("127.0.0.2/31", "127.0.0.1", false),
                    ("0.0.1", "127.0.0.1", false), ("127.0.0.0/8", "brew.test", false),
                ]
                for (list, host, isExempt) in rows {
                    let variables = ["all_proxy": "PROXY", "no_proxy": list]
                    let url = Server.nginx.address(host: host)
                    #expect(try await isProxied(url, variables) != isExempt, "\(host) in \(list)")
                }
                for name in ["no_proxy", "NO_PROXY"] {
                    #expect(try await !isProxied(Server.tls.address, ["https_proxy": "PROXY", name: "127.0.0.0/8"]))
                }
            }
        }

        @Test func aRouteThatWasSetIgnoresTheVariables() async {
            await #expect(processExitsWith: .success) {
                setVariables(["no_proxy": "*"])
                let proxied = try Server.nginx.through(Server.nodeProxy.login())
                #expect(try await proxied.GET("/1k.json").value.headers["Via"] == "1.1 node")
                setVariables(["all_proxy": Server.nodeProxy.login()])
                let direct = Server.nginx.service(CurlTransport(route: .direct))
                #expect(try await direct.GET("/1k.json").value.headers["Via"] == nil)
            }
        }

        @Test(
            .enabled(
                if: ProcessInfo.processInfo.environment["MARTLET_OTHER_LIBCURL"] == nil,
                "Only Debian's two libcurls can share a process"))
        func aLibcurlOnGnuTLSSpeaksHTTP1() async {
            await #expect(processExitsWith: .success) {
                setenv("MARTLET_LIBCURL", "libcurl-gnutls.so.4", 1)
                try await Self.exercise(Server.tls.secure(), expecting: "HTTP/1.1")
                #expect(await failure(of: Server.selfSigned.secure().GET())?.kind == .tls)
            }
        }
    }
#endif
