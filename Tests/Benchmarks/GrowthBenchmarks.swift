import Martlet
import MartletTesting

/// Each pair does the same amount of work in pieces of one size and of ten times that, so linear cost is a ratio of 1.
func growthBenchmarks() async throws {
    let server = try TestServer()
    defer { server.stop() }
    server.keepsRequests = false
    var service = WebService(baseURL: server.url)
    service.cache = nil

    func pair(_ title: String, size: Int, reply: (Int) -> Reply, _ read: @escaping (String) async throws -> Void)
        async throws
    {
        let contenders = [(size, 10), (size * 10, 1)].map { size, times in
            server.on(.GET, "/\(size)", reply: reply(size))
            return Contender.here("\(times) × \(size)") { for _ in 0..<times { try await read("/\(size)") } }
        }
        try await compare(title + ", server included", rounds: 5, contenders)
    }
    func repeated(_ text: String, _ count: Int) -> String { String(repeating: text, count: count) }

    // Both sizes are past 32 MB, below which the allocator reuses pages and so spares their first touch.
    try await pair("Bytes of a body", size: 40_000_000, reply: { .data(Data(count: $0)) }) {
        _ = try await service.GET($0).value
    }
    try await pair(
        "Header fields", size: 2000, reply: { .raw("HTTP/1.1 200 OK\r\n\(repeated("A: bcdef\r\n", $0))\r\n") }
    ) {
        try check(await service.GET($0).value.headers["A"] != nil)
    }
    try await pair(
        "Keys of a JSON object", size: 50_000, reply: { .text("{\((0..<$0).map { "\"k\($0)\":1," }.joined())\"z\":1}") }
    ) {
        try check(await service.GET($0).value.json()["z"] == 1)
    }
    try await pair(
        "Levels of nesting, 2,000 times", size: 50,
        reply: { .text("[\(repeated(repeated("[", $0) + repeated("]", $0) + ",", 2000))1]") }
    ) {
        try check(await service.GET($0).value.json()[2000] == 1)
    }
    try await pair("Lines of one event", size: 100_000, reply: { .text(repeated("data: ale\n", $0) + "\n") }) {
        try check(await service.stream(.GET, $0).events.reduce(0) { count, _ in count + 1 } == 1)
    }
}
