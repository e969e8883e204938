import Martlet

private struct Echo: Transport {
    func send(_ request: Request) -> Response { Response(url: request.url) }
}

/// The coding of one document, each way, by Martlet and by Foundation.
struct CodingWork {
    let byteCount: Int
    let decode: () throws -> Void
    let encode: () throws -> Void
    let decodeByFoundation: () throws -> Void
    let encodeByFoundation: () throws -> Void

    init<Model: Codable>(_ model: Model, snakeCase: Bool = false, option: @escaping (Model) -> Request.Option) throws {
        let (decoder, encoder) = (Documents.decoder(snakeCase: snakeCase), Documents.encoder(snakeCase: snakeCase))
        let data = try encoder.encode(model)
        var service = WebService(baseURLString: "https://brew.example")
        service.coding = snakeCase ? .snakeCase : .standard
        var response = Response(headers: ["Content-Type": "application/json"], url: service.baseURL!, data: data)
        response.coding = service.coding
        func body() throws -> Data? { try service.makeRequest(.POST, options: [option(model)]).body?.data() }
        try check(encoder.encode(response.decode(Model.self)) == data && body() == data)
        byteCount = data.count
        decode = { _ = try response.decode(Model.self) }
        encode = { _ = try body() }
        decodeByFoundation = { _ = try decoder.decode(Model.self, from: data) }
        encodeByFoundation = { _ = try encoder.encode(model) }
    }
}

struct Shape {
    let name: String
    let title: String
    /// How many of these documents make about a megabyte.
    var times = 1
    let work: @Sendable () throws -> CodingWork

    static let all = [
        Shape(name: "small", title: "A small object", times: 1000) {
            try CodingWork(Documents.small) { .BodyJSON($0) }
        },
        Shape(name: "records", title: "Records with dates") { try CodingWork(Documents.records) { .BodyJSON($0) } },
        Shape(name: "snake", title: "The same in snake_case") {
            try CodingWork(Documents.records, snakeCase: true) { .BodyJSON($0) }
        },
        Shape(name: "feed", title: "A feed with optional keys") { try CodingWork(Documents.feed) { .BodyJSON($0) } },
        Shape(name: "text", title: "Text with escapes and other scripts") {
            try CodingWork(Documents.text) { .BodyJSON($0) }
        },
        Shape(name: "doubles", title: "Arrays of doubles") { try CodingWork(Documents.numbers) { .BodyJSON($0) } },
    ]
}

func codingBenchmarks() async throws {
    for shape in Shape.all {
        let work = try shape.work()
        func repeated(_ name: String, _ work: @escaping () throws -> Void) -> Contender {
            .here(name) { for _ in 0..<shape.times { try work() } }
        }
        try await compare(
            "\(shape.title), \(work.byteCount) bytes, to a model", per: shape.times, rounds: 15,
            [repeated("JSONDecoder", work.decodeByFoundation), repeated("Martlet", work.decode)])
        try await compare(
            "The model to a request", per: shape.times, rounds: 15,
            [repeated("JSONEncoder", work.encodeByFoundation), repeated("Martlet", work.encode)])
    }

    let data = try Documents.encoder().encode(Documents.records)
    try await compare(
        "The records to a JSON value, reading five fields of each", rounds: 15,
        [
            .here("JSONSerialization") {
                for case let record as [String: Any] in try JSONSerialization.jsonObject(with: data) as? [Any] ?? [] {
                    try check(record["id"] is Int && record["fullName"] is String && record["rating"] is Double)
                    try check(record["isOpen"] is Bool && (record["owner"] as? [String: Any])?["login"] is String)
                }
            },
            .here("Martlet") {
                for record in try JSON(data: data) {
                    try check(
                        record["id"].int != nil && record["fullName"].string != nil && record["rating"].double != nil)
                    try check(record["isOpen"].bool != nil && record["owner"]["login"].string != nil)
                }
            },
        ])

    var service = WebService(baseURLString: Nginx.plain)
    service.transport = Echo()
    for count in [10_000, 100_000] {
        let parameters: [String: Any] = Dictionary(
            uniqueKeysWithValues: (0..<count).map { ("key\($0)", "value \($0) & é") })
        try await compare(
            "\(count) parameters to a URL with sorted keys", rounds: 11,
            [
                .here("URLComponents") {
                    var components = URLComponents(string: Nginx.plain)
                    components?.queryItems = parameters.sorted { $0.key < $1.key }.map {
                        URLQueryItem(name: $0.key, value: $0.value as? String)
                    }
                    try check(components?.url != nil)
                },
                .here("Martlet") { _ = try await service.GET(parameters: parameters).value },
            ])
    }
}
