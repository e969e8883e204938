#if os(Linux)
    import Martlet
    import Testing

    /// Lowers the limit, and closes what other tests' URLSessions have passed on to this process.
    private func limitDescriptors(to count: Int) throws {
        // The test runner's own descriptors are alone in being pipes with one end here.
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

    /// Memory and descriptors, each measured in a process of its own.
    @Suite(.bounded, .serialized, .needs(.nginx, .tls, .scripted, .webServers, .files), .disabled(if: isSanitized))
    struct FootprintTests {
        @Test func unreadStreamsShareAConnectionAndHoldUnder2MBEach() async {
            await #expect(processExitsWith: .success) {
                let service = Server.scripted.secure()
                func readAFlood() async throws -> Int {
                    try await service.stream(.GET, "/flood?megabytes=8").bytes.reduce(0) { $0 + $1.count }
                }
                _ = try await readAFlood()
                let before = try residentMegabytes()
                var unread: [ResponseStream] = []
                for _ in 0..<30 { unread.append(try await service.stream(.GET, "/flood?megabytes=8")) }
                // The server takes its streams in turn, so this one ends after the others' windows are full.
                #expect(try await readAFlood() == 8 << 20)
                let growth = try residentMegabytes() - before
                let numbers = Set(unread.map { $0.response.headers["x-connection"] })
                #expect(growth < 60, "They hold \(growth) MB")
                #expect(numbers.count == 1, "They took \(numbers.count) connections")
                #expect(try await unread[0].bytes.reduce(0) { $0 + $1.count } == 8 << 20)
            }
        }

        @Test func downloadsThatAreTooLargeLeakNothing() async {
            await #expect(processExitsWith: .success) {
                let service = Server.tls.secure(connections: 1)
                let files = (0...10).map { _ in Server.file("download-\(UUID())") }
                func downloadTenAtOnce(times: Int) async {
                    for _ in 0..<times {
                        let tasks = files.dropFirst().map {
                            service.GET("/numbers.txt", options: [.Download(to: $0), .MaxDownloadSize(50_000)])
                        }
                        for task in tasks { #expect(await failure(of: task)?.kind == .tooLarge) }
                    }
                }
                // It keeps the connection open, and with it whatever the connection holds.
                let bystander = service.GET("/slow/large.bin", options: [.Download(to: files[0])])
                defer { bystander.cancel() }
                await downloadTenAtOnce(times: 10)
                let before = try residentMegabytes()
                await downloadTenAtOnce(times: 50)
                let growth = try residentMegabytes() - before
                #expect(growth < 25, "500 downloads left \(growth) MB")
            }
        }

        /// Downloads hold files open, and the requests beside them take connections and files of their own.
        @Test(arguments: [Server.nginx, .tls], ["GET", "POST"])
        func downloadsWaitUnderALimitOf64Descriptors(server: Server, method: String) async {
            await #expect(processExitsWith: .success) { [server = server as Server, method = method as String] in
                try await Self.download(from: server, beside: method)
            }
        }

        static func download(from server: Server, beside method: String) async throws {
            let expected = try Data(contentsOf: Server.file("www/1k.json"))
            let files = (0..<200).map { _ in Server.file("download-\(UUID())") }
            try limitDescriptors(to: 64)
            let service = server.secure()
            var tasks: [ServiceTask] = []
            for (index, file) in files.enumerated() {
                // The certificate is for one host only.
                let origin = server == .tls ? server.address : server.address(host: "host\(index % 8).test")
                tasks.append(service.GET(origin + "/1k.json?download=\(index)", options: [.Download(to: file)]))
                tasks.append(
                    method == "GET"
                        ? service.GET("/1k.json?beside=\(index)")
                        : service.POST("/upload", options: [.BodyFile(Server.file("www/sized/300000"))]))
            }
            var errors: [String] = []
            for task in tasks {
                do { _ = try await task.value } catch { errors.append("\(error)") }
            }
            guard errors.isEmpty else {
                Issue.record("\(errors.count) requests failed, the first with: \(errors[0])")
                return
            }
            for file in files { #expect(try Data(contentsOf: file) == expected) }
        }
    }
#endif
