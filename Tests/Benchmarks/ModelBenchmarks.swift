import Martlet

/// Whole requests with models, against `URLSession` with Foundation's coders.
func modelBenchmarks() async throws {
    try Documents.encoder().encode(Documents.records).write(to: Nginx.file("www/records.json"))
    let (service, base) = (WebService(baseURLString: Nginx.plain), URL(string: Nginx.plain)!)
    let byHandlers = try fetchPageByHandlers(service)
    @Sendable func fetch<Model: Decodable & SendableMetatype>(_ type: Model.Type, _ url: URL) async throws -> Model {
        try Documents.decoder().decode(type, from: await URLSession.shared.data(from: url).0)
    }
    func contender(_ name: String, _ count: Int, inFlight: Int = 1, _ work: @escaping Work) -> Contender {
        .here(name) { try await repeating(count, inFlight: inFlight, work) }
    }

    let (records, page) = (base.appendingPathComponent("records.json"), base.appendingPathComponent("page.json"))
    try await compare(
        "1 MB fetched to a model", per: 5, rounds: 9,
        [
            contender("URLSession and JSONDecoder", 5) { try check(await fetch([Record].self, records).count == 3600) },
            contender("Martlet", 5) {
                try check(await service.GET("/records.json").value.decode([Record].self).count == 3600)
            },
        ])
    try await compare(
        "1 KB fetched to a model, 64 in flight", per: 1920, rounds: 9,
        [
            contender("URLSession and JSONDecoder", 1920, inFlight: 64) {
                try check(await fetch(Page.self, page).totalCount == 3)
            },
            contender("Martlet, by await", 1920, inFlight: 64) {
                try check(await service.GET("/page.json").value.decode(Page.self).totalCount == 3)
            },
            contender("Martlet, by handlers", 1920, inFlight: 64, byHandlers),
        ])
    let target = base.appendingPathComponent("method")
    try await compare(
        "A 1 KB JSON POST, sequential", per: 1000, rounds: 9,
        [
            contender("URLSession and JSONEncoder", 1000) {
                var request = URLRequest(url: target)
                request.httpMethod = "POST"
                request.setValue("application/json", forHTTPHeaderField: "Content-Type")
                request.httpBody = try Documents.encoder().encode(Documents.small)
                try check(await !URLSession.shared.data(for: request).0.isEmpty)
            },
            contender("Martlet", 1000, postPage(service)),
        ])
}

/// Has nginx serve the page first.
func fetchPageByHandlers(_ service: WebService) throws -> Work {
    try Documents.encoder().encode(Documents.small).write(to: Nginx.file("www/page.json"))
    return {
        let count = try await withCheckedThrowingContinuation { continuation in
            service.GET("/page.json")
                .responseJSON { (page: Page) in continuation.resume(returning: page.totalCount) }
                .responseError { continuation.resume(throwing: $0) }
        }
        try check(count == 3)
    }
}

func postPage(_ service: WebService, _ path: String = "/method") -> Work {
    let answer = Data("POST \((try? Documents.encoder().encode(Documents.small))?.count ?? -1)".utf8)
    return { try check(await service.POST(path, options: [.BodyJSON(Documents.small)]).value.data == answer) }
}

/// For `Benchmarks --child NAME` under a counter of allocations, such as heaptrack.
let countedWork: [String: Work] = Dictionary(
    uniqueKeysWithValues: [1000, 2000].flatMap { count -> [(String, Work)] in
        [
            ("\(count) GETs", { try await repeating(count, get1K(WebService(baseURLString: Nginx.plain))) }),
            ("\(count) POSTs", { try await repeating(count, postPage(WebService(baseURLString: Nginx.plain))) }),
        ]
    })
