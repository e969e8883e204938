#if os(Linux)
    import Martlet
    import Testing

    @Suite(.bounded, .needs(.nginx, .tls, .mutual, .selfSigned, .files)) struct CurlInteropTests {
        let ca = Server.file("ca.pem")

        @Test func aPrivateAuthorityAndHTTP2() async throws {
            let service = Server.tls.service(CurlTransport(tls: .init(caFile: ca)))
            let tasks = (0..<300).map {
                $0 % 2 == 0 ? service.GET("/1k.json") : service.POST("/method", parameters: ["a": 1])
            }
            var metrics: [Response.Metrics] = []
            for (index, task) in tasks.enumerated() {
                let response = try await task.value
                #expect(response.data.count == (index % 2 == 0 ? 1024 : 6))
                metrics.append(try #require(response.metrics))
            }
            #expect(metrics.allSatisfy { $0.protocolName == "HTTP/2" })
            let opened = metrics.filter { !$0.reusedConnection }
            #expect(opened.allSatisfy { $0.tls > .zero })
            #expect(opened.count == 1)
        }

        @Test func certificateErrorsSayWhatToDo() async {
            let untrusted = await failure(of: Server.selfSigned.service(CurlTransport()).GET())
            #expect(untrusted?.kind == .tls && untrusted?.message.contains("self-signed") == true)
            #expect(untrusted?.message.contains("caFile") == true)
            let service = Server.tls.service(CurlTransport(tls: .init(caFile: ca)))
            let misnamed = await failure(of: service.GET(Server.tls.address.replacing("127.0.0.1", with: "localhost")))
            #expect(misnamed?.kind == .tls && misnamed?.message.contains("another host name") == true)
            #expect(await failure(of: service.GET(Server.nginx.address.replacing("http", with: "https")))?.kind == .tls)
        }

        @Test func pins() async throws {
            let right = "sha256/" + (try String(contentsOf: Server.file("server.pin"), encoding: .utf8))
            let wrong = "sha256/" + Data(repeating: 0xFF, count: 32).base64EncodedString()
            func get(_ tls: CurlTransport.TLS) -> ServiceTask {
                Server.tls.service(CurlTransport(tls: tls)).GET("/1k.json")
            }
            #expect(try await get(.init(caFile: ca, pinnedKeys: [wrong, right])).value.statusCode == 200)
            #expect(await failure(of: get(.init(caFile: ca, pinnedKeys: [wrong])))?.message.contains("pinned") == true)
            #expect(await failure(of: get(.init(pinnedKeys: [right])))?.kind == .tls)
        }

        @Test func clientCertificates() async throws {
            func get(_ client: CurlTransport.ClientCertificate?) -> ServiceTask {
                Server.mutual.service(CurlTransport(tls: .init(caFile: ca, clientCertificate: client))).GET()
            }
            let (pem, locked) = (Server.file("client.pem"), Server.file("client-locked.key"))
            #expect(try await get(.init(file: pem, keyFile: Server.file("client.key"))).value.text() == "CN=client")
            #expect(try await get(.init(file: pem, keyFile: locked, password: "sesame")).value.text() == "CN=client")
            #expect(
                try await get(.init(file: Server.file("client.p12"), password: "sesame")).value.text() == "CN=client")
            let refusal = try #require(await failure(of: get(.init(file: pem, keyFile: locked))))
            #expect(refusal.kind == .tls && refusal.message.contains("key and password"), "\(refusal)")
            #expect(await failure(of: get(nil))?.response?.statusCode == 400)
        }

        @Test(arguments: [Server.nginx, .tls]) func trailersAndGzip(server: Server) async throws {
            let service = server.service(CurlTransport(tls: .init(caFile: ca)))
            #expect(try await service.GET("/trailer").value.text() == "before the trailer")
            #expect(
                try await service.GET("/gzip/numbers.txt").value.data
                    == Data(contentsOf: Server.file("www/numbers.txt")))
        }

        @Test func aUnixSocket() async throws {
            var service = WebService(baseURLString: "http://localhost")
            service.transport = CurlTransport(route: .unixSocket(Server.file("nginx.sock").path))
            #expect(try await service.GET("/1k.json").value.data.count == 1024)
        }

        @Test(.needs(.proxy)) func aRealProxy() async throws {
            func transport(_ credentials: String) throws -> CurlTransport {
                let url = try #require(URL(string: Server.proxy.address.replacing("//", with: "//" + credentials)))
                return CurlTransport(tls: .init(caFile: ca), route: .proxy(url))
            }
            let plain = try await Server.nginx.service(transport("ada:lovelace@")).GET("/1k.json").value
            #expect(plain.headers["Via"]?.contains("tinyproxy") == true && plain.data.count == 1024)
            let tunnelled = Server.tls.service(try transport("ada:lovelace@")).POST("/method", parameters: ["a": 1])
            #expect(try await tunnelled.value.text() == "POST 3")
            #expect(await failure(of: Server.tls.service(try transport("")).GET())?.message.contains("407") == true)
            let wrongPassword = await failure(of: Server.tls.service(try transport("ada:wrong@")).GET())
            #expect(wrongPassword?.message.contains("The proxy refused") == true)
        }
    }
#endif
