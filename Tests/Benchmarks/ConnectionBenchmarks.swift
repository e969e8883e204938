import Martlet

func connectionBenchmarks() async throws {
    #if os(Linux)
        try await http2()
        try await besideIdleStreams()
        try await ignoredExpectation()
    #endif
}

#if os(Linux)
    private let count = 3200

    private actor Slowest {
        var time = Duration.zero

        func note(_ other: Duration) { time = max(time, other) }
    }

    /// nginx sends GOAWAY three times in each round. The slowest request shows any stall that follows.
    private func http2() async throws {
        let ca = Nginx.file("ca.pem")
        let service = Nginx.service(Nginx.tls)
        try check(await service.GET("/1k.json").value.metrics?.protocolName == "HTTP/2")
        let curl = ["curl", "-sS", "--no-progress-meter", "-Z", "--parallel-max", "64", "--cacert", ca.path]
        let text = String(repeating: "a", count: 1024)
        let post: Work = {
            try check(await service.POST("/method", options: [.Body(Data(text.utf8))]).value.text() == "POST 1024")
        }
        let rows: [(name: String, curl: [String], work: Work)] = [
            ("GET", [Nginx.tls + "/1k.json?[1-\(count)]"], get1K(service)),
            ("POST", ["--data-raw", text, Nginx.tls + "/method?[1-\(count)]"], post),
        ]
        for (name, arguments, work) in rows {
            let slowest = Slowest()
            let timed: Work = {
                let time = try await ContinuousClock().measure(work)
                // An ordinary request is left out, so that noting it does not add to the cost.
                if time > .milliseconds(10) { await slowest.note(time) }
            }
            try await compare(
                "1 KB \(name), 64 in flight over TLS and HTTP/2, per request", per: count,
                [.tool("curl", curl + arguments), .here("Martlet") { try await repeating(count, inFlight: 64, timed) }])
            let milliseconds = max(Int(await slowest.time / .milliseconds(1)), 10)
            FileHandle.standardOutput.write(Data("  Martlet's slowest request: \(milliseconds) ms at most\n".utf8))
        }
    }

    /// The cost of `count` GETs, one at a time, on a transport that also holds that many idle streams.
    func costOfGETs(_ count: Int, besideIdleStreams streams: Int) async throws -> Cost {
        var limit = rlimit()
        let descriptors = __rlimit_resource_t(RLIMIT_NOFILE.rawValue)
        getrlimit(descriptors, &limit)
        limit.rlim_cur = limit.rlim_max
        setrlimit(descriptors, &limit)
        var service = WebService(baseURLString: Nginx.plain)
        service.transport = CurlTransport()
        var open: [ResponseStream] = []
        for _ in 0..<streams { open.append(try await service.stream(.GET, Nginx.scripted + "/idle")) }
        defer { withExtendedLifetime(open) {} }
        return try await measureWarm(count, get1K(service))
    }

    private func besideIdleStreams() async throws {
        func beside(_ streams: Int) -> Contender {
            Contender(name: "beside \(streams) idle streams") {
                let cost = try await costOfGETs(count, besideIdleStreams: streams)
                // Closing the streams must not count against the next contender.
                try await Task.sleep(for: .milliseconds(streams / 4))
                return cost
            }
        }
        try await compare("1 KB GET, sequential, per request", per: count, rounds: 5, [0, 1000, 4000].map(beside))
    }

    private func ignoredExpectation() async throws {
        try Nginx.serve("20mb", megabytes: 20)
        let (file, url) = (Nginx.file("www/20mb"), Nginx.scripted + "/ok")
        try await compare(
            "20 MB POST to a server that ignores Expect", rounds: 3,
            [
                .tool("curl", ["curl", "-sSf", "--data-binary", "@" + file.path, url]),
                .here("Martlet") {
                    let response = try await WebService(baseURLString: url).POST(options: [.BodyFile(file)]).value
                    try check(response.headers["X-Received"] == "20000000")
                },
            ])
    }
#endif
