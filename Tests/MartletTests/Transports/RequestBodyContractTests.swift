import Martlet
import MartletTesting
import Testing

/// What must hold for a request's body on every transport, a user's own included.
@Suite(.bounded, .serialized) struct RequestBodyContractTests {
    let scratch = try! Scratch()

    func connect(_ carrier: Carrier) throws -> (Routes, WebService) {
        let (routes, service) = try carrier.connect()
        routes.on(nil, "/**") { .data(try $0.body?.data() ?? Data()) }
        return (routes, service)
    }

    @Test(arguments: Carrier.allCases) func aStreamIsSentWithOrWithoutALength(carrier: Carrier) async throws {
        let (routes, service) = try connect(carrier)
        let progress = Log<TransferProgress>()
        let task = service.POST(options: [.BodyStream(pieces("one", "", "two"))])
        await task.uploadProgress(queue: .global(), progress.add).finished()
        #expect(try await task.value.text() == "onetwo")
        #expect(progress.all.last == TransferProgress(completed: 6, total: nil))
        #expect(try await service.PUT(options: [.BodyStream(pieces("one", "two"), length: 6)]).value.text() == "onetwo")
        #expect(try await service.POST(options: [.BodyStream(pieces())]).value.text() == "")
        #expect(try await service.POST(options: [.BodyStream(pieces(), length: 0)]).value.text() == "")
        guard carrier != .stub else { return }
        #expect(
            routes.requests.map { $0.headers["Transfer-Encoding"]?.lowercased() } == ["chunked", nil, "chunked", nil])
        #expect(routes.requests.map { $0.headers["Content-Length"] } == [nil, "6", nil, "0"])
    }

    @Test(arguments: Carrier.allCases) func aHeaderMayStateAStreamsLength(carrier: Carrier) async throws {
        let (routes, service) = try connect(carrier)
        func put(_ length: String, _ options: Request.Option...) async throws -> Response {
            try await service.PUT(options: [.BodyStream(pieces("ab")), .Header("Content-Length", length)] + options)
                .value
        }
        #expect(try await put("2").text() == "ab")
        if carrier != .stub { #expect(routes.requests[0].headers["Content-Length"] == "2") }
        await expectFailure(.invalidRequest, "2 of the 3") { try await put("3") }
        await expectFailure(.invalidRequest, "2 of the 3") { try await put("3", .CompressBody(true)) }
        for length in ["two", "-2", "2, 2", "99999999999999999999"] {
            await expectFailure(.invalidRequest, "does not match") { try await put(length) }
        }
        await expectFailure(.invalidRequest, "Transfer-Encoding") {
            try await put("2", .Header("Transfer-Encoding", "chunked"))
        }
    }

    @Test(arguments: Carrier.allCases) func piecesOfEverySizeArriveInOrder(carrier: Carrier) async throws {
        let (routes, service) = try connect(carrier)
        var random = Seeded(state: 3)
        let parts = [1, 700_000, 2, 16_384, 65_536, 3].map { random.data(count: $0) }
        let stream = AsyncStream<Data> { continuation in
            for part in parts { continuation.yield(part) }
            continuation.finish()
        }
        #expect(try await service.POST(options: [.BodyStream(stream)]).value.data == parts.reduce(Data(), +))
        #expect(routes.requests.count == 1)
    }

    @Test(arguments: Carrier.allCases) func aSlowStreamIsNotTheServersSilence(carrier: Carrier) async throws {
        try await withShortTimeout { limit in
            let (routes, service) = try connect(carrier)
            let slow = pieces("a", "b").map { piece in
                if piece == "b".data { try await Task.sleep(for: limit * 1.5) }
                return piece
            }
            let response = try await service.POST(options: [.BodyStream(slow), .IdleTimeout(limit)]).value
            #expect(try response.text() == "ab")
            #expect(routes.requests.count == 1)
        }
    }

    @Test(arguments: Carrier.allCases) func aBadStreamNeverArrivesWhole(carrier: Carrier) async throws {
        let (routes, service) = try connect(carrier)
        let throwing: [Request.Option] = [
            .BodyStream(pieces("one", failingWith: Oops())), .BodyStream(pieces("one", failingWith: Oops()), length: 3),
        ]
        for option in throwing { await #expect(throws: Oops.self) { try await service.PUT(options: [option]).value } }
        for (length, cause) in [
            (7, "6 of the 7"), (5, "more than the 5"), (3, "the 3"), (0, "the 0"), (-1, "negative"),
        ] {
            await expectFailure(.invalidRequest, cause) {
                try await service.PUT(options: [.BodyStream(pieces("one", "two"), length: length)]).value
            }
        }
        if let server = routes as? TestServer { try await eventually { server.openConnectionCount == 0 } }
        #expect(routes.requests.isEmpty)
    }

    @Test(arguments: Carrier.allCases) func aStreamIsNeverSentAgain(carrier: Carrier) async throws {
        var (routes, service) = try connect(carrier)
        service.middleware = [.retry(clock: InstantClock()), .bearer(token: "old") { _ in "new" }]
        routes.on(.PUT, "/", reply: .status(503), .status(401), .redirect(to: "/other", status: 307), .error(Oops()))
        func put() async throws -> Response { try await service.PUT(options: [.BodyStream(pieces("body"))]).value }
        await expectFailure(.status, "503", put)
        await expectFailure(.status, "401", put)
        await expectFailure(.status, "cannot be sent again", put)
        await #expect(throws: (any Error).self) { try await put() }
        #expect(routes.requests.map(\.bodyText) == ["body", "body", "body", "body"])
        #expect(routes.requests.last?.headers["Authorization"] == "Bearer new")

        service.middleware = [
            ClosureMiddleware { request, next in
                _ = try await next.send(request)
                return try await next.send(request)
            }
        ]
        routes.on(.PUT, "/", reply: .status(200))
        await expectFailure(.invalidRequest, "cannot be sent again", put)
        #expect(routes.requests.count == 5)
    }

    @Test(arguments: Carrier.allCases) func slicesAndRepeatableStreamsReplay(carrier: Carrier) async throws {
        var (routes, service) = try connect(carrier)
        service.middleware = [.retry(clock: InstantClock())]
        let options: [Request.Option] = [
            .BodyFile(try scratch.file("f", "0123456789".data), range: 3..<7),
            .RequestBody(Request.Body { BodyStream(pieces("34", "56")) }),
        ]
        for option in options {
            routes.on(.PUT, "/", reply: .status(503), .redirect(to: "/echo", status: 307))
            #expect(try await service.PUT(options: [option]).value.text() == "3456")
        }
        #expect(routes.requests.map(\.bodyText) == Array(repeating: "3456", count: 6))
        await expectFailure(.invalidRequest, "it has 10") {
            try await service.PUT(options: [.BodyFile(scratch["f"], range: 5..<11)]).value
        }
    }

    @Test(arguments: Carrier.allCases) func aCancelOrADeadlineEndsTheStream(carrier: Carrier) async throws {
        let (routes, service) = try connect(carrier)
        for kind in [ServiceError.Kind.cancelled, .timedOut] {
            let events = Log<String>()
            // Only the request holds the stream, which so ends even if the cancel comes between two reads.
            func watched() -> Request.Option {
                let stream = AsyncStream<Data> { continuation in
                    continuation.onTermination = { _ in events.add("ended") }
                    continuation.yield("start".data)
                }
                return .BodyStream(
                    stream.map { piece in
                        events.add("read")
                        return piece
                    })
            }
            let task = service.POST(options: [watched(), .Timeout(.seconds(kind == .timedOut ? 0.1 : 100))])
            if kind == .cancelled {
                try await eventually { events.all == ["read"] }
                task.cancel()
            }
            await expectFailure(kind) { try await task.value }
            if events.all.contains("read") { try await eventually { events.all.contains("ended") } }
        }
        if let server = routes as? TestServer { try await eventually { server.openConnectionCount == 0 } }
        #expect(routes.requests.isEmpty)
    }

    #if os(Linux) || os(macOS)
        @Test(arguments: Carrier.allCases) func everyKindOfBodyCanBeCompressed(carrier: Carrier) async throws {
            let (routes, service) = try connect(carrier)
            let text = (0..<60_000).map(String.init).joined(separator: "é")
            let options: [Request.Option] = [
                .BodyText(text), .BodyFile(try scratch.file("f", text.data)),
                .BodyStream(pieces(String(text.prefix(5)), String(text.dropFirst(5))), length: text.utf8.count),
            ]
            for option in options {
                let sent = try await service.POST(options: [option, .CompressBody(true)]).value.data
                #expect(sent.count < text.utf8.count / 2)
                #expect(try gunzipped(sent) == text.data)
            }
            #expect(routes.requests.map { $0.headers["Content-Encoding"] } == ["gzip", "gzip", "gzip"])
            #expect(routes.requests.first?.headers.mediaType == "text/plain")
        }

        private func gunzipped(_ data: Data) throws -> Data {
            let (gzip, output) = (Process(), Pipe())
            gzip.executableURL = URL(fileURLWithPath: "/usr/bin/env")
            gzip.arguments = ["gzip", "-dc", try scratch.file("sent.gz", data).path]
            gzip.standardOutput = output
            try gzip.run()
            return output.fileHandleForReading.readDataToEndOfFile()
        }
    #endif
}
