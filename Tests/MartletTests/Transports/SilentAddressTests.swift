#if os(Linux)
    import Martlet
    import MartletTesting
    import Testing

    /// A host with two addresses, of which one never answers, as on a network with broken IPv6.
    @Suite(.bounded, .enabled(if: (try? TestServer(ipv6: true)) != nil, "Needs an IPv6 loopback"))
    struct SilentAddressTests {
        /// Which address libcurl tries first depends on its version.
        @Test(arguments: [true, false]) func anUploadLearnsThatItsServerHasGone(serverIsIPv6: Bool) async throws {
            let (server, silent) = try host(serverIsIPv6: serverIsIPv6)
            var service = WebService(baseURLString: "http://localhost:\(server.url.port!)")
            service.transport = CurlTransport()
            server.on(.GET, "/", reply: .text("here"))
            #expect(try await service.GET().value.text() == "here")

            let (stream, continuation) = AsyncStream<Data>.makeStream()
            let sent = Log<Bool>()
            continuation.yield("start".data)
            let watched = stream.map { piece in
                sent.add(true)
                return piece
            }
            let upload = service.POST(options: [.BodyStream(watched), .Timeout(.seconds(60))])
            try await eventually { !sent.all.isEmpty }
            server.stop()
            await expectFailure(.connection) { try await upload.value }
            withExtendedLifetime((silent, continuation)) {}
        }

        /// The server's port may be taken in the other family.
        private func host(serverIsIPv6: Bool) throws -> (TestServer, SilentPort) {
            for _ in 0..<20 {
                let server = try TestServer(ipv6: serverIsIPv6)
                if let silent = SilentPort(serverIsIPv6 ? "127.0.0.1" : "::1", server.url.port!) {
                    return (server, silent)
                }
            }
            throw Oops()
        }
    }
#endif
