import Foundation

/// A private HTTP cache by RFC 9111, in memory and optionally on disk. Services may share one.
///
/// A reply is served only to requests with the credentials that fetched it. Those are `Authorization`, `Cookie`, any
/// header whose name suggests a key, token or session, and the `credentialHeaders` that you name.
public final class ResponseCache: Sendable {
    private struct State {
        /// Each URL's replies, newest first.
        var memory: LRU<[StoredResponse]>
        /// Counts removals, so that a reply that was on its way during one is not stored after it.
        var generation: Int = 0
        var removed: [String: Int] = [:]
        var clearedAt: Int = 0
        /// Memory hits that the disk has not heard of.
        var used: Set<String> = []

        func wasRemoved(_ url: String, since generation: Int) -> Bool { max(removed[url] ?? 0, clearedAt) > generation }

        mutating func change(_ url: String, _ change: ([StoredResponse]) -> [StoredResponse]) {
            var replies: [StoredResponse] = change(memory.use(url) ?? [])
            func cost() -> Int { replies.reduce(url.utf8.count) { $0 + $1.cost } }
            while !replies.isEmpty, cost() > memory.capacity { replies.removeLast() }
            if replies.isEmpty { memory.remove(url) } else { memory.insert(replies, for: url, cost: cost()) }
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

    /// Removes every reply for a URL, query included, such as a ``Response/url``.
    public func remove(_ url: URL) async {
        guard let normal = try? Address(url.absoluteString).url() else { return }
        await remove(CacheKey.text(of: normal))
    }

    /// Removes every reply.
    public func removeAll() async {
        state.withLock { state in
            let next: Int = state.generation + 1
            state = State(memory: LRU(capacity: state.memory.capacity), generation: next, clearedAt: next)
            disk?.enqueue { $0.removeAll() }
        }
        await disk?.perform { _ in }
    }

    var generation: Int { state.withLock { $0.generation } }

    func remove(_ url: String) async {
        evict(url)
        await disk?.perform { _ in }
    }

    /// Does not wait for the disk, though any later lookup does.
    func evict(_ url: String) {
        state.withLock { state in
            state.memory.remove(url)
            state.generation += 1
            if state.removed.count >= 1024 { (state.removed, state.clearedAt) = ([:], state.generation) }
            state.removed[url] = state.generation
            disk?.enqueue { $0.write([], for: url) }
        }
    }

    func lookup(_ key: CacheKey) async -> StoredResponse? {
        let (held, generation): ([StoredResponse]?, Int) = state.withLock { state in
            let held: [StoredResponse]? = state.memory.use(key.url)
            if held != nil, disk != nil, state.used.count <= state.memory.count { state.used.insert(key.url) }
            return (held, state.generation)
        }
        if let found = held?.first(where: key.selects) { return found }
        guard let disk, let found = await disk.perform({ $0.read(key.url) }).first(where: key.selects) else {
            return nil
        }
        return state.withLock { state -> StoredResponse? in
            guard !state.wasRemoved(key.url, since: generation) else { return nil }
            state.change(key.url) { $0.contains { $0.selector == found.selector } ? $0 : [found] + $0.prefix(15) }
            return found
        }
    }

    /// Replaces the replies that the key selects with this one, or with none.
    func store(_ stored: StoredResponse?, for key: CacheKey, since generation: Int) async {
        let replacing: @Sendable (StoredResponse?, [StoredResponse]) -> [StoredResponse] = { new, old in
            (new.map { [$0] } ?? []) + old.filter { !key.selects($0) }.prefix(15)
        }
        state.withLock { state in
            guard !state.wasRemoved(key.url, since: generation) else { return }
            state.change(key.url) { replacing(stored, $0) }
            // Queued under the lock, so that the disk sees changes in the order that memory did.
            disk?.enqueue { [used = state.used] files in
                for url in used { files.touch(url) }
                files.write(
                    replacing(stored.flatMap { CacheFile.withoutSecrets($0, key: key) }, files.read(key.url)),
                    for: key.url)
            }
            state.used = []
        }
        // Waiting bounds the backlog, and lets a process that exits at once keep what it fetched.
        await disk?.perform { _ in }
    }
}
