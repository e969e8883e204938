import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct DownloadLimitTests {
    @Test(arguments: Wire.allCases) func aLimitHoldsWithOrWithoutALength(wire: Wire) async throws {
        let ((server, service), scratch) = (try wire.connect(), try Scratch())
        server.on(.GET, "/known", reply: .data(Data(count: 1000), headers: ["ETag": "\"a\""]))
        server.on(.GET, "/chunked", reply: .chunks([Data(count: 500), Data(count: 500)], headers: ["ETag": "\"a\""]))
        let file = try scratch.file("a", "old".data)
        for path in ["/known", "/chunked"] {
            await expectFailure(.tooLarge, "999 bytes; .MaxDownloadSize") {
                try await service.GET(path, options: [.Download(to: file), .MaxDownloadSize(999)]).value
            }
            #expect(scratch.names == ["a"])
            #expect(try Data(contentsOf: file) == "old".data)
        }
        for path in ["/known", "/chunked"] {
            _ = try await service.GET(path, options: [.Download(to: file), .MaxDownloadSize(1000)]).value
            #expect(try Data(contentsOf: file).count == 1000)
        }
    }

    @Test(arguments: Wire.unlimited) func thereIsNoLimitOnThePieces(wire: Wire) async throws {
        let ((server, service), scratch) = (try wire.connect(), try Scratch())
        let head = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
        let chunks = String(repeating: "10\r\n0123456789abcdef\r\n", count: 200_000)
        server.on(.GET, "/", reply: .raw(head + chunks + "0\r\n\r\n"))
        _ = try await service.GET(options: [.Download(to: scratch["a"])]).value
        #expect(try Data(contentsOf: scratch["a"]).count == 3_200_000)
    }

    @Test func itLimitsDownloadsAlone() async throws {
        let service = stubbed(reply: .text("hello")).1
        #expect(try await service.GET(options: [.MaxDownloadSize(1)]).value.text() == "hello")
        await expectFailure(.invalidRequest, "negative") {
            try await service.GET(options: [.MaxDownloadSize(-1)]).value
        }
    }
}
