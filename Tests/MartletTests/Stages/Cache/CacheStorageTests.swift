import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct CacheStorageTests {
    let scratch = try! Scratch()

    /// A service with a cache of its own on the shared directory, as another process would have.
    func open(memory: Int = 0, disk: Int = 1 << 20, directory: URL? = nil) throws -> WebService {
        var (stub, service) = stubbed()
        stub.on(.GET, "/*") {
            .text(String(repeating: $0.path, count: 2500), headers: ["Cache-Control": "max-age=600"])
        }
        service.cache = try ResponseCache(
            memoryCapacity: memory, diskCapacity: disk, directory: directory ?? scratch.url)
        return service
    }

    /// Which of these one-letter paths were hits.
    func hits(_ service: WebService, _ letters: String, offline: Bool = false) async throws -> String {
        var found = ""
        for letter in letters {
            let response = try? await service.GET(
                "/\(letter)", options: offline ? [.CachePolicy(.returnCacheDataDontLoad)] : []
            ).value
            #expect(offline && response == nil || response?.data == String(repeating: "/\(letter)", count: 2500).data)
            if response?.source == .cache { found.append(letter) }
        }
        return found
    }

    @Test(arguments: [(17_000, 0), (0, 25_000)]) func theLeastRecentlyUsedGoes(memory: Int, disk: Int) async throws {
        let service = try open(memory: memory, disk: disk)
        #expect(try await hits(service, "abcad") == "a")
        #expect(try await hits(service, "abcd", offline: true) == "acd")
        let cache = try #require(service.cache)
        #expect((disk == 0 ? 15_000...17_000 : 24_576...24_576).contains(await cache.memorySize + cache.diskSize))
        await cache.remove(URL(string: "HTTPS://h.test:443/c#x")!)
        #expect(try await hits(service, "abcd", offline: true) == "ad")
        _ = try scratch.file("not ours", Data())
        await cache.removeAll()
        #expect(await cache.memorySize + cache.diskSize == 0 && scratch.names == ["not ours"])
    }

    @Test func memoryHitsKeepAnEntryOnDisk() async throws {
        #expect(try await hits(open(memory: 1 << 20, disk: 25_000), "abcad") == "a")
        #expect(try await hits(open(), "abcd", offline: true) == "acd")
    }

    @Test func twoCachesShareADirectory() async throws {
        let (one, two) = (try open(disk: 25_000), try open(disk: 25_000))
        #expect(try await hits(one, "ab") + hits(two, "abcd") == "ab")
        #expect(scratch.names.count == 3)
        _ = try await one.POST("/d").value
        #expect(try await hits(two, "abcd", offline: true) == "bc")
    }

    @Test func damageIsAMiss() async throws {
        let service = try open()
        _ = try await hits(service, "a")
        let file = scratch[scratch.names[0]]
        let good = try Data(contentsOf: file)
        var damaged = [Data(), good.dropLast(), good + [0]]
        for index in stride(from: 0, to: good.count, by: 7).prefix(60) + [good.count - 1] {
            damaged.append(good)
            damaged[damaged.count - 1][index] ^= 3
        }
        for data in damaged {
            try data.write(to: file)
            #expect(try await hits(service, "a", offline: true) == "")
        }
        #expect(try await hits(service, "aa") == "a")
    }

    @Test func noCredentialReachesTheDisk() async throws {
        var (stub, service) = stubbed(
            reply: .text(
                "body",
                headers: [
                    "Cache-Control": "max-age=600", "Set-Cookie": "s=hunter2", "Vary": "Cookie",
                    "Access-Control-Allow-Credentials": "true", "Surrogate-Key": "a", "X-OAuth-Scopes": "repo",
                ]))
        stub.on(.GET, "/echo") { .text("\($0.url)", headers: ["Cache-Control": "max-age=600"]) }
        stub.on(
            .GET, "/issue", reply: .status(200, headers: ["Cache-Control": "max-age=600", "X-Auth-Token": "hunter2"]))
        service.cache = try open().cache
        service.options = [
            .Header("Authorization", "Bearer hunter2-a"), .Header("Cookie", "c=hunter2"), .Query(["key": "hunter2-b"]),
        ]
        for path in ["/", "/echo", "/issue"] { _ = try await service.GET(path).value }
        try #require(scratch.names.count == 1)
        #expect(try !String(contentsOf: scratch[scratch.names[0]], encoding: .utf8).contains("hunter2"))
        #expect(
            try FileManager.default.attributesOfItem(atPath: scratch[scratch.names[0]].path)[.posixPermissions] as? Int
                == 0o600)
        #expect(try await service.GET().value.source == .cache)
        #expect(try await service.GET(options: [.Header("Authorization", "other")]).value.source == .network)
    }

    @Test func aDiskThatCannotBeWrittenFailsNothing() async throws {
        let service = try open(directory: scratch["cache"])
        try FileManager.default.removeItem(at: scratch["cache"])
        _ = try scratch.file("cache", Data())
        #expect(try await hits(service, "aa") == "")
        await expectFailure(.file, "directory") { try open(directory: scratch["cache/inner"]) }
    }

    /// A file as version 1 wrote it, which every later Martlet must read. Python's zlib gave the checksum.
    @Test func readsVersion1() async throws {
        let name = "bb8fb453c9348ac3c95205c824d0517af49d37c12ebc2d3f4f9ad4ae6aff62de.martlet-cache"
        let reply = #"{"status":200,"headers":[["ETag","v1"]],"selector":"","requested":1,"received":2,"length":2}"#
        _ = try scratch.file(name, "martlet-cache 1 3994660674\n{\"name\":\"\(name)\",\"replies\":[\(reply)]}\nhi".data)
        let response = try await open().GET(options: [.CachePolicy(.returnCacheDataDontLoad)]).value
        #expect(response.data == "hi".data && response.headers["ETag"] == "v1")
    }

    #if compiler(>=6.3) && (os(Linux) || os(macOS))
        @Test(arguments: [3, 11, 29]) func aKilledWriterLeavesOnlyWholeBodies(milliseconds: Int) async throws {
            await #expect(processExitsWith: .signal(SIGKILL)) {
                [path = scratch.url.path as String, milliseconds = milliseconds as Int] in
                let service = try CacheStorageTests().open(directory: URL(fileURLWithPath: path))
                _ = try await service.GET("/a").value
                DispatchQueue.global().asyncAfter(deadline: .now() + .milliseconds(milliseconds)) {
                    kill(getpid(), SIGKILL)
                }
                for letter in repeatElement("abcdefgh", count: 10_000).joined() {
                    _ = try await service.GET("/\(letter)", options: [.CachePolicy(.reloadIgnoringLocalCacheData)])
                        .value
                }
            }
            #expect(try await hits(open(), "abcdefgh").hasPrefix("a"))
        }
    #endif
}
