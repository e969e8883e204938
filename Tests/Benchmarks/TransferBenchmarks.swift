import Martlet
import MartletTesting

private let nginx = WebService(baseURLString: Nginx.plain)

private func readSlowly(_ service: WebService) async throws {
    var count = 0
    for try await piece in try await service.stream(.GET, "/1gb").bytes {
        // About 250 MB a second, well under what loopback gives.
        if count / 4_000_000 != (count + piece.count) / 4_000_000 { try await Task.sleep(for: .milliseconds(16)) }
        count += piece.count
    }
    try check(count == 1_000_000_000)
}

/// Pieces of 100 KB, each made when it is asked for.
private struct Generated: AsyncSequence, AsyncIteratorProtocol {
    var piecesLeft: Int

    func makeAsyncIterator() -> Generated { self }

    mutating func next() -> Data? {
        piecesLeft -= 1
        return piecesLeft < 0 ? nil : Data(repeating: UInt8(truncatingIfNeeded: piecesLeft), count: 100_000)
    }
}

/// Downloads a file that nginx serves to `martlet.out`, with progress.
func download(_ name: String, megabytes: Int, from service: WebService) -> Work {
    {
        let task = service.GET("/" + name, options: [.Download(to: Nginx.file("martlet.out"))]).downloadProgress { _ in
        }
        try check(await task.value.fileURL?.resourceValues(forKeys: [.fileSizeKey]).fileSize == megabytes * 1_000_000)
    }
}

func upload(_ body: Request.Option, bytes: Int, to service: WebService) async throws {
    try check(await service.POST("/upload", options: [body]).value.headers["X-Received"] == String(bytes))
}

let uploadForm: Work = {
    var form = MultipartForm()
    form.append(file: Nginx.file("www/500mb"), name: "file")
    let received = try await nginx.POST("/upload", options: [.Multipart(form)]).value.headers["X-Received"]
    try check(Int(received ?? "") ?? 0 > 500_000_000)
}

let uploadGenerated: Work = {
    try await upload(.BodyStream(Generated(piecesLeft: 10_000)), bytes: 1_000_000_000, to: nginx)
}

let transferWork: [String: Work] = [
    "Martlet downloads": { try await download("1gb", megabytes: 1000, from: nginx)() },
    "Martlet uploads": uploadForm,
    "Martlet generates": uploadGenerated,
    "Martlet over HTTP/1.1": { try await readSlowly(nginx) },
    "Martlet over TLS": { try await readSlowly(Nginx.service(Nginx.tls)) },
]

func transferBenchmarks() async throws {
    try Nginx.serve("1gb", megabytes: 1000)
    try Nginx.serve("500mb", megabytes: 500)
    func fresh(_ contender: Contender) -> Contender {
        Contender(name: contender.name) {
            defer {
                for name in ["curl.out", "martlet.out"] { try? FileManager.default.removeItem(at: Nginx.file(name)) }
            }
            return try await contender.run()
        }
    }
    let download = ["curl", "-sSf", "-o", Nginx.file("curl.out").path, Nginx.plain + "/1gb"]
    try await compare(
        "1 GB download with progress", rounds: 5, [.tool("curl", download), .child("Martlet downloads")].map(fresh))
    let upload = ["curl", "-sSf", "-F", "file=@" + Nginx.file("www/500mb").path, Nginx.plain + "/upload"]
    try await compare("500 MB multipart upload", rounds: 5, [.tool("curl -F", upload), .child("Martlet uploads")])
    let chunked = ["curl", "-sSf", "-H", "Transfer-Encoding: chunked", "-T", Nginx.file("www/1gb").path]
    try await compare(
        "1 GB chunked upload", rounds: 3,
        [.tool("curl -T", chunked + [Nginx.plain + "/upload"]), .child("Martlet generates")])
    try await compare(
        "1 GB stream, slow reader", rounds: 1, [.child("Martlet over HTTP/1.1"), .child("Martlet over TLS")])

    for count in [100_000, 1_000_000] {
        try Data((0..<count).map { "id: \($0)\ndata: {\"token\":\"ale\"}\n\n" }.joined().utf8).write(
            to: Nginx.file("www/\(count)"))
    }
    func events(_ count: Int, times: Int) -> Contender {
        .here("\(times) × \(count) events") {
            for _ in 0..<times {
                try check(await nginx.stream(.GET, "/\(count)").events.reduce(0) { sum, _ in sum + 1 } == count)
            }
        }
    }
    try await compare("A million small events", rounds: 5, [events(100_000, times: 10), events(1_000_000, times: 1)])

    let server = try TestServer()
    defer { server.stop() }
    func line(megabytes: Int, times: Int) -> Contender {
        server.on(
            .GET, "/\(megabytes)",
            reply: .chunks(repeatElement(Data(repeating: 0x61, count: 1000), count: megabytes * 1000)))
        return .here("\(times) × \(megabytes) MB") {
            for _ in 0..<times {
                let lines = try await WebService(baseURL: server.url).stream(.GET, "/\(megabytes)").lines
                try check(await lines.reduce(0) { $0 + $1.utf8.count } == megabytes * 1_000_000)
            }
        }
    }
    try await compare(
        "One line in 1 KB chunks, server included", [line(megabytes: 1, times: 10), line(megabytes: 10, times: 1)])
}
