#if os(Linux)
    import Martlet
    import Testing

    /// A whole 2xx response that comes before the request's body has ended does not end the upload.
    @Suite(.bounded, .serialized, .needs(.scripted, .scriptedPlain, .files)) struct AcceptedUploadTests {
        static let targets: [(Server, String)] = [
            (.scripted, "/early?status=202&reads=1&"), (.scriptedPlain, "/accepted?"),
        ]

        let id = UUID().uuidString
        let rows = Data(String(repeating: "a row\n", count: 100).utf8)
        let body = AsyncStream<Data>.makeStream()

        func post(to server: Server, _ path: String, options: [Request.Option] = []) -> ServiceTask {
            body.continuation.yield(rows)
            return server.secure().POST(path, options: options + [.BodyStream(body.stream)])
        }

        func bytesReceived() async throws -> Int {
            try await Server.scriptedPlain.secure().GET("/received?id=\(id.lowercased())").value.decode()
        }

        @Test(arguments: targets) func rowsThatFollowTheResponseArrive(server: Server, path: String) async throws {
            let task = post(to: server, path + "id=\(id.lowercased())")
            try await eventually { try await bytesReceived() == rows.count }
            for _ in 0..<2 { body.continuation.yield(rows) }
            body.continuation.finish()
            #expect(try await task.value.statusCode == 202)
            try await eventually { try await bytesReceived() == 3 * rows.count }
        }

        @Test(arguments: targets) func aConnectionThatClosesFirstFailsTheTask(server: Server, path: String) async {
            defer { body.continuation.finish() }
            #expect(await failure(of: post(to: server, path + "closes=1"))?.kind == .connection)
        }

        @Test(arguments: targets) func aBodyThatStaysSilentTimesOut(server: Server, path: String) async {
            defer { body.continuation.finish() }
            let task = post(to: server, path + "id=\(id)", options: [.IdleTimeout(.milliseconds(200))])
            #expect(await failure(of: task)?.kind == .timedOut)
        }

        @Test func aResetWithNoErrorEndsTheUploadWithSuccess() async throws {
            defer { body.continuation.finish() }
            #expect(try await post(to: .scripted, "/early?status=202").value.text() == "early")
        }
    }
#endif
