#if os(Linux)
    import Martlet
    import Testing

    /// When a response is whole, and how large its head may be.
    @Suite(.bounded, .serialized, .needs(.scripted, .scriptedPlain, .files)) struct ResponseFramingTests {
        /// The reset comes together with the body, or after it.
        static let unfinished = ["/unfinished?delay=0", "/unfinished?delay=0.05"]

        @Test(arguments: unfinished) func aBodyCutByAResetWithNoErrorFailsAndIsNotCached(path: String) async {
            let service = Server.scripted.secure()
            #expect(await failure(of: service.GET(path))?.kind == .connection)
            #expect(await failure(of: service.GET(path))?.kind == .connection)
            #expect(service.cache?.memorySize == 0)
        }

        @Test(arguments: unfinished) func aBodyCutByAResetWithNoErrorReplacesNoFile(path: String) async throws {
            let file = Server.file("download-\(UUID())")
            try Data("old".utf8).write(to: file)
            let task = Server.scripted.secure().GET(path, options: [.Download(to: file)])
            #expect(await failure(of: task)?.kind == .connection)
            #expect(try String(contentsOf: file, encoding: .utf8) == "old")
        }

        @Test(arguments: unfinished) func aStreamCutByAResetWithNoErrorFails(path: String) async {
            let service = Server.scripted.secure()
            let error = await #expect(throws: ServiceError.self) { try await service.stream(.GET, path).data() }
            #expect(error?.kind == .connection)
        }

        @Test(arguments: ["1.2", "1.3"]) func aBodyWithNoLengthNeedsCloseNotify(version: String) async throws {
            let service = try await Server.listen("alpn=http/1.1&tls=\(version)")
            #expect(await failure(of: service.GET("/until-close"))?.kind == .connection)
            #expect(try await service.GET("/until-close?notify=1").value.text() == "body")
            #expect(try await service.GET("/until-close?length=1").value.text() == "body")
        }

        @Test(arguments: [Server.scripted, .scriptedPlain], [(fields: 250, size: 1000), (fields: 4, size: 64_000)])
        func aHeadOf250KiBIsRead(server: Server, head: (fields: Int, size: Int)) async throws {
            // Nearly all of the head lies in the values, so it is under the limit however fields are counted.
            let response = try await server.secure().GET("/large-head?fields=\(head.fields)&size=\(head.size)").value
            let sizes = (0..<head.fields).map { response.headers["x-field-\($0)"]?.utf8.count }
            #expect(sizes.allSatisfy { $0 == head.size })
        }

        @Test(arguments: [Server.scripted, .scriptedPlain], [(fields: 270, size: 1000), (fields: 20, size: 60_000)])
        func aHeadPastTheLimitIsTooLarge(server: Server, head: (fields: Int, size: Int)) async throws {
            let service = server.secure()
            let error = await failure(of: service.GET("/large-head?fields=\(head.fields)&size=\(head.size)"))
            #expect(error?.kind == .tooLarge)
            #expect(try await service.GET("/ok").value.statusCode == 200)
        }
    }
#endif
