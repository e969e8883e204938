import Martlet

private struct Canned: Transport {
    let cacheIdentity = ""

    func send(_ request: Request) -> Response {
        Response(headers: ["Cache-Control": "max-age=86400"], url: request.url, data: Data(count: 1024))
    }
}

/// A cache that is exactly full with the entries `first..<first + count`.
private final class FullCache {
    private var service = WebService(baseURLString: Nginx.plain)
    private let count: Int
    private var first = 1_000_000

    init(count: Int, onDisk: Bool) async throws {
        self.count = count
        service.transport = Canned()
        func cache(_ capacity: Int) throws -> ResponseCache {
            onDisk
                ? try ResponseCache(memoryCapacity: 0, diskCapacity: capacity, directory: Nginx.file("cache-\(UUID())"))
                : ResponseCache(memoryCapacity: capacity)
        }
        service.cache = try cache(1 << 20)
        _ = try await service.GET("/\(first)").value
        let size = await (service.cache?.memorySize ?? 0) + (service.cache?.diskSize ?? 0)
        service.cache = try cache(size * count)
        for id in first..<first + count { _ = try await service.GET("/\(id)").value }
    }

    func hit(times: Int) async throws {
        // Sizes on disk vary by a few digits, so the very oldest entries may have gone.
        for _ in 0..<times {
            try check(await service.GET("/\(first + .random(in: count / 20..<count))").value.source == .cache)
        }
    }

    func evict(times: Int) async throws {
        for id in first + count..<first + count + times {
            try check(await service.GET("/\(id)").value.source == .network)
        }
        first += times
    }
}

func cacheBenchmarks() async throws {
    for onDisk in [false, true] {
        // On disk, a round is long enough to take in the large cache's periodic listing of its directory.
        let (place, times) = onDisk ? ("disk", 12_500) : ("memory", 20_000)
        let caches = try await [
            ("500 entries", FullCache(count: 500, onDisk: onDisk)),
            ("50,000 entries", FullCache(count: 50_000, onDisk: onDisk)),
        ]
        try await compare(
            "A hit in \(place)", per: times, rounds: 3,
            caches.map { name, cache in .here(name) { try await cache.hit(times: times) } })
        // Hits have shuffled the order, which only matters to further hits.
        try await compare(
            "A store that evicts, in \(place)", per: times, rounds: 3,
            caches.map { name, cache in .here(name) { try await cache.evict(times: times) } })
    }
}
