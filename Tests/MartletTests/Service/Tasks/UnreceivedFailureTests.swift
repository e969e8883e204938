#if os(Linux) || os(macOS)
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
        @Test func oneThatIsStillHeldIsReportedAtExit() async throws {
            let result = try await #require(processExitsWith: .success, observing: [\.standardErrorContent]) {
                let task = stubbed(reply: .status(404)).1.GET("/held").responseJSON { _ in }
                await task.finished()
                withExtendedLifetime(task) { exit(0) }
            }
            #expect(
                String(decoding: result.standardErrorContent, as: UTF8.self).contains("404 (GET https://h.test/held)"))
        }

        @Test func aClosedPipeLosesTheLineAndNotTheProcess() async {
            await #expect(processExitsWith: .success) {
                var ends: [Int32] = [0, 0]
                try #require(pipe(&ends) == 0 && close(ends[0]) == 0 && dup2(ends[1], STDERR_FILENO) >= 0)
                signal(SIGPIPE, SIG_DFL)
                await stubbed(reply: .status(404)).1.GET().finished()
                // The test runner would write there itself.
                exit(0)
            }
        }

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
