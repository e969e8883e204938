import Martlet
import MartletTesting
import Testing

/// One caller's partial file is never joined to another's bytes, even under the same validator.
@Suite(.bounded) struct DownloadOwnerTests {
    let scratch = try! Scratch()
    let stub: StubTransport
    let base: WebService

    /// The file is six times the letter in the header that says who asks. The first response is cut after three.
    init() {
        (stub, base) = stubbed()
        let exchanges = Log<Bool>()
        stub.on(.GET, "/") { request in
            exchanges.add(true)
            let letter = (request.headers["X-Tenant"] ?? request.headers["Accept"] ?? request.headers["Cookie"])?.last
            let half = String(repeating: letter ?? "-", count: 3)
            guard request.headers["Range"] == nil else {
                return .text(half, status: 206, headers: ["ETag": "\"1\"", "Content-Range": "bytes 3-5/6"])
            }
            let whole = Reply.text(half + half, headers: ["ETag": "\"1\"", "Vary": "Accept"])
            return exchanges.all.count == 1 ? whole.cut(after: 3) : whole
        }
    }

    /// Cuts one download short, and makes another. Returns the file.
    private func resume(_ service: WebService, _ first: [Request.Option], _ second: [Request.Option]) async throws
        -> String?
    {
        let download = Request.Option.Download(to: scratch["file"])
        await expectFailure(.connection) { try await service.GET(options: first + [download]).value }
        return try await service.GET(options: second + [download]).value.fileURL?.contents
    }

    @Test(arguments: ["X-Tenant", "Accept"]) func anotherCallerStartsAfresh(name: String) async throws {
        #expect(try await resume(base, [.Header(name, "a")], [.Header(name, "b")]) == "bbbbbb")
        #expect(stub.requests.map { $0.headers["Range"] } == [nil, nil])
    }

    @Test func theSameCallerResumes() async throws {
        var service = base
        service.cache = ResponseCache(ignoringHeaders: ["X-Nonce"])
        service.options = [.Header("X-Tenant", "a")]
        #expect(try await resume(service, [.Header("X-Nonce", "1")], [.Header("traceparent", "2")]) == "aaaaaa")
        #expect(stub.requests.map { $0.headers["Range"] } == [nil, "bytes=3-"])
    }

    @Test(arguments: ["X-Tenant", "Cookie"]) func whatIsAddedBeneathCountsToo(name: String) async throws {
        var service = base
        service.networkMiddleware = [.prepare { $0.headers[name] = $0.context[String.self] }]
        #expect(try await resume(service, [.Context("a")], [.Context("b")]) == "bbbbbb")
    }

    @Test func aTransportWithNoIdentityResumesOnlyWithinATask() async throws {
        var service = base
        service.transport = Wrapper(inner: stub)
        #expect(try await resume(service, [], []) == "------")
        #expect(stub.requests.map { $0.headers["Range"] } == [nil, nil])
    }

    @Test func anEarlierVersionsFileIsNotJoinedToASignedRequest() async throws {
        let digest = "bb8fb453c9348ac3c95205c824d0517af49d37c12ebc2d3f4f9ad4ae6aff62de"
        let record = #"{"answered":"\#(digest)","length":6,"requested":"\#(digest)","validator":"\"1\"","version":1}"#
        _ = try (scratch.file("file.partial", "aaa".data), scratch.file("file.partial.json", record.data))
        _ = try? await base.GET("/").value
        let response = try await base.GET("/", options: [.Header("X-Tenant", "b"), .Download(to: scratch["file"])])
            .value
        #expect(response.fileURL?.contents == "bbbbbb")
    }
}
