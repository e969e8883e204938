#if os(Linux)
    import Martlet
    import Testing

    extension Server {
        /// A service with connections of its own, which trusts the test authority.
        func secure(connections: Int = 64) -> WebService {
            service(CurlTransport(tls: .init(caFile: Server.file("ca.pem")), maxConnectionsPerHost: connections))
        }

        /// How many requests with this id the scripted server has read and not refused.
        static func timesSeen(_ id: String) async throws -> Int {
            try await scripted.secure().GET("/seen?id=\(id)").value.decode()
        }

        /// Has the scripted server answer the requests for `/held` with this id.
        static func release(_ id: String) async throws {
            _ = try await scripted.secure().GET("/release?id=\(id)").value
        }

        /// A service for a new TLS port of the scripted server. Its `listen` function describes the query.
        static func listen(_ query: String) async throws -> WebService {
            let port: Int = try await scriptedPlain.secure().POST("/listen?" + query).value.decode()
            return secure(at: "https://127.0.0.1:\(port)")
        }

        /// A service for any address, with connections of its own, which trusts the test authority.
        static func secure(at address: String) -> WebService {
            var service = WebService(baseURLString: address)
            service.transport = CurlTransport(tls: .init(caFile: file("ca.pem")))
            service.options = [.Timeout(.seconds(60))]
            return service
        }

        /// The address with another host, such as a name that `TestResolver` knows.
        func address(host: String) -> String { address.replacing("127.0.0.1", with: host) }
    }

    extension ServiceTask {
        /// The number of the scripted server's connection that answered.
        var connection: Int { get async throws { try await value.decode() } }
    }

    func connections(of tasks: [ServiceTask]) async throws -> Set<Int> {
        var numbers: Set<Int> = []
        for task in tasks { numbers.insert(try await task.connection) }
        return numbers
    }

    /// Waits for something that must happen. The bound only keeps a failure from hanging.
    func eventually(at location: SourceLocation = #_sourceLocation, _ condition: () async throws -> Bool) async throws {
        for _ in 0..<1000 {
            if try await condition() { return }
            try await Task.sleep(for: .milliseconds(20))
        }
        Issue.record("The condition never held", sourceLocation: location)
    }

    /// Sanitizers keep freed memory, so tests that measure it cannot run under them.
    let isSanitized = ProcessInfo.processInfo.environment["MARTLET_SANITIZER"] != nil

    func residentMegabytes() throws -> Int { try megabytes(of: "VmRSS") }

    func megabytes(of figure: String) throws -> Int {
        let lines = try String(contentsOfFile: "/proc/self/status", encoding: .utf8).split(separator: "\n")
        return try #require(lines.first { $0.hasPrefix(figure) }.flatMap { Int($0.filter(\.isNumber)) }) / 1024
    }
#endif
