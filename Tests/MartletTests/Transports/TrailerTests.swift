import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct TrailerTests {
    /// `URLSession` passes on none.
    static let carriers = Carrier.allCases.filter { $0 != .session && $0 != .own }

    let reply = Reply.text("ale", headers: ["Cache-Control": "max-age=60"]).withTrailers([
        "grpc-status": "15", "X-Token": "sesame",
    ])

    @Test(arguments: carriers) func theyFollowEveryKindOfBodyAndAreNeverLostToTheCache(carrier: Carrier) async throws {
        var (routes, service) = try carrier.connect()
        let observed = Log<String?>()
        service.networkMiddleware = [.observe { observed.add($0.trailers["grpc-status"]) }]
        routes.on(.GET, "/", reply: reply)
        for _ in 0..<2 { #expect(try await service.GET().value.trailers["grpc-status"] == "15") }
        let stream = try await service.stream()
        #expect(try await stream.lines.reduce("", +) == "ale")
        #expect(stream.trailers["grpc-status"] == "15")
        #expect(!stream.trailers.description.contains("sesame"))
        #expect(observed.all == ["15", "15", "15"])
    }

    @Test func aRecordingKeepsThemWithoutSecrets() async throws {
        var ((stub, service), scratch) = (stubbed(reply: reply), try Scratch())
        service.transport = RecordingTransport(to: scratch["r"], transport: stub)
        #expect(try await service.GET().value.trailers["X-Token"] == "sesame")
        service.transport = try ReplayTransport(from: scratch["r"])
        #expect(try await service.stream().trailers == ["grpc-status": "15", "X-Token": "REDACTED"])
    }

    #if os(Linux)
        @Test(arguments: [("", "grpc-sta"), ("", "grpc-status: 15\r\n"), ("Trailer: grpc-status\r\n", "")])
        func aResponseWhoseTrailersAreCutIsNotWhole(field: String, rest: String) async throws {
            let (server, service) = try Wire.curl.connect()
            server.on(
                .GET, "/", reply: .raw("HTTP/1.1 200 OK\r\n\(field)Transfer-Encoding: chunked\r\n\r\n0\r\n\(rest)"))
            await expectFailure(.connection, "cut short") { try await service.GET().value }
        }
    #endif
}
