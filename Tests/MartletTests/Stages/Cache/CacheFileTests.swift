import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct CacheFileTests {
    let scratch = try! Scratch()
    /// That of the service's base URL.
    let name = "bb8fb453c9348ac3c95205c824d0517af49d37c12ebc2d3f4f9ad4ae6aff62de.martlet-cache"

    private func open(capacity: Int = 1 << 20) throws -> WebService {
        var (stub, service) = stubbed()
        stub.on(.GET, "/**") {
            .text($0.headers["Authorization"] ?? "nobody", headers: ["Cache-Control": "max-age=600"])
        }
        service.cache = try ResponseCache(memoryCapacity: 0, diskCapacity: capacity, directory: scratch.url)
        return service
    }

    private func get(_ service: WebService, token: String?) async throws -> Response {
        try await service.GET(options: token.map { [.Header("Authorization", $0)] } ?? []).value
    }

    private func inode(_ name: String) throws -> Int? {
        (try FileManager.default.attributesOfItem(atPath: scratch[name].path)[.systemFileNumber] as? NSNumber)?.intValue
    }

    @Test func aStoreLeavesTheURLsOtherResponsesAlone() async throws {
        let service = try open()
        _ = try await get(service, token: "0")
        let first = scratch.names[0]
        let before = try inode(first)
        for token in 1..<16 { _ = try await get(service, token: "\(token)") }
        #expect(try inode(first) == before)
        for token in 16..<20 { _ = try await get(service, token: "\(token)") }
        #expect(scratch.names.count == 16)
        for token in 4..<20 {
            let response = try await get(service, token: "\(token)")
            #expect(response.source == .cache)
            #expect(try response.text() == "\(token)")
        }
        _ = try await service.POST().value
        #expect(scratch.names == [])
    }

    @Test func theCapacityCountsWholeBlocks() async throws {
        let service = try open(capacity: 10 * 4096)
        try await concurrently(100, width: 10) { _ = try await service.GET("/\($0)").value }
        #expect(await service.cache?.diskSize == scratch.names.count * 4096)
        #expect((5...10).contains(scratch.names.count))
    }

    /// Two responses in one file, as version 1 wrote them. Python's hashlib and zlib gave the digest and the checksum.
    @Test func aFileOfVersion1IsReadAndSplit() async throws {
        func reply(_ selector: String) -> String {
            #"{"status":200,"headers":[],"selector":"\#(selector)","requested":1,"received":2,"length":2}"#
        }
        let replies = reply("a7d19f00a845a99f718389b5bbfbe60fad28e8a173f2ee2838bd2c610cd537e4") + "," + reply("")
        _ = try scratch.file(
            name, "martlet-cache 1 4162357790\n{\"name\":\"\(name)\",\"replies\":[\(replies)]}\nAAno".data)
        var service = try open()
        service.options = [.CachePolicy(.returnCacheDataElseLoad)]
        for _ in 0..<2 {
            #expect(try await get(service, token: "a").text() == "AA")
            #expect(try await get(service, token: nil).text() == "no")
            #expect(try await get(service, token: "b").text() == "b")
        }
        #expect(scratch.names.count == 3)
    }

    @Test func itAnswersOnlyTheHeadersThatItKnowsOf() async throws {
        let selector = "63acb8593a260dbd624358959bdb156c4e9c5e4a6263eefb21eed7cc235154bb"
        let stored =
            #"{"status":200,"headers":[["Vary","Authorization"]],"selector":"\#(selector)","#
            + #""requested":1,"received":2,"length":2}"#
        _ = try scratch.file(
            name, "martlet-cache 1 4197892603\n{\"name\":\"\(name)\",\"replies\":[\(stored)]}\nAA".data)
        var service = try open()
        service.options = [.CachePolicy(.returnCacheDataDontLoad)]
        #expect(try await get(service, token: "a").text() == "AA")
        await expectFailure(.notCached) { try await get(service, token: "b") }
        service.options.append(.Header("X-Tenant", "b"))
        await expectFailure(.notCached) { try await get(service, token: "a") }
    }
}
