import Martlet

private struct Echo: Transport {
    func send(_ request: Request) -> Response { Response(url: request.url) }
}

private func compareCoders<Model: Codable>(
    _ title: String, _ model: Model, times: Int = 1, snakeCase: Bool = false, option: (Model) -> Request.Option
) async throws {
    let (decoder, encoder) = (Documents.decoder(snakeCase: snakeCase), Documents.encoder(snakeCase: snakeCase))
    let data = try encoder.encode(model)
    var service = WebService(baseURLString: "https://brew.example")
    service.coding = snakeCase ? .snakeCase : .standard
    var response = Response(headers: ["Content-Type": "application/json"], url: service.baseURL!, data: data)
    response.coding = service.coding
    try check(encoder.encode(response.decode(Model.self)) == data)
    func repeated(_ name: String, _ work: @escaping () throws -> Void) -> Contender {
        .here(name) { for _ in 0..<times { try work() } }
    }
    try await compare(
        "\(title), \(data.count) bytes, to a model", per: times, rounds: 15,
        [
            repeated("JSONDecoder") { _ = try decoder.decode(Model.self, from: data) },
            repeated("Martlet") { _ = try response.decode(Model.self) },
        ])
    try await withoutActuallyEscaping(option) { option in
        func body() throws -> Data? { try service.makeRequest(.POST, options: [option(model)]).body?.data() }
        try check(body() == data)
        try await compare(
            "The model to a request", per: times, rounds: 15,
            [repeated("JSONEncoder") { _ = try encoder.encode(model) }, repeated("Martlet") { _ = try body() }])
    }
}

func codingBenchmarks() async throws {
    try await compareCoders("A small object", Documents.small, times: 500) { .BodyJSON($0) }
    try await compareCoders("Records with dates", Documents.records) { .BodyJSON($0) }
    try await compareCoders("The same in snake_case", Documents.records, snakeCase: true) { .BodyJSON($0) }
    try await compareCoders("Text with escapes and other scripts", Documents.text) { .BodyJSON($0) }
    try await compareCoders("Arrays of doubles", Documents.numbers) { .BodyJSON($0) }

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
