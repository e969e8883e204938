import Martlet
import MartletTesting
import Testing

/// Bodies that must stay compressed.
struct DecompressionTests {
    let scratch = try! Scratch()
    let gzip = Compressed.samples[0].data
    var archive: Reply { .data(gzip, headers: ["Content-Encoding": "gzip", "Content-Type": "application/x-gzip"]) }

    func part(_ count: Int) -> Reply {
        let range = "bytes 0-\(count - 1)/\(gzip.count)"
        return .data(gzip.prefix(count), status: 206, headers: ["Content-Encoding": "gzip", "Content-Range": range])
    }

    #if os(Linux)
        @Test func onRequestInEveryDestinationAndApartInTheCache() async throws {
            let (server, service) = try Wire.curl.connect()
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

        @Test func aPartIsNotDecodedUnlessItIsTheWhole() async throws {
            let (server, service) = try Wire.curl.connect()
            server.on(.GET, "/", reply: part(12), part(gzip.count))
            #expect(try await service.GET(options: [.Header("Range", "bytes=0-11")]).value.data == gzip.prefix(12))
            #expect(try await service.GET(options: [.Header("Range", "bytes=0-")]).value.text() == Compressed.text)
        }

        @Test func aGzipFileIsSavedAsSent() async throws {
            let (server, service) = try Wire.curl.connect()
            server.on(.GET, "/", reply: archive)
            _ = try await service.GET(options: [.Download(to: scratch["a.tar.gz"])]).value
            #expect(try Data(contentsOf: scratch["a.tar.gz"]) == gzip)
            _ = try await service.GET(options: [.Download(to: scratch["a.tar"]), .Decompress(true)]).value
            #expect(scratch["a.tar"].contents == Compressed.text)
        }

        @Test func aSessionThatUnpacksAnywayIsAnError() async throws {
            let (server, service) = try Wire.session.connect()
            server.on(.GET, "/", reply: archive)
            server.on(.GET, "/part", reply: part(gzip.count - 4))
            server.on(.GET, "/plain", reply: .data(gzip))
            let tasks = [
                service.GET(options: [.Decompress(false)]), service.GET(options: [.Download(to: scratch["a"])]),
                service.GET("/part"),
            ]
            for task in tasks { await expectFailure(.decoding, "use CurlTransport") { try await task.value } }
            #expect(try await service.GET("/plain", options: [.Decompress(false)]).value.data == gzip)
            #expect(try await service.GET(options: [.Decompress(true)]).value.text() == Compressed.text)
        }
    #endif
}
