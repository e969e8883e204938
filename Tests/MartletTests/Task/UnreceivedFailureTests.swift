#if os(Linux)
    import Martlet
    import MartletTesting
    import Testing

    private struct Fetch: Endpoint {
        let path: String
    }

    private struct Leaky: Error {
        let token = "sesame"
    }

    @Suite(.bounded) struct UnreceivedFailureTests {
        @Test func eachLeavesOneRedactedLine() async throws {
            await #expect(processExitsWith: .success) {
                let scratch = try Scratch()
                let standardError = try scratch.file("stderr", Data())
                try #require(dup2(open(standardError.path, O_WRONLY), STDERR_FILENO) >= 0)
                let (stub, service) = stubbed(reply: .status(500))
                stub.on(.GET, "/bare", reply: .text("no sesame", status: 500))
                stub.on(.GET, "/fine", reply: .text("not JSON"))
                stub.on(.GET, "/slow", reply: .status(200).delayed(by: .seconds(50)))
                _ = try? await service.GET("/awaited").value
                _ = try? await service.send(Fetch(path: "/awaited")).then { $0 }.value
                service.GET("/slow").cancel()
                service.send(Fetch(path: "/slow")).cancel()
                service.send(Fetch(path: "/caught")).catch { _ in }
                await service.GET("/handled").responseError { _ in }.finished()
                await service.GET("/result").responseResult { _ in }.finished()
                await service.GET("/fine").responseError { _ in }.responseJSON { _ in }.finished()

                service.GET("/bare?token=sesame")
                service.GET("/typed").responseJSON { _ in }.responseError(Brewer.self) { _ in }
                service.GET("/fine").response { _, _ in throw Leaky() }
                service.GET("/../invalid")
                service.send(Fetch(path: "/chained")).then { _ in }.finally {}
                Task {
                    withUnsafeCurrentTask { $0?.cancel() }
                    service.POST("/unwatched")
                    service.send(Fetch(path: "/unheld"))
                }

                let causes = [
                    "only if it has a handler (POST https://h.test/unwatched)", "/unheld",
                    "500: no REDACTED (GET https://h.test/bare?token=REDACTED)", "/typed", "Leaky", "segment",
                    "/chained",
                ]
                try await eventually { causes.allSatisfy { standardError.contents?.contains($0) == true } }
                let text = try #require(standardError.contents)
                #expect(text.split(separator: "\n").count == causes.count, "\(text)")
                #expect(!text.contains("sesame"))
            }
        }
    }
#endif
