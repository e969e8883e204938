#if os(Linux)
    import Martlet
    import Testing

    /// Uploads that the server answers before it has read them.
    @Suite(.serialized, .needs(.nginx, .tls, .scripted, .scriptedPlain, .files)) struct EarlyAnswerTests {
        static let body = Request.Option.Body(Data(count: 20_000_000))

        @Test(arguments: [
            (Server.nginx, "/method"), (.tls, "/method"), (.tlsHTTP1, "/"), (.scripted, "/early?status=413"),
            (.scriptedPlain, "/too-large"),
        ])
        func aRefusalIsItsStatus(server: Server, path: String) async throws {
            let service = server.secure()
            for _ in 0..<10 {
                for task in (0..<4).map({ _ in service.POST(path, options: [Self.body]) }) {
                    let error = await failure(of: task)
                    #expect(error?.response?.statusCode == 413, "\(error?.description ?? "")")
                }
            }
        }

        @Test func aSuccessNeedNotWaitForTheBody() async throws {
            let service = Server.scripted.secure()
            for _ in 0..<10 {
                #expect(try await service.POST("/early?status=200", options: [Self.body]).value.text() == "early")
            }
        }

        @Test func nginxAnswersUploadsWithoutReadingThem() async throws {
            let service = Server.tls.secure()
            for task in (0..<8).map({ _ in service.POST("/method", options: [.Body(Data(count: 500_000))]) }) {
                #expect(try await task.value.text() == "POST 500000")
            }
        }

        @Test(arguments: ["/ok", "/no-expectations"]) func aServerNeedNotKnowExpect(path: String) async throws {
            let task = Server.scriptedPlain.secure().POST(path, options: [Self.body])
            #expect(try await task.value.headers["X-Received"] == "20000000")
        }
    }
#endif
