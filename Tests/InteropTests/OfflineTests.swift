#if os(Linux)
    import Martlet
    import MartletTesting
    import TestResolver
    import Testing

    /// `TestResolver` plays the kernel and the name server.
    @Suite(.bounded) struct OfflineTests {
        private static func failure(at host: String, addresses: [String]? = nil) async throws -> ServiceError {
            // The server holds the port, and listens on no other address than 127.0.0.1.
            let server = try TestServer()
            defer { server.stop() }
            var service = WebService(baseURLString: "http://\(host):\(server.url.port ?? 0)")
            service.transport = CurlTransport(route: .direct, resolve: addresses.map { [host: $0] } ?? [:])
            let error = try await #require(throws: ServiceError.self) { try await service.POST().value }
            #expect(error.kind == .connection)
            #expect(error.isUnsent)
            return error
        }

        @Test(arguments: [["127.0.9.1"], ["127.0.9.1", "127.0.9.2"]]) func withNoRoute(addresses: [String]) async throws
        {
            let error = try await Self.failure(at: "h.test", addresses: addresses)
            #expect(error.isOffline)
            #expect(error.message.contains("no route"))
        }

        @Test(arguments: [["127.0.0.2"], ["127.0.0.2", "127.0.9.1"], ["127.0.9.1", "127.0.0.2"]])
        func notIfAnyAddressRefuses(addresses: [String]) async throws {
            #expect(try await !Self.failure(at: "h.test", addresses: addresses).isOffline)
        }

        @Test func aFailedLookupOnlyWithNoNetwork() async {
            await #expect(processExitsWith: .success) {
                let routes = try String(contentsOfFile: "/proc/net/route", encoding: .utf8).split(separator: "\n")
                let isPluggedIn = routes.dropFirst().contains { !$0.hasPrefix("lo\t") }
                if isPluggedIn { #expect(try await !OfflineTests.failure(at: "missing.test").isOffline) }
                test_resolver_unplug()
                #expect(try await OfflineTests.failure(at: "h.test").isOffline)
                #expect(try await !OfflineTests.failure(at: "127.0.0.2").isOffline)
            }
        }
    }
#endif
