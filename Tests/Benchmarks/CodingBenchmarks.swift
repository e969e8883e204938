import Martlet

private struct Item: Codable {
    struct Owner: Codable {
        let login: String
        let url: String
    }

    let id: Int
    let name: String
    let summary: String
    let rating: Double
    let open: Bool
    let tags: [String]
    let owner: Owner
}

private struct Echo: Transport {
    func send(_ request: Request) -> Response { Response(url: request.url) }
}

func codingBenchmarks() async throws {
    let items = (0..<4100).map {
        Item(
            id: $0 * 7919, name: "Brewery \($0)",
            summary: "A \($0 % 5 == 0 ? "\"café\"" : "small") house with \($0) ales on tap",
            rating: Double($0) / 7, open: $0 % 3 == 0, tags: ["ale", "stout", "tag\($0)"],
            owner: .init(login: "user\($0)", url: "https://brew.example/users/\($0)"))
    }
    let encoder = JSONEncoder()
    encoder.outputFormatting = .withoutEscapingSlashes
    let data = try encoder.encode(items + items.prefix(550))
    let response = Response(headers: ["Content-Type": "application/json"], url: URL(string: Nginx.plain)!, data: data)
    try await compare(
        "\(data.count) bytes to a JSON value", rounds: 31,
        [
            .here("JSONSerialization") {
                try check((JSONSerialization.jsonObject(with: data) as? [Any])?.count == 4650)
            },
            .here("Martlet") { try check(response.json().array?.count == 4650) },
        ])
    try await compare(
        "The same to a model", rounds: 31,
        [
            .here("JSONDecoder") { try check(JSONDecoder().decode([Item].self, from: data).count == 4650) },
            .here("Martlet") { try check(response.decode([Item].self).count == 4650) },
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
