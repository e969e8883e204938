#if os(Linux)
    import Martlet
    import Testing

    /// Against Apache, which has MD5, and httpbin, which also has SHA-256 and `auth-int`.
    @Suite(.bounded, .needs(.webServers, .httpbin)) struct DigestInteropTests {
        private func apache(_ version: WebServer.Version, password: String = "love:l@ce") async throws -> WebService {
            var service = try await WebServer.apache.service(version)
            service.middleware = [.digest(user: "adä", password: password)]
            return service
        }

        private func count(of response: Response) -> Substring? {
            response.request?.headers["Authorization"]?.firstMatch(of: /nc=0*(\w+)/)?.1
        }

        @Test(arguments: WebServer.Version.allCases) func aNonceServesManyRequests(version: WebServer.Version)
            async throws
        {
            let service = try await apache(version)
            #expect(try await count(of: service.GET("/digest/sized/1").value) == "1")
            // The lengths pass those at which the hash takes another block.
            for task in (0..<70).map({
                service.GET("/digest/sized/1", parameters: ["q": "é" + String(repeating: "a", count: $0)])
            }) {
                #expect(try await count(of: task.value) != "1")
            }
            #expect(try await service.GET("/digest/moved").value.data.count == 1000)
            #expect(try await failure(of: apache(version, password: "wrong").GET("/digest/sized/1"))?.statusCode == 401)
        }

        @Test func aStaleNonceIsReplaced() async throws {
            var service = try await apache(.http2)
            _ = try await service.GET("/digest/brief/1").value
            try await Task.sleep(for: .milliseconds(2100))
            try await confirmation(expectedCount: 1...) { calledStale in
                service.networkMiddleware = [
                    .process { if $0.headers["WWW-Authenticate"]?.contains("stale=true") == true { calledStale() } }
                ]
                _ = try await service.GET("/digest/brief/1").value
            }
        }

        @Test(arguments: WebServer.Version.allCases) func anUploadArrivesWholeAndOnce(version: WebServer.Version)
            async throws
        {
            let file = Server.file("www/numbers.txt")
            let data = try Data(contentsOf: file)
            let stream = AsyncStream<Data> { continuation in
                continuation.yield(data)
                continuation.finish()
            }
            let open = try await WebServer.apache.service(version).POST("/post?id=open", options: [.Body(data)]).value
                .text()
            for body in [Request.Option.Body(data), .BodyFile(file), .BodyStream(stream)] {
                let id = "digest-\(UUID())"
                let response = try await apache(version).POST("/digest/post?id=\(id)", options: [body]).value
                #expect(try response.text() == open.replacing("open", with: id))
                #expect(response.metrics?.protocolName == version.rawValue)
                #expect(
                    try String(contentsOf: Server.file("web-servers/posts.log"), encoding: .utf8).ranges(of: id).count
                        == 1)
            }
        }

        @Test func aFileIsDownloaded() async throws {
            let target = Server.file("digest-\(UUID())")
            _ = try await apache(.http2).GET("/digest/sized/300000", options: [.Download(to: target)]).value
            #expect(try Data(contentsOf: target) == Data(contentsOf: Server.file("www/sized/300000")))
        }

        @Test(arguments: ["MD5", "SHA-256"], ["auth", "auth-int"]) func httpbin(algorithm: String, qop: String)
            async throws
        {
            for transport in transports {
                var service = Server.httpbin.service(transport)
                service.cookies = CookieJar()
                service.middleware = [.digest(user: "ada", password: "lovelace")]
                for _ in 0..<4 {
                    let response = try await service.GET("/digest-auth/\(qop)/ada/lovelace/\(algorithm)/2").value
                    #expect(try response.json()["authenticated"] == true)
                }
            }
        }
    }
#endif
