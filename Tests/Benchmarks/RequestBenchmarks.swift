import Martlet
import MartletTesting

func repeating(_ count: Int, inFlight: Int = 1, _ work: @escaping Work) async throws {
    try await withThrowingTaskGroup { group in
        for _ in 0..<inFlight {
            group.addTask { for _ in 0..<count / inFlight { try await work() } }
        }
        try await group.waitForAll()
    }
}

/// The cost of `repeating`, once the connections are open and the code is paged in.
func measureWarm(_ count: Int, inFlight: Int = 1, _ work: @escaping Work) async throws -> Cost {
    try await repeating(256, inFlight: inFlight, work)
    return try await measure { try await repeating(count, inFlight: inFlight, work) }
}

func get1K(_ service: WebService, _ path: String = "/1k.json") -> Work {
    { try check(await service.GET(path).value.data.count == 1024) }
}

func requestBenchmarks() async throws {
    let (count, url) = (3200, URL(string: Nginx.plain + "/1k.json")!)
    let service = WebService(baseURLString: Nginx.plain)
    var session = service
    session.transport = URLSessionTransport()
    for inFlight in [1, 64] {
        func contender(_ name: String, _ work: @escaping Work) -> Contender {
            .here(name) { try await repeating(count, inFlight: inFlight, work) }
        }
        try await compare(
            "1 KB GET, \(inFlight) in flight, per request", per: count, rounds: 11,
            [
                contender("URLSession.shared") { try check(await URLSession.shared.data(from: url).0.count == 1024) },
                contender("Martlet", get1K(service)), contender("Martlet on URLSessionTransport", get1K(session)),
                wrk(url.absoluteString, count: count, inFlight: inFlight),
            ])
    }
    var guarded = service
    guarded.middleware = [.retry(), .bearer(token: "token") { $0 }]
    var limited = service
    let token = TokenSource.Token(value: "token", expires: Date() + 3600)
    limited.middleware = [.bearer(TokenSource(token: token) { _ in token })]
    limited.networkMiddleware = [.rateLimit(1_000_000, per: .seconds(1))]
    try await compare(
        "1 KB GET, sequential, with middleware, per request", per: count, rounds: 15,
        [
            .here("Martlet") { try await repeating(count, get1K(service)) },
            .here("Martlet with retry and bearer") { try await repeating(count, get1K(guarded)) },
            .here("with a token source and a rate limit") { try await repeating(count, get1K(limited)) },
        ])

    // nginx cannot wait, so the waiting client is a child and the server is ours.
    let slow = try TestServer()
    slow.on(.GET, "/", reply: .status(200).delayed(by: .seconds(1)))
    setenv("MARTLET_SLOW", slow.url.absoluteString, 1)
    try await compare(
        "Waiting 1 s on a new connection", rounds: 3, [.child("URLSession waits"), .child("Martlet waits")])
    slow.stop()
}

/// The floor: wrk's cost for one second, scaled to `count` requests.
private func wrk(_ url: String, count: Int, inFlight: Int) -> Contender {
    Contender(name: "wrk") {
        var output = ""
        let cost = try await measure(of: -1) {
            output = try launch(["wrk", "-t1", "-c\(inFlight)", "-d1s", url]).output
        }
        let line = output.split(separator: "\n").first { $0.contains("requests in") }
        let share = Double(count) / (line?.split(separator: " ").first.flatMap { Double($0) } ?? .nan)
        return Cost(cpu: cost.cpu * share, wall: cost.wall * share)
    }
}

private func submit(_ count: Int, times: Int) -> Work {
    {
        let service = WebService(baseURLString: Nginx.plain)
        for _ in 0..<times {
            for task in (0..<count).map({ _ in service.GET("/1k.json") }) {
                try check(await task.value.data.count == 1024)
            }
        }
    }
}

/// Queues requests behind a server that does not answer in time.
private func queue(through middleware: [any Middleware]) -> Work {
    {
        var service = WebService(baseURLString: Nginx.scripted)
        service.middleware = middleware
        let tasks = (0..<100_000).map { _ in service.GET("/ok?delay=5") }
        try await Task.sleep(for: .seconds(1))
        try check(tasks.count == 100_000)
    }
}

private let slowURL = ProcessInfo.processInfo.environment["MARTLET_SLOW"] ?? ""

let scaleWork: [String: Work] = [
    "2,000 at once, ten times": submit(2000, times: 10),
    "20,000 at once": submit(20_000, times: 1),
    "with no middleware": queue(through: []),
    "with retry, bearer and log": queue(through: [.retry(), .bearer(token: "token") { $0 }, .log { _ in }]),
    "with a closure of the user's": queue(through: [.prepare { _ in }]),
    "10,000 endpoints": sendEach(10_000),
    "1,000,000 endpoints": sendEach(1_000_000),
    "URLSession holds 400 MB": {
        try check(await URLSession.shared.data(from: URL(string: Nginx.plain + "/400mb")!).0.count == 400_000_000)
    },
    "Martlet holds 400 MB": {
        try check(await WebService(baseURLString: Nginx.plain).GET("/400mb").value.data.count == 400_000_000)
    },
    "URLSession waits": { _ = try await URLSession.shared.data(from: URL(string: slowURL)!) },
    "Martlet waits": { _ = try await WebService(baseURLString: slowURL).GET().value },
]

private func sendEach(_ count: Int) -> Work {
    struct Item: Endpoint {
        typealias Output = Data
        let id: Int
        var path: String { "/1k.json?id=\(id)" }
    }
    return {
        let endpoints = (0..<count).lazy.map(Item.init)
        for try await result in WebService(baseURLString: Nginx.plain).send(each: endpoints, maxConcurrent: 64) {
            try check(result.get().count == 1024)
        }
    }
}

func scaleBenchmarks() async throws {
    print("\nsend(each:)")
    for name in ["10,000 endpoints", "1,000,000 endpoints"] {
        print("  \(name): peak \(Int(try await Contender.child(name).run().peak)) MB")
    }
    try await compare(
        "Requests submitted at once, per request", per: 20_000, rounds: 5,
        [.child("2,000 at once, ten times"), .child("20,000 at once")])
    try await compare(
        "100,000 queued, per request", per: 100_000, rounds: 1,
        [.child("with no middleware"), .child("with retry, bearer and log"), .child("with a closure of the user's")])
    try Nginx.serve("400mb", megabytes: 400)
    try await compare(
        "A 400 MB body in memory", rounds: 3, [.child("URLSession holds 400 MB"), .child("Martlet holds 400 MB")])
}
