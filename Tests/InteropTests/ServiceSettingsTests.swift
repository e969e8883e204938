#if os(Linux)
    import Martlet
    import MartletTesting
    import TestResolver
    import Testing

    private func pem(_ names: String...) throws -> Data {
        Data(try names.flatMap { try Data(contentsOf: Server.file($0)) })
    }

    /// A service that reaches a server by a name that DNS does not know.
    private func named(_ server: Server, _ name: String = "api.invalid", tls: CurlTransport.TLS) -> WebService {
        var service = WebService(baseURLString: server.address(host: name))
        service.transport = CurlTransport(tls: tls, route: .direct, resolve: [name: ["127.0.0.1"]])
        return service
    }

    @Suite(.bounded, .needs(.nginx, .tls, .mutual, .files)) struct TrustFromMemoryTests {
        @Test func mutualTLSByANameThatResolveSupplies() async throws {
            for certificate in [
                CurlTransport.ClientCertificate(pem: try pem("client.pem"), keyPEM: try pem("client.key")),
                .init(pem: try pem("client.key", "client.pem", "ca.pem")),
                .init(pem: try pem("client.pem"), keyPEM: try pem("client-locked.key"), password: "sesame"),
            ] {
                let service = named(.mutual, tls: .init(caPEM: try pem("ca.pem"), clientCertificate: certificate))
                let response = try await service.GET().value
                #expect(try response.text() == "CN=client")
                #expect(response.metrics?.remoteAddress == "127.0.0.1")
            }
        }

        @Test func theCertificateIsCheckedAgainstTheNameAndNotTheAddress() async throws {
            let error = await failure(of: named(.tls, "other.invalid", tls: .init(caPEM: try pem("ca.pem"))).GET())
            #expect(error?.kind == .tls)
            #expect(error?.message.contains("another host name") == true)
            #expect(error?.isUnsent == true)
            #expect(error?.metrics?.remoteAddress == "127.0.0.1")
        }

        @Test func badValuesAreNamedAndNeverQuoted() async throws {
            let (authority, certificate, key) = (try pem("ca.pem"), try pem("client.pem"), try pem("client.key"))
            func client(_ certificate: CurlTransport.ClientCertificate) -> CurlTransport.TLS {
                .init(caPEM: authority, clientCertificate: certificate)
            }
            for (tls, words) in [
                (CurlTransport.TLS(caPEM: try pem("selfsigned.pem")), "not trusted"),
                (.init(caPEM: Data()), "caPEM is not PEM"),
                (.init(caPEM: authority.base64EncodedData()), "decode it first"),
                (.init(caPEM: key), "caPEM is not a list"),
                (client(.init(pem: certificate, keyPEM: key.base64EncodedData())), "client key is not PEM"),
                (client(.init(pem: certificate)), "client certificate cannot be used"),
                (client(.init(pem: certificate, keyPEM: try pem("server.key"))), "client certificate cannot be used"),
                (
                    client(.init(pem: certificate, keyPEM: try pem("client-locked.key"))),
                    "client certificate cannot be used"
                ),
            ] {
                var shown = await failure(of: named(.mutual, tls: tls).GET())?.description ?? ""
                #expect(shown.contains(words), "\(shown)")
                dump(tls, to: &shown)
                #expect(!shown.contains("BEGIN"))
                #expect(!shown.contains("bytes"))
            }
        }

        @Test func twoIdentitiesNeverShareACacheEntry() async throws {
            let (cache, file) = (ResponseCache(), Server.file("client-\(UUID()).pem"))
            func service(_ certificate: CurlTransport.ClientCertificate) throws -> WebService {
                var service = named(.mutual, tls: .init(caPEM: try pem("ca.pem"), clientCertificate: certificate))
                service.cache = cache
                service.options = [.CacheFor(.seconds(600))]
                return service
            }
            for (name, source) in [("client", Response.Source.network), ("server", .network), ("client", .cache)] {
                let response = try await service(.init(pem: pem(name + ".pem"), keyPEM: pem(name + ".key"))).GET().value
                #expect(try response.text() == "CN=" + name)
                #expect(response.source == source)
            }
            try pem("client.pem", "client.key").write(to: file, options: .atomic)
            let rotating = try service(.init(file: file))
            #expect(try await rotating.GET().value.text() == "CN=client")
            try pem("server.pem", "server.key").write(to: file, options: .atomic)
            #expect(try await rotating.GET("/new").value.text() == "CN=server")
            #expect(try await rotating.GET().value.text() == "CN=server")
            let old = try service(.init(pem: pem("client.pem", "client.key")))
            #expect(try await old.GET("/new").value.text() == "CN=client")
        }

        @Test func noAuthoritiesAtAll() async {
            await #expect(processExitsWith: .success) {
                for name in ["CURL_CA_BUNDLE", "SSL_CERT_DIR"] { unsetenv(name) }
                setenv("SSL_CERT_FILE", "/dev/null", 1)
                let error = await failure(of: Server.tls.service(CurlTransport()).GET())
                #expect(error?.message.contains("Install ca-certificates, or set SSL_CERT_FILE") == true)
            }
        }
    }

    @Suite(.bounded, .needs(.nginx, .tls, .tlsHTTP1, .files, .socks, .nodeProxy, .grpc)) struct ServiceSettingsTests {
        func service(_ server: Server, route: CurlTransport.Route = .direct, http: CurlTransport.HTTPVersion)
            -> WebService
        {
            server.service(CurlTransport(tls: .init(caFile: Server.file("ca.pem")), route: route, http: http))
        }

        @Test(arguments: [
            (Server.tls, CurlTransport.HTTPVersion.automatic, "HTTP/2"), (.tls, .http1, "HTTP/1.1"),
            (.tls, .http2PriorKnowledge, "HTTP/2"), (.nginx, .automatic, "HTTP/1.1"),
        ])
        func httpChoosesTheProtocolAndEachHasTrailers(server: Server, http: CurlTransport.HTTPVersion, name: String)
            async throws
        {
            let service = service(server, http: http)
            let response = try await service.GET("/trailer").value
            #expect(response.metrics?.protocolName == name)
            #expect(response.trailers["X-Checksum"] == "done")
            #expect(response.headers["X-Checksum"] == nil)
            let file = Server.file("trailer-\(UUID())")
            #expect(
                try await service.GET("/trailer", options: [.Download(to: file)]).value.trailers["X-Checksum"] == "done"
            )
        }

        @Test(arguments: [Server.nginx, .tlsHTTP1]) func priorKnowledgeThatIsWrong(server: Server) async {
            let error = await failure(of: service(server, http: .http2PriorKnowledge).GET("/once/1k.json"))
            #expect(error?.kind == .connection)
            #expect(error?.message.contains("does not speak HTTP/2") == true, "\(error?.message ?? "")")
        }

        @Test(arguments: [Server.nodeProxy, .socks]) func cleartextHTTP2PassesAProxy(proxy: Server) async throws {
            let url = try #require(URL(string: proxy.address.replacing("//", with: "//ada:love%3Al%40ce@")))
            let service = service(.grpc, route: .proxy(url), http: .http2PriorKnowledge)
            let call = service.POST(
                "/test.Echo/Once",
                options: [
                    .Body(Data(count: 5)), .Header("Content-Type", "application/grpc"), .Header("TE", "trailers"),
                ])
            #expect(try await call.value.trailers["grpc-status"] == "0")
        }

        @Test func anAddressThatCutsTheHandshakeIsPassedOver() async throws {
            let port = try #require(URL(string: Server.tls.address)?.port)
            var address = sockaddr_in(
                sin_family: sa_family_t(AF_INET), sin_port: UInt16(port).bigEndian,
                sin_addr: in_addr(s_addr: inet_addr("127.0.0.2")), sin_zero: (0, 0, 0, 0, 0, 0, 0, 0))
            let listener = socket(AF_INET, Int32(SOCK_STREAM.rawValue), 0)
            var isOn: Int32 = 1
            setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &isOn, 4)
            let bound = withUnsafeBytes(of: &address) {
                bind(listener, $0.bindMemory(to: sockaddr.self).baseAddress, socklen_t($0.count))
            }
            try #require(bound == 0 && listen(listener, 1) == 0)
            Thread.detachNewThread { for socket in [accept(listener, nil, nil), listener] { close(socket) } }
            var service = WebService(baseURLString: Server.tls.address(host: "api.invalid"))
            service.transport = CurlTransport(
                tls: .init(caFile: Server.file("ca.pem")), route: .direct,
                resolve: ["api.invalid": ["127.0.0.2", "127.0.0.1"]])
            #expect(try await service.GET("/1k.json").value.metrics?.remoteAddress == "127.0.0.1")
        }

        @Test func maxConnectionAgeLetsDNSChangesTakeHold() async throws {
            var service = WebService(baseURLString: Server.nginx.address(host: "moving.test"))
            service.transport = CurlTransport(route: .direct, maxConnectionAge: .milliseconds(100))
            #expect(try await service.GET("/1k.json").value.metrics?.remoteAddress == "127.0.0.1")
            test_resolver_move()
            try await eventually {
                do { _ = try await service.GET("/1k.json").value } catch let error as ServiceError {
                    return error.metrics?.remoteAddress == "127.0.0.2"
                }
                return false
            }
        }
    }
#endif
