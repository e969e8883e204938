import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct ImageTests {
    @Test(arguments: sampleImages.indices) func knownByItsBytesAndOnlyWhenWhole(index: Int) async throws {
        let (format, data) = sampleImages[index]
        let log = Log<ResponseImage>()
        await stubbed(reply: .data(data, headers: ["Content-Type": "text/html"])).1.GET().responseImage { log.add($0) }
            .finished()
        let image = try #require(log.all.first)
        #expect(image.format == format && image.width == 301 && image.height == 7 && image.data == data)
        #expect(try ResponseImage(data: data + [0, 0, 0]).width == 301)
        for length in 0..<data.count { await expectFailure(.decoding) { try ResponseImage(data: data.prefix(length)) } }
    }

    @Test func anIconHasTheSizeOfItsLargestImage() async throws {
        let icon = try ResponseImage(data: sampleIcon.data)
        #expect(icon.format == .ico)
        #expect(icon.width == 256)
        #expect(icon.height == 256)
        for length in 0..<icon.data.count {
            await expectFailure(.decoding) { try ResponseImage(data: icon.data.prefix(length)) }
        }
    }

    @Test func aBitmapMayStartAtTheTop() throws {
        var data = try #require(sampleImages.first { $0.format == .bmp }).data
        data.replaceSubrange(22..<26, with: [0xF9, 0xFF, 0xFF, 0xFF])
        #expect(try ResponseImage(data: data).height == 7)
    }

    @Test(arguments: ["BMW makes cars, and this is no bitmap", "\0\0\0\u{10}ftypisom\0\0\0\0"])
    func aLookAlikeIsNoImage(text: String) async {
        await expectFailure(.decoding, "not a PNG") { try ResponseImage(data: text.data) }
    }

    @Test func aBadImageDoesNotStayInTheCache() async throws {
        var ((stub, service), scratch, log) = (stubbed(), try Scratch(), Log<String>())
        service.cache = try ResponseCache(memoryCapacity: 4 << 20, diskCapacity: 20 << 20, directory: scratch.url)
        let good = sampleImages[0].data
        stub.on(.GET, "/", reply: .text("<html>"), .data(good.dropLast(5)), .data(good))
        for _ in 0..<4 {
            await service.GET(options: [.CacheFor(.seconds(600))])
                .responseImage(queue: .global()) { [log] in log.add("\($0.format)") }.responseError { [log] in
                    log.add("\($0)")
                }.finished()
        }
        #expect(
            log.all[0].contains("<html>") && log.all[1].contains("PNG image is cut short")
                && log.all[2...] == ["png", "png"])
        #expect(stub.requests.count == 3)
    }
}
