import Martlet
import MartletTesting
import Testing

/// Bodies that must stay compressed.
@Suite(.bounded, .serialized) struct DecompressionTests {
    let scratch = try! Scratch()
    let gzip = Compressed.samples[0].data
    var archive: Reply { .data(gzip, headers: ["Content-Encoding": "gzip", "Content-Type": "application/x-gzip"]) }

    func part(_ count: Int) -> Reply {
        let range = "bytes 0-\(count - 1)/\(gzip.count)"
        return .data(gzip.prefix(count), status: 206, headers: ["Content-Encoding": "gzip", "Content-Range": range])
    }

    #if os(Linux)
        @Test(arguments: Wire.allCases) func onRequestInEveryDestinationAndApartInTheCache(wire: Wire) async throws {
            let (server, service) = try wire.connect()
            server.on(
                .GET, "/", reply: .data(gzip, headers: ["Content-Encoding": "gzip", "Cache-Control": "max-age=60"]))
            for _ in 0..<2 {
                #expect(try await service.GET(options: [.Decompress(false)]).value.data == gzip)
                #expect(try await service.GET().value.text() == Compressed.text)
            }
            #expect(try await service.stream(options: [.Decompress(false)]).data() == gzip)
            _ = try await service.GET(options: [.Decompress(false), .Download(to: scratch["a"])]).value
            #expect(try Data(contentsOf: scratch["a"]) == gzip)
        }

        @Test(arguments: Wire.allCases) func aPartIsNotDecodedUnlessItIsTheWhole(wire: Wire) async throws {
            let (server, service) = try wire.connect()
            server.on(.GET, "/") { part($0.headers["Range"] == "bytes=0-" ? gzip.count : 12) }
            #expect(try await service.GET(options: [.Header("Range", "bytes=0-11")]).value.data == gzip.prefix(12))
            #expect(try await service.GET(options: [.Header("Range", "bytes=0-")]).value.text() == Compressed.text)
        }

        @Test(arguments: Wire.allCases) func aGzipFileIsSavedAsSent(wire: Wire) async throws {
            let (server, service) = try wire.connect()
            server.on(.GET, "/", reply: archive)
            _ = try await service.GET(options: [.Download(to: scratch["a.tar.gz"])]).value
            #expect(try Data(contentsOf: scratch["a.tar.gz"]) == gzip)
            _ = try await service.GET(options: [.Download(to: scratch["a.tar"]), .Decompress(true)]).value
            #expect(scratch["a.tar"].contents == Compressed.text)
        }

        @Test func aUsersSessionThatUnpacksAnywayIsAnError() async throws {
            var (server, service) = try Wire.session.connect()
            service.dataTaskSource = URLSession.shared
            server.on(.GET, "/", reply: archive)
            server.on(.GET, "/plain", reply: .data(gzip))
            for option in [Request.Option.Decompress(false), .Download(to: scratch["a"])] {
                await expectFailure(.decoding, "as they were sent") { try await service.GET(options: [option]).value }
            }
            #expect(try await service.GET("/plain", options: [.Decompress(false)]).value.data == gzip)
            #expect(try await service.GET(options: [.Decompress(true)]).value.text() == Compressed.text)
        }
    #endif
}
