#if os(Linux)
    import Martlet

    let releaseRows: [ReleaseRow] =
        codingRows + [blankRow] + requestRows + trustRows + transferRows + socketRows + delayedRows

    /// A service whose first connection is open, and speaks the protocol that its row names.
    private func connected(to base: String) async throws -> WebService {
        let service = Nginx.service(base)
        let protocolName = try await service.GET("/1k.json").value.metrics?.protocolName
        try check(protocolName == (base == Nginx.plain ? "HTTP/1.1" : "HTTP/2"))
        return service
    }

    // MARK: Coding

    private let codingRows: [ReleaseRow] = Shape.all.flatMap { shape in
        ["decode", "encode"].map { way in
            let count = 10 * shape.times
            return ReleaseRow(child: "\(way)-\(shape.name)", title: "\(shape.title), \(way)d", count: count, rounds: 21)
            {
                let work = try way == "decode" ? shape.work().decode : shape.work().encode
                for _ in 0..<2 * shape.times { try work() }
                return try await measure { for _ in 0..<count { try work() } }
            }
        }
    }

    private let blankRow = ReleaseRow(child: "blank", title: "20 MB of white space, refused as a model") {
        let blank = Response(
            url: URL(string: Nginx.plain)!, data: Data(repeating: UInt8(ascii: " "), count: 20_000_000))
        return try await measure { try check((try? blank.decode(Page.self)) == nil) }
    }

    // MARK: Small requests

    /// The same work over each protocol. nginx ends a connection after 1,000 requests, so the cost includes a few more.
    private func requests(
        _ child: String, _ title: String, inFlight: Int, _ work: @escaping @Sendable (WebService) throws -> Work
    ) -> [ReleaseRow] {
        let (count, pace) = inFlight == 1 ? (3200, "one at a time") : (6400, "\(inFlight) in flight")
        return [("h1", "HTTP/1.1", Nginx.plain), ("h2", "TLS and HTTP/2", Nginx.tls)].map { suffix, name, base in
            ReleaseRow(child: "\(child)-\(suffix)", title: "\(title), \(pace), \(name)", count: count, rounds: 21) {
                try await measureWarm(count, inFlight: inFlight, work(connected(to: base)))
            }
        }
    }

    private func getWithHeaders(_ service: WebService) -> Work {
        {
            let response = try await service.GET("/headers/1k.json").value
            try check(response.data.count == 1024 && response.headers["X-Request-Id"]?.utf8.count == 32)
        }
    }

    private let requestRows: [ReleaseRow] = Array(
        [
            requests("get-64", "1 KB GET", inFlight: 64) { get1K($0) },
            requests("get-1", "1 KB GET", inFlight: 1) { get1K($0) },
            requests("headers", "1 KB GET with 30 response headers", inFlight: 64) { getWithHeaders($0) },
            requests("post", "1 KB JSON POST", inFlight: 64) { postPage($0, "/posted") },
            requests("model", "1 KB fetched to a model by handlers", inFlight: 64) { try fetchPageByHandlers($0) },
            [
                ReleaseRow(child: "idle", title: "1 KB GET beside 1,000 idle streams", count: 3200) {
                    try await costOfGETs(3200, besideIdleStreams: 1000)
                }
            ],
        ].joined())

    // MARK: Authorities

    /// Has the default transport trust a copy of the system's bundle, with the servers' authority at its end.
    ///
    /// The first child to run writes that copy, in the round of warm-up.
    private func trustSystemAuthorities(withFolder: Bool) throws {
        let (folder, copy) = ("/etc/ssl/certs", Nginx.file("system-and-ca.pem"))
        if access(copy.path, R_OK) != 0 {
            let system = try Data(contentsOf: URL(fileURLWithPath: folder + "/ca-certificates.crt"))
            try (system + Data("\n".utf8) + Data(contentsOf: Nginx.file("ca.pem"))).write(to: copy)
        }
        setenv("SSL_CERT_FILE", copy.path, 1)
        unsetenv("CURL_CA_BUNDLE")
        unsetenv("SSL_CERT_DIR")
        if withFolder { setenv("SSL_CERT_DIR", folder, 1) }
    }

    private let trustRows = [
        ReleaseRow(
            child: "first-response", title: "From a process's start to its first HTTPS response", rounds: 41,
            isWholeProcess: true
        ) {
            try trustSystemAuthorities(withFolder: false)
            return try await measure(get1K(WebService(baseURLString: Nginx.tls)))
        },
        ReleaseRow(child: "burst", title: "A burst of 64 new TLS connections, HTTP/1.1, with SSL_CERT_DIR") {
            try trustSystemAuthorities(withFolder: true)
            // Loads libcurl, and leaves the authorities unread.
            try await get1K(WebService(baseURLString: Nginx.plain))()
            let service = WebService(baseURLString: Nginx.tlsHTTP1)
            return try await measure {
                try await repeating(64, inFlight: 64) {
                    let response = try await service.GET("/once/1k.json").value
                    try check(response.data.count == 1024 && response.metrics?.protocolName == "HTTP/1.1")
                    try check(response.metrics?.reusedConnection == false)
                }
            }
        },
    ]

    // MARK: Large bodies

    /// Measures work on the default transport, once that has a connection.
    private func measureConnected(_ work: Work) async throws -> Cost {
        try await get1K(WebService(baseURLString: Nginx.plain))()
        return try await measure(work)
    }

    private func removeDownload() { try? FileManager.default.removeItem(at: Nginx.file("martlet.out")) }

    private let transferRows = [
        ReleaseRow(child: "upload-multipart", title: "500 MB multipart upload") {
            try Nginx.serve("500mb", megabytes: 500)
            return try await measureConnected(uploadForm)
        },
        ReleaseRow(child: "upload-stream", title: "1 GB upload from a generated stream") {
            try await measureConnected(uploadGenerated)
        },
        ReleaseRow(child: "upload-h2", title: "200 MB upload of a file, TLS and HTTP/2") {
            try Nginx.serve("200mb", megabytes: 200)
            let service = try await connected(to: Nginx.tls)
            return try await measure {
                try await upload(.BodyFile(Nginx.file("www/200mb")), bytes: 200_000_000, to: service)
            }
        },
        ReleaseRow(child: "download", title: "1 GB download with progress") {
            try Nginx.serve("1gb", megabytes: 1000)
            defer { removeDownload() }
            return try await measure(download("1gb", megabytes: 1000, from: connected(to: Nginx.plain)))
        },
    ]

    // MARK: WebSockets

    private func messages(
        _ child: String, _ title: String, count: Int, _ work: @escaping @Sendable (Int, Bool) -> Work
    ) -> [ReleaseRow] {
        [false, true].map { compressed in
            ReleaseRow(
                child: compressed ? child + "-compressed" : child,
                title: "WebSocket \(title), \(compressed ? "compressed" : "plain")", count: count
            ) {
                try await work(100, compressed)()
                return try await measure(work(count, compressed))
            }
        }
    }

    private let socketRows =
        messages("ws-messages", "messages of 100 bytes", count: 100_000) { receiveMessages($0, compressed: $1) }
        + messages("ws-trips", "round trips", count: 5000) { roundTrips($0, compressed: $1) }

    // MARK: A long round trip

    /// Work through a relay that delays nginx's HTTP/2, on a connection that is open. Its figure is the wall time.
    private func delayed(
        _ child: String, _ title: String, _ work: @escaping @Sendable (WebService) async throws -> Void
    )
        -> ReleaseRow
    {
        ReleaseRow(child: child, title: "Wall time at 50 ms RTT, HTTP/2: " + title) {
            try Nginx.serve("50mb", megabytes: 50)
            defer { removeDownload() }
            let (relay, input, output) = (Process(), Pipe(), Pipe())
            let target = URL(string: Nginx.tls)?.port ?? 0
            relay.executableURL = URL(fileURLWithPath: "/usr/bin/env")
            relay.arguments = ["python3", checkout + "/.ci/delay-relay.py", String(target), "50"]
            relay.standardInput = input
            relay.standardOutput = output
            try relay.run()
            // The relay exits when its input closes.
            defer { try? input.fileHandleForWriting.close() }
            var line = Data()
            while line.last != UInt8(ascii: "\n") {
                let piece = output.fileHandleForReading.availableData
                try check(!piece.isEmpty)
                line += piece
            }
            let port = String(decoding: line.dropLast(), as: UTF8.self)
            let service = try await connected(to: "https://127.0.0.1:" + port)
            return try await measure { try await work(service) }
        }
    }

    private func upload1MB(to service: WebService) async throws {
        try await upload(.Body(Data(count: 1_000_000)), bytes: 1_000_000, to: service)
    }

    private let delayedRows = [
        delayed("rtt-memory", "50 MB into memory") { try check(await $0.GET("/50mb").value.data.count == 50_000_000) },
        delayed("rtt-download", "50 MB as a download") { try await download("50mb", megabytes: 50, from: $0)() },
        delayed("rtt-stream", "50 MB as a stream") { service in
            try check(await service.stream(.GET, "/50mb").bytes.reduce(0) { $0 + $1.count } == 50_000_000)
        },
        delayed("rtt-upload", "a 1 MB upload") { try await upload1MB(to: $0) },
        delayed("rtt-posts", "16 POSTs of 1 MB at once") { service in
            try await repeating(16, inFlight: 16) { try await upload1MB(to: service) }
        },
    ]
#endif
