#if os(Linux)
    import Martlet
    import MartletTesting
    import Testing

    /// Small bodies that take minutes to decode.
    @Suite(.bounded, .serialized) struct BombTests {
        /// 16 MiB of zeros, gzipped twice by Python's gzip module. Copies of it can be joined.
        static let member = Data(
            base64Encoded:
                "H4sIAAAAAAACA+3UMRVAUBiA0Z+3vFEA58hgM6kgggSSKGGTgzjOMdoRQAL3Tl+Cr5lzvMp0bm3xxL5cw5THJYDf6VN9dGtEFY01ANYAWANgDYA1ANYAWANgDYA1ANYAWANgDYA1ANZgDWAN1gB8r+EGsOMD7rBBAAA="
        )!
        /// Nothing, gzipped three times. Zeros after it are padding, which decodes to nothing.
        static let empty = Data(
            base64Encoded: "H4sIAAAAAAACA5Pv5mAAASbmye+fJTAwqqWlsUkwMKS8u6olAhQGAHnuoWofAAAA")!

        static func copies(_ count: Int, of data: Data) -> Data {
            (0..<count).reduce(into: Data()) { all, _ in all.append(data) }
        }

        static let swelling = Reply.data(copies(3000, of: member), headers: ["Content-Encoding": "gzip, gzip"])
        static let padding = Reply.data(
            empty + copies(8000, of: member), headers: ["Content-Encoding": "gzip, gzip, gzip"])

        @Test func otherRequestsGoOnAndACancelActs() async throws {
            let (server, service) = try Wire.curl.connect()
            server.on(.GET, "/bomb", reply: Self.padding)
            server.on(.GET, "/", reply: .text("hi"))
            let bomb = service.GET("/bomb")
            try await eventually { server.requests.count == 1 }
            for _ in 0..<20 { #expect(try await service.GET(options: [.Timeout(.seconds(60))]).value.text() == "hi") }
            bomb.cancel()
            await expectFailure(.cancelled) { try await bomb.value }
        }

        @Test func aDeadlineStopsTheWriting() async throws {
            let ((server, service), scratch) = (try Wire.curl.connect(), try Scratch())
            server.on(.GET, "/", reply: Self.swelling)
            let options: [Request.Option] = [.Download(to: scratch["a"]), .Timeout(.milliseconds(200))]
            await expectFailure(.timedOut, ".Timeout") { try await service.GET(options: options).value }
            try await eventually { scratch.names.isEmpty }
        }

        @Test(arguments: [swelling, padding]) func aStreamsDeadlineActsAfterItsLastByte(reply: Reply) async throws {
            let (server, service) = try Wire.curl.connect()
            server.on(.GET, "/", reply: reply)
            await expectFailure(.timedOut, ".Timeout") {
                try await service.stream(options: [.Timeout(.milliseconds(300))]).bytes.reduce(0) { $0 + $1.count }
            }
        }

        @Test func aDownloadLimitCountsDecodedBytes() async throws {
            let ((server, service), scratch) = (try Wire.curl.connect(), try Scratch())
            server.on(.GET, "/", reply: .data(Self.member, headers: ["Content-Encoding": "gzip, gzip"]), Self.swelling)
            let options: [Request.Option] = [.Download(to: scratch["a"]), .MaxDownloadSize(16 << 20)]
            _ = try await service.GET(options: options).value
            await expectFailure(.tooLarge, ".MaxDownloadSize") { try await service.GET(options: options).value }
            #expect(try Data(contentsOf: scratch["a"]) == Data(count: 16 << 20))
            #expect(scratch.names == ["a"])
        }

        @Test func aBodyThatOutrunsItsDecoderIsWhole() async throws {
            let (server, service) = try Wire.curl.connect()
            let body = Self.copies(100, of: Self.copies(1000, of: Compressed.samples[0].data))
            server.on(.GET, "/", reply: .data(body, headers: ["Content-Encoding": "gzip"]))
            #expect(
                try await service.GET().value.data == Self.copies(100, of: Self.copies(1000, of: Compressed.text.data)))
        }
    }
#endif
