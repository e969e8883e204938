import Martlet

private struct Token: Decodable {
    let id: Int
    let text: String
}

/// Reads `count` elements in a detached task, and then on the main actor.
private func compareReaders<Element>(
    of name: String, count: Int, _ open: @escaping @Sendable () async throws -> ServiceSequence<Element>
) async throws {
    // Each has its own loop, since `reduce` and the like read off the caller's actor.
    let detached: Work = {
        var left = count
        for try await _ in try await open() {
            left -= 1
            if left == 0 { break }
        }
        try check(left == 0)
    }
    let onMainActor: Work = { @MainActor in
        var left = count
        for try await _ in try await open() {
            left -= 1
            if left == 0 { break }
        }
        try check(left == 0)
    }
    try await compare(
        "\(count) small elements of \(name)", [.here("detached", detached), .here("on the main actor", onMainActor)])
}

/// What it costs to read a sequence on the main actor, as top-level code does.
func readerBenchmarks() async throws {
    let (count, pageSize) = (300_000, 1000)
    let tokens = (0..<count).map { #"{"id":\#($0),"text":"ale"}"# }
    try Data(tokens.joined(separator: "\n").utf8).write(to: Nginx.file("www/lines.txt"))
    try Data(tokens.enumerated().map { "id: \($0)\ndata: \($1)\n\n" }.joined().utf8).write(
        to: Nginx.file("www/feed.sse"))
    for page in 0..<count / pageSize {
        let items = tokens[page * pageSize..<(page + 1) * pageSize].joined(separator: ",")
        try Data("[\(items)]".utf8).write(to: Nginx.file("www/page-\(page)"))
    }
    let service = WebService(baseURLString: Nginx.plain)

    try await compareReaders(of: "lines", count: count) { try await service.stream(.GET, "/lines.txt").lines }
    try await compareReaders(of: "jsonLines", count: count) {
        try await service.stream(.GET, "/lines.txt").jsonLines(Token.self)
    }
    try await compareReaders(of: "stream.events", count: count) { try await service.stream(.GET, "/feed.sse").events }
    try await compareReaders(of: "service.events", count: count) { service.events("/feed.sse") }
    try await compareReaders(of: "items, \(pageSize) to a page", count: count) {
        let next = Paging.nextURL { Int($0.url.lastPathComponent.dropFirst("page-".count)).map { "/page-\($0 + 1)" } }
        return service.pages("/page-0", by: next).items(Token.self)
    }
    try await compareReaders(of: "messages", count: count) {
        try await WebService().webSocket(flood(count), options: [.Decompress(false)]).messages
    }
}
