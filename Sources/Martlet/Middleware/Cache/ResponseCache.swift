import Foundation

/// A private HTTP cache by RFC 9111, in memory and optionally on disk. Services may share one.
///
/// A response is served only to requests with the credentials that fetched it. Those are `Authorization`, `Cookie`, any
/// header whose name suggests a key, token or session, and the `credentialHeaders` that you name.
public final class ResponseCache: Sendable {
    /// How many responses one URL may have, for different credentials or `Vary` headers.
    private static let maxResponsesPerURL: Int = 16
    private static let maxRememberedRemovals: Int = 1024

    private struct State {
        /// Each URL's responses, newest first.
        var memory: LRU<[StoredResponse]>
        /// Counts removals, so that a response that was on its way during one is not stored after it.
        var generation: Int = 0
        /// The generation in which each URL was last removed.
        var removed: [String: Int] = [:]
        /// The last generation in which every URL counts as removed.
        var clearedAt: Int = 0
        /// URLs that were served from memory, and whose files are yet to be marked as used.
        var used: Set<String> = []

        func wasRemoved(_ url: String, since generation: Int) -> Bool {
            let lastRemoval: Int = max(removed[url] ?? 0, clearedAt)
            return lastRemoval > generation
        }

        /// Replaces a URL's responses in memory, and drops the oldest of them until the rest fit.
        mutating func change(_ url: String, _ change: ([StoredResponse]) -> [StoredResponse]) {
            var responses: [StoredResponse] = change(memory.use(url) ?? [])
            func cost() -> Int { responses.reduce(url.utf8.count) { $0 + $1.cost } }
            while !responses.isEmpty, cost() > memory.capacity { responses.removeLast() }
            if responses.isEmpty { memory.remove(url) } else { memory.insert(responses, for: url, cost: cost()) }
        }
    }

    let credentialHeaders: [String]
    private let state: Locked<State>
    private let disk: DiskStore?

    /// A cache that holds up to this many bytes in memory.
    public convenience init(memoryCapacity: Int = 4 << 20, credentialHeaders: [String] = []) {
        self.init(memoryCapacity: memoryCapacity, disk: nil, credentialHeaders: credentialHeaders)
    }

    /// A cache that also holds up to `diskCapacity` bytes in a directory, which other files and processes may share.
    ///
    /// - Throws: A ``ServiceError`` if the directory does not exist and cannot be made.
    public convenience init(
        memoryCapacity: Int = 4 << 20, diskCapacity: Int, directory: URL, credentialHeaders: [String] = []
    ) throws {
        let disk = try DiskStore(directory: directory, capacity: max(diskCapacity, 0))
        self.init(memoryCapacity: memoryCapacity, disk: disk, credentialHeaders: credentialHeaders)
    }

    private init(memoryCapacity: Int, disk: DiskStore?, credentialHeaders: [String]) {
        state = Locked(State(memory: LRU(capacity: max(memoryCapacity, 0))))
        self.disk = disk
        self.credentialHeaders = credentialHeaders
    }

    /// The bytes held in memory.
    public var memorySize: Int { state.withLock { $0.memory.size } }

    /// The bytes held on disk.
    public var diskSize: Int {
        get async { await disk?.perform { $0.measure() } ?? 0 }
    }

    /// Removes every response for a URL, query included, such as a ``Response/url``.
    public func remove(_ url: URL) async {
        guard let normal = try? Address(url.absoluteString).url() else { return }
        await remove(CacheKey.text(of: normal))
    }

    /// Removes every response.
    public func removeAll() async {
        state.withLock { state in
            let next: Int = state.generation + 1
            state = State(memory: LRU(capacity: state.memory.capacity), generation: next, clearedAt: next)
            disk?.enqueue { $0.removeAll() }
        }
        await waitForDisk()
    }

    var generation: Int { state.withLock { $0.generation } }

    func remove(_ url: String) async {
        evict(url)
        await waitForDisk()
    }

    /// Does not wait for the disk, though any later lookup does.
    func evict(_ url: String) {
        state.withLock { state in
            state.memory.remove(url)
            state.generation += 1
            if state.removed.count >= Self.maxRememberedRemovals {
                // Counting every URL as removed is safe: at worst, a response on its way is not stored.
                state.removed = [:]
                state.clearedAt = state.generation
            }
            state.removed[url] = state.generation
            disk?.enqueue { $0.write([], for: url) }
        }
    }

    func lookup(_ key: CacheKey) async -> StoredResponse? {
        let (held, generation) = state.withLock { state in
            let held: [StoredResponse]? = state.memory.use(key.url)
            // Only a store empties the set, so it is kept from outgrowing the cache.
            let hasRoom: Bool = state.used.count <= state.memory.count
            if held != nil, disk != nil, hasRoom { state.used.insert(key.url) }
            return (held, state.generation)
        }
        if let found = held?.first(where: key.selects) { return found }
        guard let disk else { return nil }
        let onDisk: [StoredResponse] = await disk.perform { $0.read(key.url) }
        guard let found = onDisk.first(where: key.selects) else { return nil }
        return state.withLock { state -> StoredResponse? in
            guard !state.wasRemoved(key.url, since: generation) else { return nil }
            state.change(key.url) { responses in
                let isHeld: Bool = responses.contains { $0.selector == found.selector }
                return isHeld ? responses : Self.prepending(found, to: responses)
            }
            return found
        }
    }

    /// Replaces the responses that the key selects with this one, or with none.
    func store(_ stored: StoredResponse?, for key: CacheKey, since generation: Int) async {
        state.withLock { state in
            guard !state.wasRemoved(key.url, since: generation) else { return }
            state.change(key.url) { old in Self.prepending(stored, to: old.filter { !key.selects($0) }) }
            // Queued under the lock, so that the disk sees changes in the order that memory did.
            disk?.enqueue { [used = state.used] files in
                for url in used { files.touch(url) }
                let storable: StoredResponse? = stored.flatMap { CacheFile.withoutSecrets($0, key: key) }
                let others: [StoredResponse] = files.read(key.url).filter { !key.selects($0) }
                files.write(Self.prepending(storable, to: others), for: key.url)
            }
            state.used = []
        }
        // Waiting bounds the backlog, and lets a process that exits at once keep what it fetched.
        await waitForDisk()
    }

    /// Puts a response before as many of a URL's older ones as leave room for it.
    private static func prepending(_ newest: StoredResponse?, to older: [StoredResponse]) -> [StoredResponse] {
        let kept = Array(older.prefix(maxResponsesPerURL - 1))
        guard let newest else { return kept }
        return [newest] + kept
    }

    /// Returns once the disk has done everything that is queued for it.
    private func waitForDisk() async { await disk?.perform { _ in } }
}
