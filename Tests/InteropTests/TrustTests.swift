#if os(Linux)
    import Martlet
    import Testing

    /// Whether a new transport trusts nginx when just these variables are set.
    private func isTrusted(_ variables: [String: String], tls: CurlTransport.TLS = .init()) async throws -> Bool {
        for name in ["CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR"] { unsetenv(name) }
        for (name, file) in variables { setenv(name, file.isEmpty ? "" : Server.file(file).path, 1) }
        return try await isTrusted(Server.tls.service(CurlTransport(tls: tls)))
    }

    private func isTrusted(_ service: WebService) async throws -> Bool {
        do {
            return try await service.GET("/1k.json").value.statusCode == 200
        } catch let error as ServiceError where error.kind == .tls {
            return false
        }
    }

    @Suite(.bounded, .serialized, .needs(.nginx, .tls, .mutual, .scripted, .files)) struct TrustTests {
        @Test func theVariablesAreTheDefault() async {
            await #expect(processExitsWith: .success) { try await Self.tryEachVariable() }
        }

        static func tryEachVariable() async throws {
            let (right, wrong) = ("ca.pem", "selfsigned.pem")
            #expect(try await isTrusted([:]) == false)
            #expect(try await isTrusted(["SSL_CERT_FILE": right]))
            #expect(try await isTrusted(["SSL_CERT_DIR": "authorities"]))
            #expect(try await isTrusted(["SSL_CERT_DIR": "authorities", "SSL_CERT_FILE": wrong]))
            #expect(try await isTrusted(["CURL_CA_BUNDLE": right, "SSL_CERT_FILE": wrong]))
            #expect(try await isTrusted(["CURL_CA_BUNDLE": "", "SSL_CERT_FILE": right]))
            #expect(try await !isTrusted(["CURL_CA_BUNDLE": wrong, "SSL_CERT_DIR": "authorities"]))
            let others = ["SSL_CERT_FILE": right, "SSL_CERT_DIR": "authorities"]
            #expect(try await !isTrusted(others, tls: .init(caFile: Server.file(wrong))))
        }

        @Test func aVariableThatNamesNoFileIsNamed() async {
            await #expect(processExitsWith: .success) {
                setenv("CURL_CA_BUNDLE", "/absent.pem", 1)
                let transport = CurlTransport()
                let error = await failure(of: Server.tls.service(transport).GET())
                #expect(error?.message.contains("CURL_CA_BUNDLE") == true, "\(error?.description ?? "")")
                let plain = try await Server.nginx.service(transport).GET("/1k.json").value
                #expect(plain.statusCode == 200)
            }
        }

        @Test(arguments: [
            (["selfsigned.pem", "client.key", "ca.pem", "client.pem"], true), (["server.pem"], true),
            (["selfsigned.pem", "client.pem"], false), (["client.key"], false), (["www/1k.json"], false),
        ])
        func aBundleTrustsJustWhatItHolds(names: [String], isEnough: Bool) async throws {
            let file = Server.file("trust-\(UUID()).pem")
            try Data(names.flatMap { try Data(contentsOf: Server.file($0)) }).write(to: file)
            #expect(try await isTrusted(Server.tls.service(CurlTransport(tls: .init(caFile: file)))) == isEnough)
        }

        @Test func theAuthoritiesAreReadOnceThoughThereIsAFolder() async {
            await #expect(processExitsWith: .success) {
                let (file, authority) = (
                    Server.file("trust-\(UUID()).pem"), try Data(contentsOf: Server.file("ca.pem"))
                )
                // The transport takes a file of the same size and date for the same file.
                func write(_ data: Data) throws {
                    try data.write(to: file)
                    try #require(utimes(file.path, [timeval(), timeval()]) == 0)
                }
                try write(authority)
                unsetenv("CURL_CA_BUNDLE")
                setenv("SSL_CERT_FILE", file.path, 1)
                setenv("SSL_CERT_DIR", Server.file("absent").path, 1)
                let transport = CurlTransport()
                #expect(try await isTrusted(Server.tls.service(transport)))
                try write(Data(count: authority.count))
                #expect(try await Server.scripted.service(transport).GET("/ok").value.statusCode == 200)
            }
        }

        /// A resumed session would go on as the old client.
        @Test func aReplacedClientCertificateIsUsed() async throws {
            let file = Server.file("client-\(UUID()).pem")
            func become(_ name: String) throws {
                let parts = try [".pem", ".key"].flatMap { try Data(contentsOf: Server.file(name + $0)) }
                try Data(parts).write(to: file, options: .atomic)
            }
            try become("client")
            let tls = CurlTransport.TLS(caFile: Server.file("ca.pem"), clientCertificate: .init(file: file))
            let service = Server.mutual.service(CurlTransport(tls: tls))
            #expect(try await service.GET().value.text() == "CN=client")
            try become("server")
            try await eventually { try await service.GET().value.text() == "CN=server" }
        }

        @Test func aReplacedFileIsReadAgain() async throws {
            let file = Server.file("trust-\(UUID()).pem")
            func trust(_ name: String) throws {
                try Data(contentsOf: Server.file(name)).write(to: file, options: .atomic)
            }
            try trust("ca.pem")
            let service = Server.tls.service(CurlTransport(tls: .init(caFile: file)))
            // The file is larger than a stream's window, so the response stays open until it is read.
            let stream = try await service.stream(.GET, "/numbers.txt")
            #expect(try await isTrusted(service))
            try trust("selfsigned.pem")
            try await eventually { try await !isTrusted(service) }
            try trust("ca.pem")
            try await eventually { try await isTrusted(service) }
            let size = try Data(contentsOf: Server.file("www/numbers.txt")).count
            #expect(try await stream.bytes.reduce(0) { $0 + $1.count } == size)
        }
    }
#endif
