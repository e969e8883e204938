#if os(Linux)
    import Martlet
    import MartletTesting
    import Testing

    /// What this process holds.
    private struct Usage {
        let megabytes = Self.residentMegabytes()
        let threads = Self.status("Threads")
        let descriptors = (try? FileManager.default.contentsOfDirectory(atPath: "/proc/self/fd").count) ?? 0

        /// glibc keeps freed pages in an arena for each thread, where every round's cache would leave a few megabytes.
        static func residentMegabytes() -> Int {
            let trim = unsafeBitCast(dlsym(nil, "malloc_trim"), to: (@convention(c) (Int) -> Int32)?.self)
            _ = trim?(0)
            return status("VmRSS") / 1024
        }

        static func status(_ name: String) -> Int {
            let lines = ((try? String(contentsOfFile: "/proc/self/status", encoding: .utf8)) ?? "").split(
                separator: "\n")
            return lines.first { $0.hasPrefix(name) }.flatMap { Int($0.filter(\.isNumber)) } ?? 0
        }
    }

    /// Each runs in a process of its own, so that other tests do not count.
    @Suite(.bounded, .disabled(if: isSanitized, "A sanitizer changes what memory is held")) struct ResourceTests {
        @Test(arguments: Wire.allCases.indices) func aLongRunStaysFlat(index: Int) async {
            await #expect(processExitsWith: .success) { [index = index as Int] in
                let server = try TestServer()
                server.keepsRequests = false
                server.on(nil, "/*", reply: .data(Data(count: 1000), headers: ["Cache-Control": "max-age=60"]))
                server.on(nil, "/missing", reply: .status(404))
                func round() async throws -> Usage {
                    weak var transport: AnyObject?
                    weak var cache: ResponseCache?
                    let tasks = Log<@Sendable () -> Bool>()
                    do {
                        var service = WebService(baseURL: server.url)
                        service.transport = Wire.allCases[index].transport(connections: 4)
                        service.options = [.Timeout(.seconds(600))]
                        (transport, cache) = (service.transport as AnyObject, service.cache)
                        try await concurrently(sized(100, long: 20_000), width: 4) { [service] number in
                            if number % 10 == 0 { return _ = try await service.stream(.GET, "/s").bytes.collected() }
                            let task =
                                number % 3 == 0
                                ? service.POST("/missing", parameters: ["a": 1]) : service.GET("/\(number)")
                            if number < 100 { tasks.add { [weak task] in task == nil } }
                            await task.downloadProgress { _ in }.response { _, _ in }.responseError { _ in }.finished()
                        }
                    }
                    try await eventually { transport == nil && cache == nil && tasks.all.allSatisfy { $0() } }
                    try await eventually { server.openConnectionCount == 0 }
                    return Usage()
                }
                var usages: [Usage] = []
                for _ in 0..<10 { usages.append(try await round()) }
                let (early, late) = (usages[2], usages[9])
                // Linux's URLSession leaks about 200 bytes for each request; the manual says so.
                let leaked = Wire.allCases[index].isLimited ? sized(0, long: (140_000 * 300) >> 20) : 0
                #expect(late.megabytes <= early.megabytes + 12 + leaked, "\(usages)")
                #expect(late.threads <= early.threads + 6 && late.descriptors <= early.descriptors + 4, "\(usages)")
            }
        }

        /// The cap leaves room for the 512 MiB limit, and none for what these replies would grow to.
        @Test(arguments: Wire.allCases.indices) func limitsHoldUnderAMemoryCap(index: Int) async {
            await #expect(processExitsWith: .success) { [index = index as Int] in
                let wire = Wire.allCases[index]
                let (server, service) = try wire.connect()
                var cap = rlimit(rlim_cur: 1536 << 20, rlim_max: 1536 << 20)
                try #require(setrlimit(__rlimit_resource_t(RLIMIT_DATA.rawValue), &cap) == 0)
                func endless(_ text: String) -> Reply {
                    .chunks(repeatElement(String(repeating: text, count: 65536 / text.utf8.count).data, count: 30_000))
                }
                server.on(.GET, "/line", reply: endless("a"))
                server.on(.GET, "/event", reply: endless("data: \(String(repeating: "a", count: 1000))\n"))
                server.on(.GET, "/deep", reply: .data(Data(repeating: UInt8(ascii: "["), count: 10 << 20)))
                server.on(.GET, "/loop", reply: .redirect(to: "/loop"))
                server.on(
                    .GET, "/head",
                    reply: .raw(
                        "HTTP/1.1 200 OK\r\n"
                            + String(repeating: "A: \(String(repeating: "b", count: 999))\r\n", count: 400) + "\r\n"))

                await expectFailure(.tooLarge, "\(512 << 20)") { try await service.GET("/line").value }
                // A transport that cannot pause may reach its own limit first.
                let streamLimit = wire.isLimited ? "MiB" : "16 MiB"
                await expectFailure(.tooLarge, streamLimit) {
                    try await service.stream(.GET, "/line").lines.collected()
                }
                await expectFailure(.tooLarge, streamLimit) {
                    try await service.stream(.GET, "/event").events.collected()
                }
                await expectFailure(.tooLarge, "256 KiB") { try await service.GET("/head").value }
                await expectFailure(.decoding, "512") { try await service.GET("/deep").value.json() }
                await expectFailure(.decoding, "512") { try await service.GET("/deep").value.decode([Brewer].self) }
                await expectFailure(.tooManyRedirects, "20") { try await service.GET("/loop").value }
                if !wire.isLimited {
                    await expectFailure(.tooLarge, "fit in memory") {
                        try await service.GET("/line", options: [.MaxResponseSize(.max)]).value
                    }
                }
            }
        }

        @Test(arguments: Wire.allCases.indices) func aRefusedFloodDoesNotPileUpBehindTheNextRequest(index: Int) async {
            await #expect(processExitsWith: .success) { [index = index as Int] in
                let (server, service) = try Wire.allCases[index].connect()
                var cap = rlimit(rlim_cur: 1536 << 20, rlim_max: 1536 << 20)
                try #require(setrlimit(__rlimit_resource_t(RLIMIT_DATA.rawValue), &cap) == 0)
                server.on(.GET, "/", reply: .chunks(repeatElement(Data(count: 65536), count: 30_000)))
                for _ in 0..<10 {
                    await expectFailure(.tooLarge) {
                        try await service.GET(options: [.MaxResponseSize(8 << 20)]).value
                    }
                }
            }
        }
    }
#endif
