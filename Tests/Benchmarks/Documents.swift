import Martlet

struct Record: Codable {
    struct Owner: Codable {
        let login: String
        let avatarUrl: String
    }

    let id: Int
    let fullName: String
    let summary: String
    let rating: Double
    let isOpen: Bool
    let homePage: String?
    let tags: [String]
    let createdAt: Date
    let owner: Owner

    init(_ number: Int) {
        id = number * 7919
        fullName = "Brewery \(number)"
        summary = "A \(number % 5 == 0 ? "\"café\"" : "small") house with \(number) ales on tap"
        rating = Double(number) / 7
        isOpen = number % 3 == 0
        homePage = number % 2 == 0 ? nil : "https://brew.example/\(number)"
        tags = ["ale", "stout", "tag\(number)"]
        createdAt = Date(timeIntervalSince1970: Double(1_600_000_000 + number * 9973))
        owner = Owner(login: "user\(number)", avatarUrl: "https://brew.example/users/\(number)")
    }
}

/// It has no default values, since Swift would compute those in each decode too.
struct Page: Codable {
    let totalCount: Int
    let nextCursor: String
    let items: [Record]
}

struct Message: Codable {
    let role: String
    let content: String

    init(_ number: Int) {
        let lines = [
            "She said \"try the pale ale\" and left.\n", "Пиво варят из солода, хмеля и воды. ", "麦酒は麦芽とホップから造られる。",
            "C:\\cellar\\casks\t🍺 ", "The quick brown fox jumps over the lazy dog, again and again. ",
        ]
        role = number % 2 == 0 ? "user" : "assistant"
        content = (0..<12).map { lines[($0 * $0 + number) % lines.count] + lines[($0 + number) % lines.count] }.joined()
    }
}

/// Generated documents of five shapes.
enum Documents {
    static let small = Page(
        totalCount: 3, nextCursor: String(repeating: "c", count: 100), items: (1...3).map(Record.init))
    static let records = (0..<3600).map(Record.init)
    static let text = (0..<950).map(Message.init)
    static let feed = (1...700).map(Post.init)
    static let numbers = (0..<2600).map { row in (0..<20).map { sin(Double(row * 20 + $0)) * 180 } }

    /// Foundation's coders, with its own strategy for the dates that Martlet reads and writes by default.
    static func decoder(snakeCase: Bool = false) -> JSONDecoder {
        let decoder = JSONDecoder()
        decoder.dateDecodingStrategy = .iso8601
        if snakeCase { decoder.keyDecodingStrategy = .convertFromSnakeCase }
        return decoder
    }

    static func encoder(snakeCase: Bool = false) -> JSONEncoder {
        let encoder = JSONEncoder()
        encoder.outputFormatting = [.sortedKeys, .withoutEscapingSlashes]
        encoder.dateEncodingStrategy = .iso8601
        if snakeCase { encoder.keyEncodingStrategy = .convertToSnakeCase }
        return encoder
    }
}
