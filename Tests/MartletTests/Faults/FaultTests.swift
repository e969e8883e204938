import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct FaultTests {
    static let replies = [
        "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n",
    ]

    /// A reset can leave Linux's Dispatch deaf to a descriptor, and so stall every later URLSession of the process.
    static let faults = Wire.allCases.flatMap { [($0, "cut"), ($0, "stall")] } + Wire.unlimited.map { ($0, "reset") }

    @Test(arguments: faults) func aReplyBrokenAtEveryByte(wire: Wire, fault: String) async throws {
        let ((server, service), scratch) = (try wire.connect(), try Scratch())
        for (kind, text) in Self.replies.enumerated() {
            let (whole, headLength) = (Reply.raw(text), text.data.range(of: "\r\n\r\n".data)?.upperBound ?? 0)
            // A chunked body is whole once its last chunk has come, two bytes before the end (RFC 9112 §8).
            try await concurrently(text.utf8.count - 2 * kind, width: 8) { offset in
                // A head that ends early kills a process that uses Linux's URLSession; the manual says so.
                if wire.isLimited, fault != "stall", (1..<headLength).contains(offset) { return }
                // Apple's takes a body that is cut at a chunk's end for whole, and may take a cut head so too.
                if !isOnLibcurl, fault == "cut", kind == 1 || (1..<headLength).contains(offset) { return }
                let path = "/\(kind)-\(offset)"
                let reply =
                    fault == "cut"
                    ? whole.cut(after: offset)
                    : fault == "reset" ? whole.reset(after: offset) : whole.stalled(after: offset)
                server.on(.GET, path, reply: reply)
                let expected: ServiceError.Kind = fault == "stall" ? .timedOut : .connection
                let idle = Request.Option.IdleTimeout(fault == "stall" ? .milliseconds(40) : .seconds(60))
                await expectFailure(expected) { try await service.GET(path, options: [idle]).value }
                await expectFailure(expected) {
                    try await service.GET(path, options: [idle, .Download(to: scratch[path])]).value
                }
                await expectFailure(expected) {
                    try await service.stream(.GET, path, options: [idle]).bytes.collected()
                }
            }
        }
        #expect(scratch.names.isEmpty)
        withExtendedLifetime(server) {}
    }

    /// Each request goes through a backoff, a refresh and a redirect, and is cancelled at a random moment among them.
    @Test(arguments: Wire.allCases) func cancelsRaceEveryStage(wire: Wire) async throws {
        let ((server, base), outcomes) = (try wire.connect(), Log<Bool>())
        server.keepsRequests = false
        server.on(.GET, "/end", reply: .text("done"))
        server.on(.GET, "/start") { request in
            if request.headers["X-Attempt"] == "1" { return .status(503) }
            return request.headers["Authorization"] == "Bearer new" ? .redirect(to: "/end") : .status(401)
        }
        let count = sized(300, long: 100_000)
        try await concurrently(count, width: 8) { index in
            let (steps, runs) = (Log<Int>(), Log<Bool>())
            let (moments, reach) = AsyncStream<Void>.makeStream()
            var (service, random) = (base, Seeded(state: UInt64(index)))
            let stage = index % 7
            // The stages are: before the start, three attempts going out, the refresh, the reply, and the end.
            @Sendable func mark(_ reached: Int) { if reached == stage { reach.finish() } }
            service.middleware = [
                .process { _ in mark(5) }, .retry(baseDelay: .microseconds(300)),
                .bearer(token: "old") { _ in
                    mark(4)
                    return "new"
                },
                .prepare { request in
                    steps.add(1)
                    request.headers["X-Attempt"] = "\(steps.all.count)"
                    mark(steps.all.count)
                },
            ]
            let task = service.GET("/start")
                .response(queue: .global()) { data, _ in
                    runs.add(data == "done".data)
                    reach.finish()
                }
                .responseError(queue: .global()) { error in
                    #expect(error.failure == .cancelled, "\(error)")
                    runs.add(false)
                    reach.finish()
                }
            mark(0)
            for await _ in moments {}
            if index % 2 == 0 { try await Task.sleep(for: .microseconds(Int.random(in: 0...1500, using: &random))) }
            task.cancel()
            await task.finished()
            #expect(runs.all.count == 1)
            outcomes.add(runs.all == [true])
        }
        #expect(outcomes.all.count == count && Set(outcomes.all) == [true, false])
        #expect(try await base.GET("/end").value.text() == "done")
    }
}
