#if os(Linux)
    import Martlet
    import MartletTesting
    import Testing

    private func limitDescriptors(to count: Int) throws {
        // The URLSessions of other tests pass their descriptors on to this process. The test runner's own are alone
        // in being pipes with one end here.
        let inherited = (3..<Int32(count)).filter { fcntl($0, F_GETFD) == 0 }
        let files = Dictionary(grouping: inherited) { descriptor in
            (try? FileManager.default.destinationOfSymbolicLink(atPath: "/proc/self/fd/\(descriptor)")) ?? ""
        }
        for (name, descriptors) in files where !name.hasPrefix("pipe:") || descriptors.count > 1 {
            for descriptor in descriptors { close(descriptor) }
        }
        var limit = rlimit(rlim_cur: rlim_t(count), rlim_max: rlim_t(count))
        try #require(setrlimit(__rlimit_resource_t(RLIMIT_NOFILE.rawValue), &limit) == 0)
    }

    /// Opens descriptors until there are no more.
    private func useUpDescriptors() -> [Int32] {
        Array(AnyIterator { open("/dev/null", O_RDONLY) }.prefix { $0 >= 0 })
    }

    /// Dispatch inspects its threads once a second, and traps if it can open no file. This holds up a thread that has
    /// trapped. The test ends without that one of Dispatch, and fails without any that its requests need.
    private func outliveDispatchTrap() {
        signal(SIGILL) { _ in
            sleep(30)
            _exit(EXIT_FAILURE)
        }
    }

    /// Each runs in a process of its own. The servers are in this one, where their sockets do not count.
    @Suite(.bounded, .serialized) struct DescriptorTests {
        func servers(_ count: Int, reply: Reply) throws -> (servers: [TestServer], urls: [URL]) {
            let servers = try (0..<count).map { _ in try TestServer() }
            for server in servers {
                server.keepsRequests = false
                server.on(nil, "/**", reply: reply)
            }
            return (servers, servers.map(\.url))
        }

        @Test(arguments: [1, 8]) func thousandsOfDownloadsAtOnce(hosts: Int) async throws {
            let (servers, urls) = try servers(hosts, reply: .text("hello", headers: ["ETag": "\"a\""]))
            await #expect(processExitsWith: .success) { [urls = urls as [URL]] in
                let scratch = try Scratch()
                try limitDescriptors(to: 256)
                let tasks = (0..<1000).map {
                    WebService(baseURL: urls[$0 % urls.count]).GET(options: [.Download(to: scratch["\($0)"])])
                }
                for task in tasks[500..<510] { task.cancel() }
                for task in tasks[..<500] + tasks[510...] {
                    #expect(try await Data(contentsOf: #require(task.value.fileURL)) == "hello".data)
                }
            }
            withExtendedLifetime(servers) {}
        }

        @Test func downloadsThatWaitInMiddlewareHoldNoFile() async throws {
            let (servers, urls) = try servers(1, reply: .text("hello", headers: ["ETag": "\"a\""]))
            servers[0].on(.GET, "/gone", reply: .status(503))
            await #expect(processExitsWith: .success) { [urls = urls as [URL]] in
                let (scratch, plain) = (try Scratch(), WebService(baseURL: urls[0]))
                try limitDescriptors(to: 128)
                let arrived = Log<Bool>()
                var service = plain
                // Every download waits here for all the others, and then starts another.
                service.middleware = [
                    .process { _ in
                        arrived.add(true)
                        try await eventually { arrived.all.count == 300 }
                        _ = try await plain.GET(options: [.Download(to: scratch["\(UUID())"])]).value
                    }
                ]
                let tasks = (0..<300).map {
                    service.GET(
                        $0 % 2 == 0 ? "/" : "/gone", options: [.Download(to: scratch["\($0)"]), .AcceptStatus(200...)])
                }
                for task in tasks { _ = try await task.value }
                #expect(scratch.names.count == 450)
            }
            withExtendedLifetime(servers) {}
        }

        @Test func connectionsToManyHostsLeaveRoom() async throws {
            let (servers, urls) = try servers(4, reply: .status(200).delayed(by: .milliseconds(100)))
            await #expect(processExitsWith: .success) { [urls = urls as [URL]] in
                let scratch = try Scratch()
                let upload = Request.Option.BodyFile(try scratch.file("a", Data(count: 300_000)))
                try limitDescriptors(to: 160)
                for options in [[], [upload]] {
                    let tasks = urls.flatMap { url in
                        (0..<64).map { _ in WebService(baseURL: url).PUT(options: options) }
                    }
                    for task in tasks { #expect(try await task.value.statusCode == 200) }
                }
                #expect((0..<160).count { fcntl($0, F_GETFD) < 0 } >= 80)
            }
            withExtendedLifetime(servers) {}
        }

        @Test(.disabled(if: isSanitized, "A sanitizer needs descriptors too")) func runningOutIsNamed() async throws {
            let (servers, urls) = try servers(2, reply: .status(200).delayed(by: .milliseconds(5)))
            await #expect(processExitsWith: .success) { [urls = urls as [URL]] in
                let (scratch, service) = (try Scratch(), WebService(baseURL: urls[0]))
                try limitDescriptors(to: 256)
                outliveDispatchTrap()
                var held = useUpDescriptors()
                await expectFailure(.file, "ulimit -n") {
                    try await service.GET(options: [.Download(to: scratch["a"])]).value
                }
                await expectFailure(.connection, "ulimit -n") { try await service.GET().value }
                for _ in 0..<8 { close(held.removeLast()) }
                // With a few left, requests take turns, and an idle connection makes room for another host's.
                for url in urls {
                    for task in (0..<50).map({ _ in WebService(baseURL: url).GET() }) {
                        #expect(try await task.value.statusCode == 200)
                    }
                }
                for descriptor in held { close(descriptor) }
            }
            withExtendedLifetime(servers) {}
        }

        @Test(.disabled(if: isSanitized, "A sanitizer needs descriptors too")) func soIsRunningOutOfSockets()
            async throws
        {
            let (servers, urls) = try servers(1, reply: QueueTests.openStream)
            await #expect(processExitsWith: .success) { [urls = urls as [URL]] in
                let service = WebService(baseURL: urls[0])
                try limitDescriptors(to: 100)
                outliveDispatchTrap()
                var streams: [ResponseStream] = []
                await expectFailure(.connection, "Too many open files") {
                    for _ in 0..<100 { streams.append(try await service.stream()) }
                }
                #expect(streams.count > 70)
            }
            withExtendedLifetime(servers) {}
        }

        @Test func aChildProcessInheritsNothing() async throws {
            let (servers, urls) = try servers(1, reply: QueueTests.openStream)
            await #expect(processExitsWith: .success) { [urls = urls as [URL]] in
                let scratch = try Scratch()
                func inherited() throws -> Int {
                    let list: String = scratch["list"].path
                    let script = "ls /proc/self/fd > \"$0\""
                    var words = ["sh", "-c", script, list].map { (word: String) in strdup(word) } + [nil]
                    defer { for word in words { free(word) } }
                    var child = pid_t()
                    try #require(posix_spawn(&child, "/bin/sh", nil, nil, &words, nil) == 0)
                    waitpid(child, nil, 0)
                    return try String(contentsOf: scratch["list"], encoding: .utf8).split(separator: "\n").count
                }
                // Dispatch opens its own descriptors with its first timer.
                try await Task.sleep(for: .milliseconds(1))
                let before = try inherited()
                let stream = try await WebService(baseURL: urls[0]).stream()
                #expect(try inherited() == before)
                #expect(stream.response.statusCode == 200)
            }
            withExtendedLifetime(servers) {}
        }
    }
#endif
